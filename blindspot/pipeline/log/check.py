"""Does a change go against a standing decision?

For each part of the change, one call picks the decisions at risk, which are usually none. A
second rules on those, or asks for one batch of lookups, after which a third rules.
"""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from blindspot.core.check import Breach, CheckReport, LogStatus, NotChecked, left_out
from blindspot.core.errors import BlindspotError
from blindspot.core.events import warn
from blindspot.core.messages import Message, translated
from blindspot.core.report import NodeResult
from blindspot.evidence.decision_log import Decision, DecisionLog
from blindspot.evidence.repository.change import Change, FileChange, shown_path
from blindspot.evidence.repository.files import Checkout
from blindspot.models.protocol import Reply
from blindspot.pipeline.fields import Number, OptionalText
from blindspot.pipeline.inquiry import Inquiry, Lookups, WantedRead, WantedSearch, open_inquiry
from blindspot.pipeline.log.breaches import Claim, name_among, verified
from blindspot.pipeline.log.material import LINE_CHARS, diff_text, entries, in_parts
from blindspot.pipeline.prompts import fence, load_prompt, with_notes
from blindspot.pipeline.run import CallFailed, ModelRun, combined_result

OpenHead = Callable[[], AbstractContextManager[Checkout]]

# The room in one call, in tokens. A model that refuses as much is tried with a quarter.
_LOG_ROOM = 60_000
_CHANGE_ROOM = 30_000
_SHRINK = 4
_LOOKUP_CHARS = 30_000
_MOST_PARTS = 20
_CALLS_FOR_A_PART = 3


class AtRisk(BaseModel):
    why: OptionalText = ""
    decision: Number


class Picks(BaseModel):
    at_risk: list[AtRisk]


class Ruling(BaseModel):
    breaches: list[Claim]


class RulingOrLookups(Ruling):
    searches: list[WantedSearch] = []
    reads: list[WantedRead] = []


@dataclass
class _Check:
    """One check under way. `amendments` are the change's edits to the log itself."""

    run: ModelRun
    standing: dict[int, Decision]
    change: Change
    amendments: list[FileChange]
    open_head: OpenHead
    closing: AsyncExitStack
    found: list[Breach] = field(default_factory=list)
    discarded: int = 0
    answered: list[FileChange] = field(default_factory=list)
    failed: list[FileChange] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    calls: list[NodeResult] = field(default_factory=list)
    inquiry: Inquiry | None = None
    _looking: asyncio.Lock = field(default_factory=asyncio.Lock)
    _entries: dict[int, str] = field(default_factory=dict)

    async def part(self, files: list[FileChange], shrink: int = 1) -> None:
        try:
            if picked := await self._pick(files, shrink):
                self._keep(await self._rule(picked, files, shrink), picked, files)
            self.answered += files
        except CallFailed as failure:
            if failure.too_long and shrink == 1:
                smaller = in_parts(files, _CHANGE_ROOM // _SHRINK)
                await asyncio.gather(*(self.part(one, _SHRINK) for one in smaller))
            else:
                self.failed += files
                self.errors.append(failure.error)

    async def _pick(self, files: list[FileChange], shrink: int) -> dict[int, Decision]:
        if shrink not in self._entries:
            self._entries[shrink] = entries(self.standing, _LOG_ROOM // shrink)
        material = [fence("decisions", self._entries[shrink]), fence("change", diff_text(files))]
        reply = await self._ask(material, ["check-pick"], Picks)
        numbers = {one.decision for one in reply.at_risk}
        if numbers and not numbers & self.standing.keys():
            raise CallFailed(Message("The model named only decisions that it was not given."))
        return {number: one for number, one in self.standing.items() if number in numbers}

    async def _rule(
        self, picked: dict[int, Decision], files: list[FileChange], shrink: int
    ) -> list[Claim]:
        material = [
            fence("decisions", entries(picked, _LOG_ROOM // shrink)),
            fence("change", diff_text(files)),
        ]
        if self.amendments:
            # If they do not all fit, edits to the decisions at risk go first.
            paths = {decision.path for decision in picked.values()}
            ordered = sorted(self.amendments, key=lambda one: one.file.old not in paths)
            fitting = in_parts(ordered, _CHANGE_ROOM // shrink)[0]
            material.append(fence("amendments", diff_text(fitting)))
        first = await self._ask(material, ["check-rule", "check-lookups"], RulingOrLookups)
        if not (first.searches or first.reads):
            return first.breaches
        asked = Lookups(searches=first.searches, reads=first.reads)
        material.append(fence("repository", await self._look_up(asked, _LOOKUP_CHARS // shrink)))
        return (await self._ask(material, ["check-rule"], Ruling)).breaches

    async def _look_up(self, asked: Lookups, room: int) -> str:
        async with self._looking:
            try:
                if not self.inquiry:
                    head = await asyncio.to_thread(self.closing.enter_context, self.open_head())
                    self.run.plan = replace(self.run.plan, checkout=self.change.guarding(head))
                    self.inquiry = await self.closing.enter_async_context(open_inquiry(self.run))
                # Each batch counts from 1, so that a part's question does not depend on the others.
                own = replace(self.inquiry, results=[])
                shown = await own.batch(asked, room)
            except (BlindspotError, OSError) as error:
                problem = Message("The lookups could not be made. {error}", error=error)
                raise CallFailed(problem) from None
            self.inquiry.results += own.results
            return "\n\n".join(shown)

    async def _ask(self, material: list[str], prompts: list[str], reply: type[Reply]) -> Reply:
        run = self.run
        parts = [
            with_notes(run.plan.settings.notes),
            *material,
            *(load_prompt(name, run.emit) for name in prompts),
        ]
        question = run.question_from(parts, reply, 0.2, "check-system")
        outcome = await run.ask("fact_checker", question)
        self.calls.append(outcome.result)
        return outcome.required()

    def _keep(
        self, claims: list[Claim], picked: dict[int, Decision], files: list[FileChange]
    ) -> None:
        amending = [name for one in self.amendments for name in one.file.names]
        for claim in claims:
            decision = picked.get(claim.decision)
            if not (breach := decision and verified(claim, decision, files)):
                self.discarded += 1
            elif by := name_among(claim.amended_by, amending):
                self.found.append(breach.but(amended_by=by, suggested_action=""))
            else:
                ways_out = Message(
                    "Keep to the decision: {how} Or amend {decision} in this change.",
                    how=claim.keep_to_it,
                    decision=breach.decision,
                )
                action = translated(ways_out, self.run.plan.language)
                self.found.append(breach.but(suggested_action=action))


async def check_change(
    run: ModelRun, log: DecisionLog, change: Change, open_head: OpenHead
) -> CheckReport:
    """Checks a change. No call is made unless a decision stands and a line of text changes."""
    amendments = [one for one in change.files if _is_in(log, one)]
    parts = _parts(log, change)
    async with AsyncExitStack() as closing:
        standing = dict(enumerate(log.standing, 1))
        check = _Check(run, standing, change, amendments, open_head, closing)
        await asyncio.gather(*map(check.part, parts[:_MOST_PARTS]))
    if check.calls:
        run.finish("fact_checker", combined_result(check.calls))
    if check.discarded:
        warn(
            run.emit,
            Message(
                "Breaches discarded because their quotes are not in the decision or the change: "
                "{count}.",
                count=check.discarded,
            ),
        )
    missed = [
        *(left_out(path, reason) for path, reason in log.unread.items()),
        *change.not_checked,
        *_each([one for one in amendments if not one.summary], "decision"),
        *_each(check.failed, "failed"),
        *_each([one for part in parts[_MOST_PARTS:] for one in part], "over_limit"),
        *_each(list(filter(_has_long_lines, check.answered)), "long_lines"),
    ]
    gaps = {one.path for one in missed if one.is_gap}
    status: LogStatus = "partial" if gaps or check.errors else "complete"
    if (check.errors and not check.answered) or (log.unread and not log.decisions):
        status = "skipped"
    in_order = sorted(check.found, key=lambda one: (one.change.path, one.change.line, one.decision))
    found = {(breach.id, breach.amended_by): breach for breach in in_order}.values()
    return CheckReport(
        status=status,
        decisions=len(log.standing),
        breaches=[breach for breach in found if not breach.amended_by],
        amended=[breach for breach in found if breach.amended_by],
        not_checked=sorted(set(missed), key=lambda one: (one.path, one.reason)),
        files=len({shown_path(one.file.path) for one in check.answered if not one.summary} - gaps),
        discarded=check.discarded,
        language=run.plan.language,
        model=run.plan.models["fact_checker"].profile.name,
        calls=len(check.calls),
        lookups=[result.lookup for result in check.inquiry.results] if check.inquiry else [],
        errors=list(dict.fromkeys(check.errors)),
    )


def most_calls(log: DecisionLog, change: Change) -> int:
    """How many calls a check makes at most, if the model takes each part of the change whole."""
    return _CALLS_FOR_A_PART * min(len(_parts(log, change)), _MOST_PARTS)


def _parts(log: DecisionLog, change: Change) -> list[list[FileChange]]:
    """The change outside the log, in the parts that are worth a call."""
    files = [one for one in change.files if not _is_in(log, one)]
    parts = in_parts(files, _CHANGE_ROOM) if log.standing else []
    return [part for part in parts if any(one.hunks for one in part)]


def _is_in(log: DecisionLog, one: FileChange) -> bool:
    return all(map(log.place.holds, one.file.names))


def _each(files: list[FileChange], reason: str) -> list[NotChecked]:
    return [left_out(shown_path(one.file.path), reason) for one in files if not one.summary]


def _has_long_lines(one: FileChange) -> bool:
    changed = (line for hunk in one.hunks for line in hunk if line.sign != " ")
    return any(len(line.text.rstrip()) > LINE_CHARS for line in changed)
