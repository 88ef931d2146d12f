"""The Fact-checker: what the team's own repository says against the draft, and against the others.

It is one conversation of at most five calls, with one reply schema, so that each request extends
the last and a provider's prompt cache can serve most of it. Up to two batches of lookups follow
its own suspicions, one aims at the other critics' findings, and one follows leads from either.
The last call gives its findings and its checks.
"""

import asyncio
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, model_validator

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import Finding, NodeResult, RepositoryRead, put_aside, wording_of
from blindspot.evidence.repository.overview import map_of
from blindspot.models.protocol import Question
from blindspot.pipeline.critic import CriticResult, Fields, Point, PointParser, ask_critic
from blindspot.pipeline.fields import AnyCase, Number
from blindspot.pipeline.inquiry import Cited, Inquiry, Lookups, open_inquiry
from blindspot.pipeline.prompts import fence, load_prompt, numbered
from blindspot.pipeline.run import CallFailed, Run, combined_result

_BATCHES = 4
# The characters of all results together. Each batch may take an equal share of what is left.
_ROOM = 58_000
_MOST_FINDINGS = 8


class _Support(BaseModel):
    references: list[Cited] = []
    empty_searches: list[Number] = []


class Fact(Point, _Support):
    pass


class _About(BaseModel):
    finding: Number


class Check(_Support, _About):
    verdict: Annotated[Literal["confirmed", "already_handled", "unchecked"], AnyCase]


class Turn(Lookups):
    """Any reply in the conversation: lookups, or in the end findings and checks."""

    findings: list[Fact]
    checks: list[Check]

    @model_validator(mode="before")
    @classmethod
    def _fill_unused_lists(cls, reply: Any) -> Any:
        if isinstance(reply, dict) and reply.keys() & cls.model_fields:
            return {name: reply.get(name) or [] for name in cls.model_fields}
        return reply


@dataclass
class _Conversation:
    """`results` are those of the last batch, which the model is shown with the next task."""

    run: Run
    inquiry: Inquiry
    opening: str
    question: Question[Turn] | None = None
    last_reply: str = ""
    results: str = ""
    room: int = _ROOM
    batches: int = 0

    def next_question(self, *task: str) -> Question[Turn]:
        """The conversation so far, with the last results and then this task."""
        text = "\n\n".join(filter(None, [self.results, *task]))
        if self.question:
            self.question = self.question.continued(self.last_reply, text)
        else:
            how = f"{load_prompt('gate1-fc-lookups', self.run.emit)}\n\n{text}"
            first = self.run.question("gate1-fc", Turn, 0.3, self.opening, how)
            self.question = replace(first, is_conversation=True)
        return self.question

    async def look_up(self, *task: str) -> bool:
        """Asks for the next batch and runs it. Returns whether the model wanted anything."""
        share = self.room // (_BATCHES - self.batches)
        self.batches += 1
        budget = (
            f"This is batch {self.batches} of at most {_BATCHES}. Its results have room for "
            f"{share:,} characters, of the {self.room:,} that are left."
        )
        outcome = await self.run.ask("fact_checker", self.next_question(*task, budget))
        self.inquiry.calls.append(outcome.result)
        asked = outcome.required()
        self.last_reply = asked.model_copy(update={"findings": [], "checks": []}).model_dump_json()
        shown = await self.inquiry.batch(asked, share)
        self.results = fence("repository", "\n\n".join(shown)) if shown else ""
        self.room -= len(self.results)
        return bool(shown)


async def _investigate(run: Run, inquiry: Inquiry) -> CriticResult:
    overview = await asyncio.to_thread(map_of, inquiry.runner.tree, run.plan.draft)
    talk = _Conversation(run, inquiry, fence("repository", overview))
    try:
        if await talk.look_up():
            await talk.look_up()
        others = await run.raised_beside("fact_checker")
        aim = [fence("findings", numbered(map(wording_of, others)))] if others else []
        if others:
            aim.append(load_prompt("gate1-fc-others", run.emit))
        if await talk.look_up(*aim):
            await talk.look_up(load_prompt("gate1-fc-leads", run.emit))
    except CallFailed:
        return CriticResult(inquiry.calls[-1])

    def extra_fields(name: str, fact: Fact) -> Fields:
        return {"category": "repository", **_support(fact, inquiry)}

    tasks = ["gate1-fc-findings", "gate1-fc-check"] if others else ["gate1-fc-findings"]
    question = talk.next_question(*(load_prompt(task, run.emit) for task in tasks))
    parser = PointParser("fact_checker", Fact, _MOST_FINDINGS, extra_fields, lists=["findings"])
    own = await ask_critic(run, question, parser)
    inquiry.calls.append(own.result)
    checks = own.reply.checks if isinstance(own.reply, Turn) else []
    return replace(own, checked=_checked(others, checks, inquiry))


def _support(cited: _Support, inquiry: Inquiry) -> Fields:
    """The lines and the empty searches that hold, as a finding's fields."""
    return {"searches": inquiry.absences(cited.empty_searches), **inquiry.support(cited.references)}


def _checked(others: list[Finding], checks: list[Check], inquiry: Inquiry) -> list[Finding]:
    """The other critics' findings that the checks change. That takes support that holds."""
    changed: list[Finding] = []
    for check in checks:
        if check.verdict == "unchecked" or not 1 <= check.finding <= len(others):
            continue
        finding = others[check.finding - 1].but(**_support(check, inquiry))
        if not (finding.references or finding.searches):
            continue
        if check.verdict == "already_handled":
            finding = put_aside(finding.but(check="unchecked"), "already_handled")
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
    return replace(done, result=combined_result(inquiry.calls), repository=read)
