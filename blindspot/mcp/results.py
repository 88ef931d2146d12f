"""What the tools return. The descriptions here are read by agents."""

from collections import Counter
from typing import Literal

from pydantic import Field

from blindspot.core.errors import BlindspotError
from blindspot.core.report import (
    Acceptance,
    Actor,
    Anchor,
    Citation,
    Exchange,
    Finding,
    Frozen,
    Reference,
    Report,
    Severity,
    Status,
)
from blindspot.core.words import STATUS_NOTES, Words
from blindspot.export.risks import Risk
from blindspot.triage.review import Review

State = Literal["open", "accepted", "dismissed", "fixed"]
_STATES: dict[str, State] = {
    "open": "open",
    "accepted": "accepted",
    "dismissed": "dismissed",
    "addressed": "fixed",
}
_EDITED = "The file has changed since this review; call review_draft to bring it up to date."
_t = Words("en")


class Listed(Frozen):
    number: int = Field(description="As in the report. It never changes.")
    state: State
    severity: Severity | None = Field(description="Null if nobody has rated it.")
    kind: Literal["shown", "forecast"] = Field(
        description="Shown: the repository proves it, so set `anchor` beside the first reference "
        "or empty search. Forecast: an objection that nothing has proved."
    )
    title: str
    evidence: str
    suggested_action: str
    anchor: Anchor | None
    references: list[Reference]
    searches: list[str] = Field(description="Searches of the repository that found nothing.")
    citations: list[Citation]
    confirmed_by_repository: bool = Field(
        description="For a forecast, this means only that its premise is in the code."
    )
    decided_by: Actor | None
    reason: str
    acceptance: Acceptance | None


class Aside(Frozen):
    title: str
    why: str


class About(Frozen):
    draft: str = Field(description="Pass this to the other tools.")
    status: Status = Field(description="Anything but complete means that findings may be missing.")
    warnings: list[str] = Field(description="Pass these on to the user.")
    counts: dict[str, int] = Field(description="All the findings, by state.")


class Findings(About):
    title: str | None
    revision: int
    summary: str
    checked_against_repository: bool
    findings: list[Listed] = Field(description="In order of likely regret.")
    set_aside: list[Aside]


class Decided(About):
    finding: Listed


class Answered(Decided):
    exchange: Exchange


class Markdown(About):
    markdown: str


class Risks(Frozen):
    risks: list[Risk]
    stated: list[Risk] = Field(description="Stated in Risks sections, with no owner or date.")
    unread: dict[str, str] = Field(description="Drafts that could not be read, with the reason.")


def require_reviewed(report: Report) -> None:
    """Raises for a skipped review, since an agent would take an empty list for a clean draft."""
    if report.status == "skipped":
        reasons = " ".join([*_failures(report), *report.warnings])
        raise BlindspotError(
            f"The draft was NOT reviewed, so do not report it as clean. {reasons} "
            "Call review_draft again; `blindspot doctor` checks the model."
        )


def about(name: str, review: Review, edited: bool) -> About:
    report = review.report
    notes = [STATUS_NOTES.get(report.status, ""), *_failures(report)]
    if edited:
        notes.append(_EDITED)
    states = Counter(_STATES[finding.triage.state] for finding in report.findings)
    return About(
        draft=name,
        status=report.status,
        warnings=[*filter(None, notes), *report.warnings],
        counts={state: states[state] for state in _STATES.values()},
    )


def findings(name: str, review: Review, edited: bool, state: State | Literal["all"]) -> Findings:
    report = review.report
    return Findings(
        **dict(about(name, review, edited)),
        title=report.title,
        revision=review.revision,
        summary=report.summary,
        checked_against_repository=report.repository is not None,
        findings=[one for one in map(listed, report.findings) if state in ("all", one.state)],
        set_aside=[Aside(title=f.title, why=_t.label(f.reason)) for f in report.set_aside],
    )


def listed(finding: Finding) -> Listed:
    triage = finding.triage
    return Listed.model_validate(
        dict(finding)
        | {
            "state": _STATES[triage.state],
            "severity": finding.severity if finding.rated else None,
            "kind": finding.kind,
            "confirmed_by_repository": finding.check == "confirmed",
            "decided_by": triage.by,
            "reason": triage.reason,
            "acceptance": triage.acceptance if triage.state == "accepted" else None,
        }
    )


def _failures(report: Report) -> list[str]:
    return [f"{_t.label(name)}: {node.error}" for name, node in report.nodes.items() if node.error]
