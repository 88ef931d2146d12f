"""Where a document's review stands: all that its next run builds on."""

from bisect import bisect_right
from difflib import SequenceMatcher
from typing import Self, TypeVar

from blindspot.core.report import (
    Anchor,
    Finding,
    Frozen,
    Report,
    SetAside,
    by_id,
    put_aside,
    with_triage,
)
from blindspot.core.text import digest, one_line
from blindspot.draft.anchors import find_again
from blindspot.draft.model import Draft
from blindspot.triage.decisions import reopened

_Kind = TypeVar("_Kind", bound=Finding)
_Holder = TypeVar("_Holder", bound="Standing")


class Standing(Frozen):
    """A report with its decisions, and enough of the text to tell later what was edited.

    `passages` holds a short hash of each passage, and `lines` the line on which it starts.
    `baseline` holds an earlier text's hashes while no full run has compared the edit since then.
    `settled` says that a full run has seen the baseline. `provisional` names the findings that a
    degraded run brought, which a full one may replace. `shortened_for` counts the drafts that
    shared a pull request's block when its wording had to be cut to fit.
    """

    report: Report
    passages: list[str] = []
    lines: list[int] = []
    baseline: list[str] | None = None
    settled: bool = True
    provisional: list[str] = []
    shortened_for: int = 0

    def with_finding(self, finding: Finding) -> Self:
        """With this in place of the finding of its id, in the list or in Set aside."""
        listed, aside = self.report.findings, self.report.set_aside
        others = [other for other in aside if other.id != finding.id]
        if isinstance(finding, SetAside):
            listed, others = [f for f in listed if f.id != finding.id], [*others, finding]
        else:
            listed = list(({f.id: f for f in listed} | {finding.id: finding}).values())
        return self.but(report=self.report.but(findings=listed, set_aside=others))


def marks_of(draft: Draft) -> list[str]:
    return [digest(one_line(passage.text))[:8] for passage in draft.passages]


def first_standing(report: Report, draft: Draft) -> Standing:
    complete = report.status == "complete"
    return Standing(
        report=report,
        passages=marks_of(draft),
        lines=[passage.line for passage in draft.passages],
        settled=complete,
        provisional=[] if complete else list(by_id(report)),
    )


def from_version_1(standing: Standing) -> Standing:
    """Fills in what that format left unsaid."""
    report = standing.report
    findings = [with_triage(f, by="model") if f.triage.addressed_by else f for f in report.findings]
    complete = report.status == "complete"
    raw = [f.id for f in findings if f.triage.change != "still_open" and not complete]
    return standing.but(report=report.but(findings=findings), settled=complete, provisional=raw)


def moved_to(standing: _Holder, draft: Draft) -> _Holder:
    """With every quote found again in this text. What rested on words that are gone is undone."""
    marks, lines = marks_of(draft), [passage.line for passage in draft.passages]
    if (marks, lines) == (standing.passages, standing.lines):
        return standing
    now_at: dict[int, int] = {}
    for kind, start, end, to, to_end in SequenceMatcher(
        None, standing.passages, marks
    ).get_opcodes():
        if kind in ("equal", "replace"):
            now_at |= {at + 1: min(to + at - start + 1, to_end) for at in range(start, end)}

    def again(anchor: Anchor | None) -> Anchor | None:
        was_in = bisect_right(standing.lines, anchor.line) if anchor else 0
        return anchor and find_again(draft, anchor, now_at.get(was_in, 0))

    def moved(finding: _Kind) -> _Kind:
        former = Anchor(line=0, quote=finding.former_quote) if finding.former_quote else None
        was = finding.anchor or former
        anchor = again(was)
        return finding.but(anchor=anchor, former_quote=was.quote if was and not anchor else "")

    def listed(old: Finding) -> Finding:
        finding, triage = moved(old), old.triage
        proof = again(triage.addressed_by)
        is_back = old.former_quote and finding.anchor
        if triage.by == "model" and not proof and (triage.addressed_by or is_back):
            return reopened(finding, to_terms=True)
        if triage.resolution == "admitted" and not proof:
            finding = with_triage(finding, resolution=None)
        return with_triage(finding, addressed_by=proof)

    def aside(old: SetAside) -> SetAside:
        cover = again(old.covered_by)
        return put_aside(
            moved(old), "replaced" if old.covered_by and not cover else old.reason, cover
        )

    report = standing.report
    baseline = standing.passages if standing.baseline is None else standing.baseline
    return standing.but(
        report=report.but(
            findings=list(map(listed, report.findings)),
            set_aside=list(map(aside, report.set_aside)),
        ),
        passages=marks,
        lines=lines,
        baseline=None if baseline == marks else baseline,
    )
