"""The Judge on a small model: code merges and filters, and the model weighs what is left.

Asked to write a rating, such a model calls nearly everything serious. But how likely it is to
answer Yes to one question tells the serious from the rest. docs/embedded.md has the figures,
and the questions that did not measure well.
"""

from dataclasses import replace

from blindspot.core.messages import Message
from blindspot.core.report import SEVERITIES, Anchor, Finding, NodeResult, Severity, wording_of
from blindspot.core.text import similarity, terms
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.model import Draft
from blindspot.models.protocol import Question, YesOrNo
from blindspot.pipeline.prompts import fence
from blindspot.pipeline.rulings import Judgement, Ruling
from blindspot.pipeline.run import Run, combined_result
from blindspot.triage.decisions import action_for

# Bounds on log P(Yes) - log P(No).
_HIGH_ABOVE, _LOW_BELOW = 0, -4
# Bounds on the share of words that two texts have in common.
_SAME_WORDING, _SAME_UNDER_ONE_NAME = 0.55, 0.3
_STATED = 0.5
_RESTATES = 0.7
_NOTHING_TO_RATE = Message("Code merged and ordered the findings, and the model was not asked.")


async def rule(run: Run, raw: list[Finding], *, cached: bool) -> Judgement:
    """Merges and filters the findings, and rates those that no larger model has rated."""
    rulings = _merged_and_filtered(raw, run.plan.draft)
    waiting = [at for at, one in enumerate(rulings) if not (one.reason or one.members[0].rated)]
    calls: list[NodeResult] = []
    for number, at in enumerate(waiting, 1):
        step = Message("Rating finding {number} of {count}.", number=number, count=len(waiting))
        outcome = await run.ask("judge", _question(run, rulings[at]), cached=cached, step=step)
        calls.append(outcome.result)
        if outcome.reply is None:
            return Judgement(combined_result(calls))
        if not outcome.reply.has_probabilities:
            break
        if outcome.reply.lean is not None:
            severity = _severity(outcome.reply.lean)
            action = action_for(severity)
            rulings[at] = replace(rulings[at], severity=severity, actionability=action)
    result = _result(run, calls, [rulings[at] for at in waiting])
    rulings.sort(key=lambda one: SEVERITIES.index(one.severity or one.members[0].severity))
    return Judgement(result, rulings)


def _question(run: Run, ruling: Ruling) -> Question[YesOrNo]:
    material = fence("findings", wording_of(ruling.members[0]))
    question = run.question("gate1-severity.compact", YesOrNo, 1, material, numbers=False)
    return replace(question, cap=1)


def _result(run: Run, calls: list[NodeResult], asked: list[Ruling]) -> NodeResult:
    """How the Judge ended. It counts as skipped if it rated nothing."""
    if not calls:
        name = run.plan.models["judge"].profile.name
        return NodeResult(state="skipped", model=name, notes=[_NOTHING_TO_RATE])
    result = combined_result(calls)
    unrated = sum(ruling.severity is None for ruling in asked)
    if unrated:
        note = Message(
            "Findings that are not rated, as the model gave no probability of Yes or No: {count}.",
            count=unrated,
        )
        result = result.but(notes=[note])
    return result.but(state="skipped") if unrated == len(asked) else result


def _severity(lean: float) -> Severity:
    if lean > _HIGH_ABOVE:
        return "high"
    return "low" if lean < _LOW_BELOW else "medium"


def _merged_and_filtered(raw: list[Finding], draft: Draft) -> list[Ruling]:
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
