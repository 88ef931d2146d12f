"""The embedded model beside the plain prompt: time, memory and what each of them wrote.

python -m benchmarks.embedded CASES... --output FILE runs each case that FILE lacks, and totals it.
"""

import argparse
import asyncio
import json
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import psutil

from blindspot import Settings
from blindspot.core.report import wording_of
from blindspot.core.settings import load_settings
from blindspot.draft.reader import read_draft
from blindspot.evaluation.cases import load_cases
from blindspot.evaluation.matching import match_by_stems
from blindspot.evaluation.ways import attempt
from blindspot.models.embedded import server
from blindspot.models.exchange import Exchange
from blindspot.pipeline import graph
from blindspot.pipeline.plan import make_plan
from blindspot.service.running import running

WAYS = ("review", "plain")


class Meter:
    """Blindspot and its server together. The clock starts with the first request."""

    def __init__(self):
        self.asked, self.heard, self.raised, self.replies = [], [], [], []
        self.memory = self.cpu = 0
        self.ended = threading.Event()

    def watch(self):
        own = psutil.Process()
        while not self.ended.wait(0.2):
            with suppress(psutil.Error):
                children = own.children()
                self.memory = max(self.memory, sum(p.memory_info().rss for p in [own, *children]))
                self.cpu = max(self.cpu, sum(sum(p.cpu_times()[:2]) for p in children))

    def listen(self, event):
        if event.kind == "finding_raised":
            self.raised.append(time.monotonic())

    def run(self, work):
        ask = Exchange.ask

        async def timed(exchange, question):
            on_text = exchange.call.on_text
            self.asked.append(time.monotonic())
            exchange.call = replace(
                exchange.call,
                on_text=lambda text: (self.heard.append(time.monotonic()), on_text(text)),
            )
            answer = await ask(exchange, question)
            self.replies.append(answer.reply.model_dump())
            return answer

        server.stop()  # So that each way reads the draft.
        threading.Thread(target=self.watch, daemon=True).start()
        try:
            with patch.object(Exchange, "ask", timed):
                return asyncio.run(work)
        finally:
            self.ended.set()

    def figures(self):
        return {
            "seconds": round(self.heard[-1] - self.asked[0], 1),
            "reading": round(self.heard[0] - self.asked[0], 1),
            "first_finding": round(self.raised[0] - self.heard[0], 1) if self.raised else None,
            "cpu_seconds": round(self.cpu),
            "gigabytes": round(self.memory / 1e9, 2),
            "replies": self.replies,
        }


def one_way(way, draft):
    plan, meter = (
        make_plan(draft, load_settings(Settings(base_url="embedded", fresh=True, timeout=1800))),
        Meter(),
    )
    quotes, severities = [], []
    if way == "plain":
        texts = meter.run(attempt("plain", plan, meter.listen)).texts
    else:
        with running(plan, meter.listen) as (run, _):
            findings = meter.run(graph.review(run)).findings
        texts = list(map(wording_of, findings))
        severities = [finding.severity if finding.rated else None for finding in findings]
        quotes = [finding.anchor and finding.anchor.quote for finding in findings]
    model = plan.models["judge"].profile.name
    listed = {"texts": texts, "quotes": quotes, "severities": severities}
    return {"model": model, **listed, **meter.figures()}


def describe(result):
    shown = ("seconds", "reading", "first_finding", "cpu_seconds", "gigabytes")
    return ", ".join(f"{name} {result[name]}" for name in shown if result[name] is not None)


def measure(text):
    for way in WAYS:
        print(f"{way}: {describe(one_way(way, read_draft(text)))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--only", choices=WAYS)
    options = parser.parse_args()
    results = json.loads(options.output.read_text()) if options.output.exists() else {}
    cases, ways = load_cases(options.cases), [options.only] if options.only else WAYS
    for case in sorted(cases, key=lambda case: len(case.draft.text)):
        for way in ways:
            if case.name not in results.setdefault(way, {}):
                results[way][case.name] = one_way(way, case.draft)
                options.output.write_text(json.dumps(results, indent=1, ensure_ascii=False))
            print(f"{case.name}, {way}: {describe(results[way][case.name])}", flush=True)
    for way in ways:
        own = [(case, results[way][case.name]) for case in cases]
        ranks = [rank for case, r in own for rank in match_by_stems(r["texts"][:10], case.spots)]
        early, found = (sum(bool(rank and rank <= n) for rank in ranks) for n in (3, 10))
        wall, cpu = (sum(r[name] for _, r in own) for name in ("seconds", "cpu_seconds"))
        print(f"{way}: by stems {early}; {found} of {len(ranks)}, {wall:.0f} s, {cpu} CPU s")


if __name__ == "__main__":
    main()
