"""Remake the examples' reviews from their stored replies: python -m scripts.make_examples

Each folder's replies.json holds a large model's unedited replies, by a hash of the request. After a
change to a prompt or a draft, pass --ask URL MODEL to have that endpoint write the missing ones.
"""

import asyncio
import os
import shutil
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from blindspot.core.events import ignore
from blindspot.core.report import Acceptance
from blindspot.core.settings import Settings
from blindspot.draft.edits import applied
from blindspot.examples.library import COMPARED, EXAMPLES, FOLDER, MODEL, SERIES
from blindspot.export.markdown import to_markdown
from blindspot.service import advice, briefs, decisions, reviews, revising
from scripts.stored_replies import asker_from_arguments, replaying, save_replies
from tests.mock_endpoint import MockEndpoint

RECORDED = "2026-12-27T00:00:00+00:00"
SAMPLE = Path(__file__).parent.parent / "docs" / "sample-report.md"
SAMPLE_HEAD = """# A sample report

The report on [an invented draft](../blindspot/examples/order-archive/draft.md) and
[its repository](../blindspot/examples/order-archive/repository): a large model's unedited replies,
replayed through the pipeline.

---

"""


def remake(name, ask=None):
    """Gives the example's revisions, their briefs' comparisons, and the replies that they used."""
    folder = FOLDER / name
    reply, used = replaying(folder / "replies.json", ask)
    with MockEndpoint() as server, tempfile.TemporaryDirectory() as scratch:
        server.intercept = reply
        repo = (folder / "repository").is_dir() and Path(scratch, "shop")
        if repo:  # A copy, so that it is not read as a part of this repository.
            shutil.copytree(folder / "repository", repo)
        patience = {"timeout": 9000, "run_timeout": 90000}
        settings = Settings(base_url=server.url, model=MODEL, repo=repo, fresh=True, **patience)
        series = asyncio.run(work_through(folder, settings))
        compared = asyncio.run(compare_each(series, settings))
    last = len(series)
    examples = [
        as_example(r, name if n == last else f"{name}-{n}") for n, r in enumerate(series, 1)
    ]
    return examples, compared, used


async def compare_each(series, settings):
    return await asyncio.gather(*(briefs.ask(r, r.draft, settings, ignore) for r in series))


async def work_through(folder, settings):
    """Follows the folder's steps.toml, if it has one, as the draft's author would."""
    text = (folder / "draft.md").read_text("utf-8")
    review = await reviews.review(reviews.prepare(text, settings), ignore)
    series, steps = [], folder / "steps.toml"
    for step in tomllib.loads(steps.read_text("utf-8"))["step"] if steps.exists() else []:
        named = [f.id for f in review.report.findings if step.get("finding", "") in f.title]
        if not named:
            raise SystemExit(f"{steps}: no finding's title holds {step['finding']!r}")
        finding = named[0]
        if step["do"] == "reply":
            review = await advice.reply(review, finding, step["text"], settings, ignore)
        elif step["do"] == "dismiss":
            review = decisions.decide(review, finding, "dismiss", step["text"])
        elif step["do"] == "take_wording":
            text = applied(
                text, (await advice.suggest(review, finding, text, settings, ignore)).changes
            )
        elif step["do"] == "accept":
            terms = Acceptance(
                reason=step["text"],
                owner=step["owner"],
                look_again=date.fromisoformat(step["look_again"]),
                warning_sign=await advice.propose_sign(review, finding, settings, ignore),
            )
            review = decisions.accept(review, finding, terms)
            text = revising.with_risk(review, finding, text)
        else:
            series.append(review)
            review = await reviews.review(reviews.prepare_again(review, settings, text), ignore)
    return [*series, review]


def as_example(review, name):
    """Without what belongs to this run of the script: its times, its tokens and its folders."""
    report = review.report
    if report.status != "complete" or report.warnings:
        raise SystemExit(f"{name}: {report.warnings or [n.error for n in report.nodes.values()]}")
    nodes = {key: node.but(seconds=0, tokens=0) for key, node in report.nodes.items()}
    blank = {
        "revision": 0,
        "recorded_revision": review.revision,
        "created": RECORDED,
        "undoable": [entry.but(when=RECORDED) for entry in review.undoable],
        "repo": "",
        "asked": 0,
    }
    return review.but(
        id=f"example-{name}",
        report=report.but(nodes=nodes, usage=None),
        recording=True,
        **blank,
    )


def main():
    ask = asker_from_arguments(__doc__)

    def write(name):
        series, compared, used = remake(name, ask)
        save_replies(FOLDER / name / "replies.json", used)
        (FOLDER / name / "reviews.json").write_bytes(SERIES.dump_json(series, indent=1) + b"\n")
        (FOLDER / name / "briefs.json").write_bytes(COMPARED.dump_json(compared, indent=1) + b"\n")
        if name == "order-archive":
            SAMPLE.write_text(SAMPLE_HEAD + to_markdown(series[-1]), "utf-8")
        print(f"{name}: {len(series[-1].report.findings)} findings")

    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor() as pool:
        os.environ["BLINDSPOT_HOME"] = home
        list(pool.map(write, EXAMPLES))


if __name__ == "__main__":
    main()
