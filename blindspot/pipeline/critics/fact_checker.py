"""The Fact-checker: what the team's own repository says against the draft, and against the others.

At most five calls: three batches of lookups, its own findings, and a check of the other critics'.
"""

import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import (
    Finding,
    NodeResult,
    RepositoryRead,
    put_aside,
    wording_of,
)
from blindspot.evidence.repository.overview import map_of
from blindspot.models.protocol import Question, Reply
from blindspot.pipeline.critic import CriticResult, Fields, Point, PointParser, ask_critic
from blindspot.pipeline.fields import AnyCase, Number
from blindspot.pipeline.inquiry import Cited, Inquiry, Lookups, open_inquiry
from blindspot.pipeline.prompts import fence, load_prompt, numbered
from blindspot.pipeline.run import Run

_ROUNDS = 3
_BUDGET = 80_000
_MOST_FINDINGS = 7


class _Support(BaseModel):
    references: list[Cited] = []
    empty_searches: list[Number] = []


class Fact(Point, _Support):
    pass


class Facts(BaseModel):
    findings: list[Fact]


class Check(BaseModel):
    finding: Number
    references: list[Cited] = []
    verdict: Annotated[Literal["confirmed", "already_handled", "unchecked"], AnyCase]


class Checks(BaseModel):
    checks: list[Check]


async def _investigate(run: Run, inquiry: Inquiry) -> CriticResult:
    seen = [await asyncio.to_thread(map_of, inquiry.runner.tree, run.plan.draft)]

    def question(
        step: str, reply: type[Reply], material: str = "", note: str = ""
    ) -> Question[Reply]:
        before = "\n\n".join(filter(None, [fence("repository", "\n\n".join(seen)), material]))
        task = f"{load_prompt(f'gate1-fc-{step}', run.emit)}{note}"
        return run.question("gate1-fc", reply, 0.3, before, task)

    for done in range(_ROUNDS):
        note = f"\n\nThis is batch {done + 1} of {_ROUNDS}."
        outcome = await run.ask("fact_checker", question("lookups", Lookups, note=note))
        inquiry.calls.append(outcome.result)
        if (asked := outcome.reply) is None:
            return CriticResult(outcome.result)
        if not (asked.searches or asked.reads):
            break
        room = (_BUDGET - sum(len(text) + 8 for text in seen)) // (_ROUNDS - done)
        seen += await inquiry.batch(asked, room)

    def extra_fields(name: str, fact: Fact) -> Fields:
        searches = inquiry.absences(fact.empty_searches)
        return {"category": "repository", "searches": searches, **inquiry.support(fact.references)}

    parser = PointParser("fact_checker", Fact, _MOST_FINDINGS, extra_fields)
    own = await ask_critic(run, question("findings", Facts), parser)
    inquiry.calls.append(own.result)
    if (
        own.result.error
        or not inquiry.results
        or not (others := await run.raised_beside("fact_checker"))
    ):
        return own
    material = fence("findings", numbered(map(wording_of, others)))
    checked = await run.ask("fact_checker", question("check", Checks, material))
    inquiry.calls.append(checked.result)
    return replace(own, checked=_checked(others, checked.reply, inquiry) if checked.reply else [])


def _checked(others: list[Finding], reply: Checks, inquiry: Inquiry) -> list[Finding]:
    """The other critics' findings that the checks change. That takes a reference that holds."""
    changed: list[Finding] = []
    for check in reply.checks:
        if check.verdict != "unchecked" and 1 <= check.finding <= len(others):
            finding = others[check.finding - 1].but(**inquiry.support(check.references))
            if finding.references and check.verdict == "already_handled":
                changed.append(put_aside(finding.but(check="unchecked"), "already_handled"))
            elif finding.references:
                changed.append(finding)
    return changed


async def critique(run: Run) -> CriticResult:
    plan = run.plan
    assert plan.checkout
    model = plan.models["fact_checker"].profile.name
    try:
        async with open_inquiry(run, plan.path, plan.draft.text) as inquiry:
            tree = inquiry.runner.tree
            if not tree.files:
                raise BlindspotError(
                    Message(
                        "{checkout} holds no other file that may be read; "
                        "check the folder, .gitignore and .blindspotignore.",
                        checkout=plan.checkout.name,
                    )
                )
            done = await _investigate(run, inquiry)
    except (BlindspotError, OSError) as error:
        return CriticResult(NodeResult(state="failed", model=model, error=str(error)))
    read = RepositoryRead(
        name=plan.checkout.name,
        folder=plan.checkout.prefix,
        commit=tree.commit,
        files=sorted(tree.shown),
        lookups=[result.lookup for result in inquiry.results],
        references_dropped=len(inquiry.dropped),
    )
    return replace(done, result=_combined(inquiry.calls), repository=read)


def _combined(calls: list[NodeResult]) -> NodeResult:
    """One result for all the calls: the worst state, and the total time and tokens."""
    states = {call.state for call in calls}
    return calls[-1].but(
        state=next(state for state in ("failed", "done", "cached") if state in states),
        seconds=round(sum(call.seconds for call in calls), 2),
        tokens=sum(call.tokens for call in calls),
    )
