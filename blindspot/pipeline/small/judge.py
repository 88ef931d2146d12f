"""The Judge's work for a small model, done in code with no question.

Such a model picks findings no better than chance, calls nearly everything serious, and never
notices that two are the same or that the draft states one. So its findings stay unrated.
"""

from blindspot.core.messages import Message
from blindspot.core.report import SEVERITIES, Anchor, Finding, NodeResult, wording_of
from blindspot.core.text import sentences, shorten, similarity, terms
from blindspot.core.words import Words
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.headings import plain_name
from blindspot.draft.model import Draft
from blindspot.pipeline.rulings import Judgement, Ruling
from blindspot.pipeline.run import Run

_SAME_WORDING, _SAME_UNDER_ONE_NAME = 0.55, 0.3
_STATED = 0.5
_RESTATES = 0.7
_NOT_ASKED = Message(
    "A small model is not asked to judge: code merged and ordered the findings, and rated none."
)


async def rule(run: Run, raw: list[Finding], *, cached: bool) -> Judgement:
    plan = run.plan
    name = plan.models["judge"].profile.name
    result = NodeResult(state="skipped", model=name, notes=[_NOT_ASKED])
    return Judgement(result, rulings(raw, plan.draft), _summary(plan.draft, Words(plan.language)))


def rulings(raw: list[Finding], draft: Draft) -> list[Ruling]:
    """First what was raised twice, then each critic's first, each one's second, and so on."""

    def place(finding: Finding) -> tuple[int, int]:
        own_list = [other for other in raw if other.sources == finding.sources]
        return SEVERITIES.index(finding.severity), own_list.index(finding)

    groups = _grouped(sorted(raw, key=place))
    groups.sort(key=lambda group: (place(group[0])[0], len({f.sources[0] for f in group}) == 1))
    return [_ruling(group, draft) for group in groups]


def _grouped(findings: list[Finding]) -> list[list[Finding]]:
    groups: list[list[Finding]] = []
    for finding in findings:
        if group := next((group for group in groups if _is_same(group[0], finding)), None):
            group.append(finding)
        else:
            groups.append([finding])
    return groups


def _is_same(first: Finding, second: Finding) -> bool:
    enough = _SAME_UNDER_ONE_NAME if terms(first.title) == terms(second.title) else _SAME_WORDING
    return similarity(wording_of(first), wording_of(second)) >= enough


def _ruling(group: list[Finding], draft: Draft) -> Ruling:
    group = sorted(group, key=lambda finding: _restates(finding, draft))
    if cover := _cover(group[0], draft):
        return Ruling(group, reason="already_covered", covered_by=cover)
    if _restates(group[0], draft):
        return Ruling(group, reason="generic")
    return Ruling(group, actionability="add_to_risks")


def _restates(finding: Finding, draft: Draft) -> bool:
    return any(similarity(finding.evidence, p.text) >= _RESTATES for p in draft.passages)


def _cover(finding: Finding, draft: Draft) -> Anchor | None:
    about = wording_of(finding)
    for passage in draft.passages_in("risks", "consequences", "non_goals"):
        if similarity(about, passage.text) >= _STATED:
            return closest_sentence(passage, about)
    return None


def _summary(draft: Draft, t: Words) -> str:
    """The draft's own words for what it decides."""
    decided = (p.text for p in draft.passages_in("decision") if p.kind != "code")
    choice = next((shorten(plain_name(sentences(text)[0][1]), 240) for text in decided), "")
    return choice and t("The draft decides: “{choice}”", choice=choice)
