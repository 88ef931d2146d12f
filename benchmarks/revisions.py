"""What a whole revision does to a draft's earlier findings, by the model in your settings:
python -m benchmarks.revisions [--timeout SECONDS] [--fresh] [DRAFT ...]

The findings are given, so only the comparison is measured. Exits with 1 if a finding is wrongly
fixed, accepted or merged, and with 2 if a comparison failed.
"""

import argparse
import asyncio
import random
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.events import ignore
from blindspot.core.report import Finding, Report, Triage
from blindspot.core.settings import load_settings, parse_settings
from blindspot.core.text import digest
from blindspot.draft.anchors import find_quote
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.pipeline import graph
from blindspot.pipeline.plan import make_plan
from blindspot.service.running import running
from blindspot.triage.outline import Outline
from blindspot.triage.records import RunRecord
from blindspot.triage.state import DocumentState, state_of
from blindspot.triage.takeover import records_for
from tests.states import state_after

EXPECTED = {
    "fixed": "fixed",
    "cause_deleted": "fixed",
    "admitted": "accepted",
    "reworded": "open",
    "typo": "open",
    "worse": "open",
    "cause_remains": "open",
    "beside": "open",
    "untouched": "open",
    "dismissed": "dismissed",
    "rewording": "merged",
    "near_twin": "listed",
    "unrelated": "listed",
}


@dataclass(frozen=True)
class Revision:
    """`labels` maps each finding's name, which is its id, to its kind and its right outcome."""

    name: str
    previous: DocumentState
    draft: Draft
    report: Report
    labels: dict[str, tuple[str, str]]


@dataclass(frozen=True)
class Result:
    name: str
    kind: str
    expected: str
    got: str


def finding_of(name, given, draft):
    if not (anchor := find_quote(draft, given["quote"])):
        raise ValueError(f"The quote of '{name}' is not in '{draft.default_key}'.")
    finding = Finding(
        id=name,
        dedupe_group=name,
        sources=["premortem"],
        category="technical",
        title=given["title"],
        evidence=given["evidence"],
        suggested_action=given.get("action", ""),
        severity=given.get("severity", "high"),
        anchor=anchor,
    )
    if "dismissed" in given:
        return finding.but(triage=Triage(state="dismissed", reason=given["dismissed"], by="person"))
    return finding


def report_of(findings, draft):
    found = [finding_of(name, given, draft) for name, given in findings.items()]
    random.Random(digest(*findings)).shuffle(found)  # So that order gives no label away.
    return Report(
        status="complete",
        title=None,
        key=draft.default_key,
        draft_hash=draft.hash,
        language=draft.language,
        findings=found,
        set_aside=[],
        nodes={},
        perspectives=[],
        seed=1,
    )


def revisions_of(name, case):
    original, earlier = read_draft(case["draft"]), case["earlier"]
    previous = state_after(report_of(earlier, original), original)
    for number, revision in enumerate(case["revisions"], 1):
        text, raised = case["draft"], revision["raised"]
        kinds = {
            key: "dismissed" if "dismissed" in f else "untouched" for key, f in earlier.items()
        }
        for edit in revision["edits"]:
            if text.count(edit["old"]) != 1 or kinds.get(edit["about"]) != "untouched":
                raise ValueError(f"{name}/{number}: the edit about '{edit['about']}' does not fit.")
            text = text.replace(edit["old"], edit["new"])
            kinds[edit["about"]] = edit["kind"]
        labels = {key: (kind, EXPECTED[kind]) for key, kind in kinds.items()}
        for key, new in raised.items():
            if key in earlier or (new["kind"] != "unrelated" and new["of"] not in earlier):
                raise ValueError(f"{name}/{number}: the finding '{key}' does not fit.")
            into = f" into {new['of']}" if new["kind"] == "rewording" else ""
            labels[key] = new["kind"], EXPECTED[new["kind"]] + into
        draft = read_draft(text)
        yield Revision(f"{name}/{number}", previous, draft, report_of(raised, draft), labels)


def outcomes(report, raised):
    """What a person would see of each finding."""
    seen = {}
    for finding in report.set_aside:
        merged = finding.reason == "duplicate"
        seen[finding.id] = f"merged into {finding.dedupe_group}" if merged else "set aside"
    for finding in report.findings:
        state = "fixed" if finding.triage.state == "addressed" else finding.triage.state
        seen[finding.id] = "listed" if finding.id in raised else state
    return seen


async def measure(revision, settings):
    """The results, or none and why: a failed comparison closes nothing, so it would look clean."""
    try:
        with running(make_plan(revision.draft, settings), ignore) as (run, warnings):
            links = await graph.compare(run, revision.previous, revision.report)
    except BlindspotError as error:
        return [], str(error)
    if links.failed:
        return [], " ".join(warnings) or "No reason was given."
    for warning in warnings:
        print(f"{revision.name}: {warning}", file=sys.stderr)
    record = RunRecord(report=revision.report, outline=Outline.of(revision.draft), links=links)
    state = state_of([*records_for(revision.previous), record])
    seen = outcomes(state.report, {finding.id for finding in revision.report.findings})
    return [
        Result(f"{revision.name}/{key}", kind, expected, seen.get(key, "vanished"))
        for key, (kind, expected) in revision.labels.items()
    ], ""


async def measure_all(revisions, settings):
    return await asyncio.gather(*(measure(revision, settings) for revision in revisions))


def figures(results):
    """Each figure as a count, and the number of findings to which it could have happened."""
    new = [r for r in results if r.expected.startswith(("merged", "listed"))]
    undecided = [r for r in results if r.expected in ("fixed", "accepted", "open")]

    def wrongly(outcome):
        others = [r for r in undecided if r.expected != outcome]
        return sum(r.got == outcome for r in others), len(others)

    def recognised(outcome):
        due = [r for r in undecided if r.expected == outcome]
        return sum(r.got == outcome for r in due), len(due)

    repeats = [r for r in new if r.kind == "rewording"]
    merged = [r for r in new if r.got.startswith("merged")]
    return {
        "wrongly fixed": wrongly("fixed"),
        "wrongly accepted": wrongly("accepted"),
        "wrongly merged": (sum(r.got != r.expected for r in merged), len(new)),
        "fixes recognised": recognised("fixed"),
        "admissions recognised": recognised("accepted"),
        "repeats missed": (sum(r.got != r.expected for r in repeats), len(repeats)),
    }


def show(results):
    names = list(figures([]))
    print(f"\n{'kind':14}  {'right':>7}", *names, sep="  ")
    for kind in ("overall", *EXPECTED):
        if own := [r for r in results if kind in ("overall", r.kind)]:
            right = f"{sum(r.got == r.expected for r in own)}/{len(own)}"
            cells = (
                (f"{count}/{of}" if of else "-").rjust(len(name))
                for name, (count, of) in figures(own).items()
            )
            print(f"{kind:14}  {right:>7}", *cells, sep="  ")
    misses = [r for r in results if r.got != r.expected]
    print(f"\nMisses: {len(misses)}")
    for miss in misses:
        print(f"  {miss.name} ({miss.kind}): expected {miss.expected}, got {miss.got}")


def main(arguments=None):
    cases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drafts", nargs="*", metavar="DRAFT", help=f"of {', '.join(cases)}")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for each call and run")
    parser.add_argument("--fresh", action="store_true", help="do not use cached replies")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.drafts if name not in cases]:
        parser.error(f"there is no draft '{unknown[0]}'")
    chosen = [name for name in cases if name in (options.drafts or cases)]
    revisions = [revision for name in chosen for revision in revisions_of(name, cases[name])]
    given = {"timeout": options.timeout, "run_timeout": options.timeout, "fresh": options.fresh}
    try:
        settings = load_settings(parse_settings(given | {"repo": False, "language": "auto"}))
        model = make_plan(revisions[0].draft, settings).models["judge"].profile.name
    except BlindspotError as error:
        parser.error(str(error))
    print(f"Comparing {len(revisions)} revisions with {model}.", flush=True)

    measured = asyncio.run(measure_all(revisions, settings))
    results = [result for own, _ in measured for result in own]
    failed = {r.name: why for r, (_, why) in zip(revisions, measured, strict=True) if why}
    for name, why in failed.items():
        print(f"FAILED {name}: {why}")
    if results:
        show(results)
    if failed:
        print(f"\nFAILED: {len(failed)} of {len(revisions)} comparisons, which no figure counts.")
        return 2
    print(f"\nAll {len(revisions)} comparisons were answered.")
    return int(any(n for name, (n, _) in figures(results).items() if name.startswith("wrongly")))


if __name__ == "__main__":
    sys.exit(main())
