"""What the Judge is asked, and its reply as rulings that code then checks."""

import functools
import random
from typing import Annotated, Literal, Self

from pydantic import BaseModel, model_validator

from blindspot.core.messages import Message
from blindspot.core.report import Actionability, Anchor, Finding, Severity, wording_of
from blindspot.core.text import shorten
from blindspot.draft.anchors import find_quote
from blindspot.draft.model import Draft
from blindspot.pipeline.fields import AnyCase, Number, OptionalText
from blindspot.pipeline.prompts import fence, load_prompt, numbered
from blindspot.pipeline.rulings import Judgement, Ruling
from blindspot.pipeline.run import Run

_Likelihood = Literal["near_certain", "likely", "possible", "remote"]
_Harm = Literal["minor", "costly", "severe", "ruinous"]

# Asked for a severity outright, models call nearly everything high.
_SEVERITY: dict[_Harm, dict[_Likelihood, Severity]] = {
    "ruinous": {"near_certain": "critical", "likely": "critical", "possible": "high",
                "remote": "high"},
    "severe": {"near_certain": "high", "likely": "high", "possible": "medium", "remote": "medium"},
    "costly": {"near_certain": "high", "likely": "medium", "possible": "medium", "remote": "low"},
    "minor": {"near_certain": "medium", "likely": "low", "possible": "low", "remote": "low"},
}  # fmt: skip


class Kept(BaseModel):
    members: list[int]
    title: OptionalText = ""
    evidence: OptionalText = ""
    suggested_action: OptionalText = ""
    likelihood: Annotated[_Likelihood, AnyCase]
    harm: Annotated[_Harm, AnyCase]
    actionability: Annotated[Actionability, AnyCase]


class Removed(BaseModel):
    members: list[int]
    passage: Number = 0
    quote: OptionalText = ""
    reason: Annotated[Literal["already_covered", "generic", "slight"], AnyCase]


class Verdict(BaseModel):
    set_aside: list[Removed] = []
    findings: list[Kept]
    summary: OptionalText = ""


@functools.cache
def _verdict_on(count: int) -> type[Verdict]:
    """The reply type for `count` findings. It refuses a reply that rules on none of them."""

    class Rulings(Verdict):
        @model_validator(mode="after")
        def _rules_on_something(self) -> Self:
            groups = [e.members for e in self.findings] + [e.members for e in self.set_aside]
            if not any(1 <= number <= count for members in groups for number in members):
                raise ValueError(
                    Message("it rules on none of the findings 1 to {count}", count=count)
                )
            return self

    return Rulings


async def rule(run: Run, raw: list[Finding], *, cached: bool) -> Judgement:
    """Asks the Judge to merge, rate and order the findings. It is not told their critics."""
    shown = shuffled(raw, run.plan.seed)
    material = fence("findings", numbered(map(_described, shown)))
    has_proof = any(finding.kind == "shown" for finding in raw)
    on_proof = load_prompt("gate1-judge-shown", run.emit) if has_proof else ""
    question = run.question("gate1-judge", _verdict_on(len(raw)), 0.2, material, on_proof)
    outcome = await run.ask("judge", question, cached=cached)
    if outcome.reply is None:
        return Judgement(outcome.result)
    ruled = rulings(outcome.reply, shown, run.plan.draft)
    return Judgement(outcome.result, ruled, shorten(outcome.reply.summary, 800))


def shuffled(raw: list[Finding], seed: int) -> list[Finding]:
    """The findings in an order that the seed decides, because order alone sways a judge."""
    generator = random.Random(seed)
    return sorted(raw, key=lambda _: generator.random())


def rulings(verdict: Verdict, shown: list[Finding], draft: Draft) -> list[Ruling]:
    def members(numbers: list[int]) -> list[Finding]:
        return [shown[n - 1] for n in dict.fromkeys(numbers) if 1 <= n <= len(shown)]

    def cover(entry: Removed) -> Anchor | None:
        covered = entry.reason == "already_covered"
        return find_quote(draft, entry.quote, entry.passage) if covered else None

    kept = [
        Ruling(
            members(entry.members),
            severity=_SEVERITY[entry.harm][entry.likelihood],
            actionability=entry.actionability,
            ruinous=entry.harm == "ruinous",
            rewritten={
                "title": shorten(entry.title, 160),
                "evidence": entry.evidence,
                "suggested_action": entry.suggested_action,
            },
        )
        for entry in verdict.findings
    ]
    return kept + [
        Ruling(members(entry.members), reason=entry.reason, covered_by=cover(entry))
        for entry in verdict.set_aside
    ]


def _described(finding: Finding) -> str:
    """A finding as the Judge reads it: its wording, its support and its action."""
    support = "".join(f" (On record: {citation.title})" for citation in finding.citations)
    if finding.kind == "shown":
        lines = [f"{one.place} `{shorten(one.quote, 80)}`" for one in finding.references[:2]]
        lines += [f"no match for {search}" for search in finding.searches[:2]]
        support += f" (SHOWN: {'; '.join(lines)})"
    elif finding.references or finding.searches:
        support += " (Its premise holds in the repository.)"
    elif finding.category == "repository":
        support += " (Its evidence from the repository did not hold.)"
    return f"{wording_of(finding)}{support} Action: {finding.suggested_action}"
