"""A small model's verdict, and the measures in code that do most of its judging.

Such a model picks findings little better than chance, and never notices that two are the same or
that the draft states one. So it has a say in severity, and only a small one in the order.
"""

import functools
from typing import Annotated

from pydantic import BaseModel, Field

from blindspot._report import Actionability, Anchor, Finding, Severity, wording_of
from blindspot._text import similarity
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.model import Draft
from blindspot.pipeline.checks import Ruling
from blindspot.pipeline.fields import bounds
from blindspot.pipeline.likeness import Likeness

_SAME_WORDING = 0.6
_SAME_MEANING = 0.5
_STATED = 0.4
_RESTATES = 0.7
# What one place in a critic's own list is worth, or one vote of the Judge, in units of likeness.
_PLACE = 0.05


class CompactVerdict(BaseModel):
    likeliest: list[str]
    gravest: str


@functools.lru_cache(maxsize=32)
def compact_verdict_on(titles: tuple[str, ...]) -> type[CompactVerdict]:
    """Asked for the findings' numbers instead, a small model counts 1, 2, 3."""
    title = Field(json_schema_extra={"enum": list(dict.fromkeys(titles))})

    class Picks(CompactVerdict):
        likeliest: Annotated[list[Annotated[str, title]], bounds(minItems=3, maxItems=3)]
        gravest: Annotated[str, title]

    return Picks


def compact_rulings(
    verdict: CompactVerdict, raw: list[Finding], draft: Draft, likeness: Likeness
) -> list[Ruling]:
    rulings = []
    for group in _grouped(_ranked(raw, verdict, likeness), likeness):
        lead, titles = group[0], {finding.title for finding in group}
        likely = len(group) > 1 or bool(titles & set(verdict.likeliest))
        grave = verdict.gravest in titles
        severity = _severity(lead.severity, likely, grave)
        cover = _cover(lead, draft)
        restates = any(similarity(lead.evidence, p.text) >= _RESTATES for p in draft.passages)
        rulings.append(
            Ruling(
                group,
                severity=severity,
                actionability=_actionability(severity, likely),
                ruinous=grave,
                reason="already_covered" if cover else "generic" if restates else None,
                covered_by=cover,
            )
        )
    return rulings


def _ranked(raw: list[Finding], verdict: CompactVerdict, likeness: Likeness) -> list[Finding]:
    """First what a critic put first, and what was raised twice. Filler is seldom either."""

    def weight(finding: Finding) -> float:
        own_list = [other for other in raw if other.sources == finding.sources]
        echo = max((likeness(finding, other) for other in raw if other is not finding), default=0)
        votes = (finding.title in verdict.likeliest) + (finding.title == verdict.gravest)
        return echo + _PLACE * (votes - own_list.index(finding))

    return sorted(raw, key=weight, reverse=True)


def _grouped(findings: list[Finding], likeness: Likeness) -> list[list[Finding]]:
    def is_same(first: Finding, second: Finding) -> bool:
        wording = similarity(wording_of(first), wording_of(second))
        return wording >= _SAME_WORDING or likeness(first, second) >= _SAME_MEANING

    groups: list[list[Finding]] = []
    for finding in findings:
        if group := next((group for group in groups if is_same(group[0], finding)), None):
            group.append(finding)
        else:
            groups.append([finding])
    return groups


def _severity(proposed: Severity, likely: bool, grave: bool) -> Severity:
    """The critic calls most things high, so its word needs the Judge's as well."""
    if proposed == "critical" and likely and grave:
        return "critical"
    serious = proposed in ("critical", "high")
    votes = serious + likely + grave
    return "high" if serious and votes > 1 else "medium" if votes or proposed != "low" else "low"


def _actionability(severity: Severity, likely: bool) -> Actionability:
    if severity in ("critical", "high"):
        return "revise_adr" if likely else "add_to_risks"
    return "add_to_risks" if likely else "monitor"


def _cover(finding: Finding, draft: Draft) -> Anchor | None:
    about = wording_of(finding)
    for passage in draft.passages_in("risks", "consequences", "non_goals"):
        if similarity(about, passage.text) >= _STATED:
            return closest_sentence(passage, about)
    return None
