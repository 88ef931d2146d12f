"""The Fact-checker: what the team's own repository says against the draft, and against the others.

At most five calls: three batches of lookups, its own findings, and a check of the other critics'.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, model_validator

from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, LookupMade, warn
from blindspot.core.messages import Message
from blindspot.core.report import (
    Finding,
    Gap,
    NodeResult,
    Reference,
    RepositoryRead,
    put_aside,
    wording_of,
)
from blindspot.evidence.repository.gaps import by_reason, first_few
from blindspot.evidence.repository.lookups import MOST_LOOKUPS, LookupRunner, Read, Result, Search
from blindspot.evidence.repository.overview import map_of
from blindspot.evidence.repository.tree import Tree
from blindspot.models.protocol import Question, Reply
from blindspot.pipeline.critic import CriticResult, Fields, Point, PointParser, ask_critic
from blindspot.pipeline.fields import AnyCase, Number, OptionalText
from blindspot.pipeline.prompts import fence, load_prompt, numbered
from blindspot.pipeline.run import Run

_ROUNDS = 3
_BUDGET = 80_000
_MOST_FINDINGS = 7
_MOST_REFERENCES = 8
_Verbatim = Annotated[str, BeforeValidator(lambda value: value or "")]


class WantedSearch(BaseModel):
    pattern: _Verbatim
    path: _Verbatim = ""

    @model_validator(mode="before")
    @classmethod
    def _bare_pattern(cls, value: Any) -> Any:
        return {"pattern": value} if isinstance(value, str) else value


class WantedRead(BaseModel):
    path: _Verbatim
    first_line: Number = 0
    last_line: Number = 0


class Lookups(BaseModel):
    searches: list[WantedSearch]
    reads: list[WantedRead]


class Cited(BaseModel):
    path: OptionalText
    line: Number
    quote: OptionalText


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


@dataclass
class Inquiry:
    """What has been looked up so far, and what the calls have cost."""

    run: Run
    runner: LookupRunner
    results: list[Result] = field(default_factory=list)
    calls: list[NodeResult] = field(default_factory=list)
    dropped: set[tuple[str, int, str]] = field(default_factory=set)

    async def batch(self, asked: Lookups, room: int) -> list[str]:
        """Runs a model's batch of lookups, and returns the numbered results to show it."""
        reads = [Read(one.path, one.first_line, one.last_line) for one in asked.reads]
        searches = [Search(one.pattern, one.path) for one in asked.searches]
        searches = searches[: max(MOST_LOOKUPS - len(reads), MOST_LOOKUPS // 2)]
        first = len(self.results) + 1
        reads = reads[: MOST_LOOKUPS - len(searches)]
        results = await asyncio.to_thread(self.runner.answer, searches, reads, room)
        for result in results:
            self.run.emit(LookupMade(node="fact_checker", lookup=result.lookup))
        self.results += results
        shown = [f"({number}) {result.text}" for number, result in enumerate(results, first)]
        if surplus := len(asked.searches) + len(asked.reads) - len(results):
            shown.append(f"{surplus} more were not run: a batch holds {MOST_LOOKUPS} lookups.")
        return shown

    def absences(self, numbers: list[int]) -> list[str]:
        """Those of the numbered lookups that were whole searches, and found nothing."""
        made = [self.results[n - 1].lookup for n in numbers if 1 <= n <= len(self.results)]
        return list(dict.fromkeys(lookup.asked for lookup in made if lookup.proves_absence))

    def support(self, cited: list[Cited]) -> Fields:
        """The references that hold, as a finding's fields."""
        tree, held = self.runner.tree, list[Reference]()
        for one in cited[:_MOST_REFERENCES]:
            if reference := tree.reference(one.path, one.line, one.quote):
                held.append(reference)
            else:
                self.dropped.add((one.path, one.line, one.quote))
        references = list({reference.place: reference for reference in held}.values())
        return {
            "references": references,
            "check": "confirmed" if references else "unchecked",
            "excerpts": {reference.place: tree.excerpt(reference) for reference in references},
            "commit": tree.commit if references else None,
        }


@asynccontextmanager
async def open_inquiry(run: Run) -> AsyncIterator[Inquiry]:
    """Opens the plan's repository, and at the end warns of whatever the lookups did not cover."""
    plan = run.plan
    assert plan.checkout
    with await asyncio.to_thread(Tree, plan.checkout, plan.path, plan.draft.text) as tree:
        inquiry = Inquiry(run, await asyncio.to_thread(LookupRunner, tree))
        try:
            yield inquiry
        finally:
            _warn_of_gaps(run.emit, inquiry.results)


def _warn_of_gaps(emit: Emit, results: list[Result]) -> None:
    missed = by_reason({path: gap for result in results for path, gap in result.gaps.items()})
    for stop in ("timed_out", "cut"):
        if asked := [one.lookup.asked for one in results if stop in one.lookup.not_searched]:
            missed[stop] = list(dict.fromkeys(asked))
    for gap, names in missed.items():
        warn(emit, _gap_warning(gap, first_few(names)))


def _gap_warning(gap: Gap, names: str) -> str:
    match gap:
        case "absent":
            return Message(
                "Tracked files that this checkout lacks were not searched: {names}.", names=names
            )
        case "submodule":
            return Message(
                "Submodules and nested repositories were not searched: {names}.", names=names
            )
        case "lfs":
            return Message(
                "Files that Git LFS has not fetched were not searched: {names}.", names=names
            )
        case "too_large":
            return Message("Files over 2 MB were not searched: {names}.", names=names)
        case "unreadable":
            return Message(
                "Files that cannot be read as text were not searched: {names}.", names=names
            )
        case "timed_out":
            return Message(
                "These searches ran out of time, so they prove nothing: {names}.", names=names
            )
        case "cut":
            return Message(
                "These searches were too broad, so not every file was searched: {names}.",
                names=names,
            )


async def _investigate(inquiry: Inquiry) -> CriticResult:
    run = inquiry.run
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
        async with open_inquiry(run) as inquiry:
            tree = inquiry.runner.tree
            if not tree.files:
                raise BlindspotError(
                    Message(
                        "{checkout} holds no other file that may be read; "
                        "check the folder, .gitignore and .blindspotignore.",
                        checkout=plan.checkout.name,
                    )
                )
            done = await _investigate(inquiry)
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
