"""Blindspot's own time and memory, against a mock endpoint: python -m benchmarks.speed

With --embedded DRAFT it measures the embedded model on that draft instead.
"""

import argparse
import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import median

from playwright.sync_api import expect

from benchmarks import embedded
from blindspot import Settings, review
from blindspot.core.settings import load_settings
from blindspot.draft.reader import read_draft
from blindspot.evidence.library import entries
from blindspot.evidence.records import Records
from blindspot.examples.library import latest_of
from blindspot.service import reviews
from blindspot.store.database import open_history
from blindspot.triage.review import new_id
from blindspot.triage.takeover import records_for
from tests.browser import chromium, dashboard, new_page, rows
from tests.mock_endpoint import DRAFT, OBJECTIONS, SCENARIOS, MockEndpoint, stream, verdict


def seconds(action, times=5):
    def once():
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return median(once() for _ in range(times))


def endpoint_overhead(mock):
    spans = {}

    def timed(reply):
        def answer(request):
            started = time.perf_counter()
            reply(request)
            spans[request.node] = started, time.perf_counter()

        return answer

    replies = {"da": (OBJECTIONS, 1.5), "pm": (SCENARIOS, 2), "judge": (verdict, 1)}
    mock.script = {node: timed(stream(reply, delay=s)) for node, (reply, s) in replies.items()}
    ratios = []
    for _ in range(3):
        review(DRAFT, settings=Settings(fresh=True))
        took = {node: end - start for node, (start, end) in spans.items()}
        whole = spans["judge"][1] - min(start for start, _ in spans.values())
        ratios.append(whole / (max(took["da"], took["pm"]) + took["judge"]))
    mock.script = {}
    print(f"Whole review / (slower critic + Judge): {median(ratios):.3f}")
    print(f"Cached review: {seconds(lambda: review(DRAFT), 20) * 1000:.0f} ms")


def start_up():
    command = [sys.executable, "-m", "blindspot", "--help"]
    print(f"--help: {seconds(lambda: subprocess.run(command, capture_output=True)):.2f} s")


def growth():
    for size in (4_000, 40_000, 400_000, 1_000_000):
        text = (DRAFT * (size // len(DRAFT) + 1))[:size]
        took = seconds(lambda text=text: review(text, settings=Settings(fresh=True)), 3)
        tracemalloc.start()
        review(text, settings=Settings())
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"Review of {size // 1000} KB: {took * 1000:.0f} ms, {peak:.1f} MB")


def index(folder):
    generator = random.Random(1)
    for number in range(1000):
        picked = generator.sample(entries(), 8)
        body = "\n\n".join(f"{entry.decision} {entry.mechanism}" for entry in picked)
        (folder / f"{number}.md").write_text(f"# {picked[0].title}\n\n## Decision\n\n{body}")

    def query():
        asyncio.run(Records(folder).find(read_draft(DRAFT)))

    print(f"Indexing 1,000 documents: {seconds(query, 1):.1f} s")
    (folder / "7.md").write_text("# Changed\n\nRedis sessions.")
    print(f"Query after one edit: {seconds(query, 1) * 1000:.0f} ms")
    print(f"Query: {seconds(query) * 1000:.0f} ms")


def documents(example):
    """5,000 decisions of about 4 KB, from one template, under 50 titles and 100 file names."""
    generator, texts = random.Random(1), {}
    template = " ".join(passage.text for passage in read_draft(example.draft).passages)
    vocabulary = " ".join(f"{entry.decision} {entry.mechanism}" for entry in entries()).split()
    with open_history() as history:
        for number in range(5000):
            context, decision = (" ".join(generator.choices(vocabulary, k=250)) for _ in range(2))
            parts = f"# Title {number % 50}", template, context, "## Decision", decision
            texts[key := str(number)] = "\n\n".join(parts)
            history.save(example.but(id=new_id(), key=key, draft=texts[key]), records_for(example))
            history.index(key, read_draft(texts[key]), f"/repo{number}/{number % 100}.md", number)
    times, right = [], 0
    for key in generator.sample(list(texts), 50):
        edited = texts[key].replace("# Title", "# Renamed") + " We begin in May."
        started = time.perf_counter()
        right += reviews.prepare(edited, load_settings(), "moved/7.md").plan.key == key
        times.append((time.perf_counter() - started) * 1000)
    print(
        f"Finding a moved, retitled and edited draft among 5,000: {right} of 50 right, "
        f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


def pages(example):
    with dashboard() as url, chromium() as browser:
        page = new_page(browser)

        def until(selector, count):
            script = "([selector, n]) => document.querySelectorAll(selector).length == n"
            page.wait_for_function(script, arg=[selector, count])

        def open_history():
            page.goto(f"{url}/?review={example.id}")
            expect(rows(page).first).to_be_visible()
            page.wait_for_timeout(1500)
            link = page.get_by_role("link", name="History")
            listed = "[class*=st-key-compare-]"
            return seconds(lambda: (link.dispatch_event("click"), until(listed, 20)), 1)

        def timed(action, selector, count):
            page.wait_for_timeout(500)
            return seconds(lambda: (action(), until(selector, count)), 1) * 1000

        print(f"History with 5,000 reviews: {median(open_history() for _ in range(5)):.2f} s")
        page.goto(f"{url}/?review={example.id}")
        findings, shown = example.report.findings, ".finding:not([hidden])"
        search, key = page.get_by_role("searchbox").fill, page.keyboard.press
        filters, decisions = [], []
        for _ in range(10):
            filters.append(timed(lambda: search(findings[0].evidence), shown, 1))
            filters.append(timed(lambda: search(""), shown, len(findings)))
        rows(page).first.locator(".row").click()
        for _ in range(10):
            decisions.append(timed(lambda: key("f"), ".is-closed", 1))
            decisions.append(timed(lambda: key("u"), ".is-closed", 0))
        for name, times in [("Filter", filters), ("Decision", decisions)]:
            print(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedded", type=Path, metavar="DRAFT")
    if draft := parser.parse_args().embedded:
        embedded.measure(draft.read_text())
        return
    with tempfile.TemporaryDirectory() as home, MockEndpoint() as mock:
        os.environ.update(BLINDSPOT_HOME=home, BLINDSPOT_BASE_URL=mock.url, BLINDSPOT_MODEL="mock")
        endpoint_overhead(mock)
        start_up()
        growth()
        (Path(home) / "adr").mkdir()
        index(Path(home) / "adr")
        example = latest_of("appointment-texts")
        documents(example)
        pages(example)


if __name__ == "__main__":
    main()
