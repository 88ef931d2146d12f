"""The checks in code between the Judge's rulings and the report. No raw finding is lost."""

from dataclasses import dataclass, field, replace
from typing import Literal

from blindspot.core.report import (
    MAX_FINDINGS,
    Actionability,
    Anchor,
    Finding,
    NodeResult,
    SetAside,
    Severity,
    is_serious,
    joint_support,
    put_aside,
)

_OF_EACH_KIND = 3


@dataclass(frozen=True)
class Ruling:
    """The Judge's word on raw findings that make one point. The first member speaks for them."""

    members: list[Finding]
    severity: Severity | None = None
    actionability: Actionability | None = None
    ruinous: bool = False
    rewritten: dict[str, str] = field(default_factory=dict)
    reason: Literal["already_covered", "generic", "slight"] | None = None
    covered_by: Anchor | None = None


@dataclass(frozen=True)
class Judgement:
    result: NodeResult
    rulings: list[Ruling] = field(default_factory=list)
    summary: str = ""


def apply_rulings(raw: list[Finding], judgement: Judgement) -> tuple[list[Finding], list[SetAside]]:
    """The findings to report, merged and in order, and those that are set aside.

    What the repository shows comes first. Within each kind, the order is the Judge's.
    """
    kept: list[Finding] = []
    ruinous: list[Finding] = []
    set_aside: list[SetAside] = []
    unruled = {finding.id for finding in raw}
    # What the Judge forgot is kept, last.
    for ruling in [*judgement.rulings, *(Ruling([finding]) for finding in raw)]:
        members = [finding for finding in ruling.members if finding.id in unruled]
        if not members:
            continue
        unruled -= {finding.id for finding in members}
        finding = _merge(replace(ruling, members=members))
        for duplicate in members[1:]:
            grouped = duplicate.but(dedupe_group=finding.dedupe_group, judged=False)
            set_aside.append(put_aside(grouped, "duplicate"))
        if ruling.reason and _may_set_aside(ruling, finding):
            set_aside.append(put_aside(finding, ruling.reason, ruling.covered_by))
        else:
            kept.append(finding)
            if ruling.ruinous:
                ruinous.append(finding)

    ranked = sorted(kept, key=lambda finding: finding.kind != "shown")
    surplus = _over_cap(ranked, ruinous)
    set_aside += [put_aside(finding, "over_cap") for finding in ranked if finding in surplus]
    return [finding for finding in ranked if finding not in surplus], set_aside


def _may_set_aside(ruling: Ruling, finding: Finding) -> bool:
    """A cover needs the passage that shows it, and what a critic calls critical is not slight."""
    if ruling.reason == "already_covered":
        return ruling.covered_by is not None
    return not (ruling.reason == "slight" and finding.severity == "critical")


def _over_cap(ranked: list[Finding], ruinous: list[Finding]) -> list[Finding]:
    """The findings that do not fit in a report: the last slight ones, then the last serious ones.

    The first ruinous one and the first three of each kind are protected.
    """
    protected = ruinous[:1]
    for kind in ("shown", "forecast"):
        protected += [finding for finding in ranked if finding.kind == kind][:_OF_EACH_KIND]
    by_priority = sorted(
        ranked, key=lambda f: (f not in protected, not is_serious(f), f.severity != "critical")
    )
    return by_priority[MAX_FINDINGS:]


def _merge(ruling: Ruling) -> Finding:
    """One finding for the ruling's members. Only a critical one may ask to block."""
    lead = ruling.members[0]
    severity = ruling.severity or lead.severity
    unearned_block = ruling.actionability == "block" and severity != "critical"
    return lead.but(
        **{name: text for name, text in ruling.rewritten.items() if text},
        sources=list(dict.fromkeys(s for member in ruling.members for s in member.sources)),
        citations=list(dict.fromkeys(c for member in ruling.members for c in member.citations)),
        **joint_support(ruling.members),
        anchor=next((member.anchor for member in ruling.members if member.anchor), None),
        severity=severity,
        rated=lead.rated or ruling.severity is not None,
        judged=ruling.actionability is not None,
        actionability="revise_adr" if unearned_block else ruling.actionability or "monitor",
    )
