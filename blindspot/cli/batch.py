"""Reviewing many drafts, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from blindspot.cli.progress import Display
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, Event, NodeChanged
from blindspot.core.report import Report, Usage
from blindspot.models.protocol import NoModel, TooLong
from blindspot.triage.state import DocumentState

_AT_ONCE = 4
# Drafts go one at a time until the model has answered, or for this long, so that a wrong key is
# found out with one draft's calls.
_HEAD_START = 5.0
# If so many are skipped before any is reviewed, the fault is lasting, whatever it is.
_FIRST_FAILURES = 5


@dataclass
class Batch:
    """The results of reviewing many drafts.

    `outcomes` holds each draft's report or, where it has none, the reason.

    A `fault` that every draft would meet stops the run, which then ends with `exit_code`.
    """

    outcomes: dict[str, DocumentState | str] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    fault: str = ""
    exit_code: int = 0

    def add(self, name: str, outcome: DocumentState | BlindspotError) -> str:
        """Records a draft's outcome, and returns it in words for the progress line."""
        if isinstance(outcome, DocumentState):
            self.outcomes[name], report = outcome, outcome.report
            self.usage += report.usage or Usage()
            self._stop(self._lasting_fault(report), 3)
            return f"{report.status}, {len(report.findings)} findings"
        self.outcomes[name] = str(outcome)
        if isinstance(outcome, TooLong):
            self.usage += Usage(tokens=outcome.tokens)
        elif isinstance(outcome, NoModel):
            self._stop(str(outcome), 2)
        return str(outcome)

    def _stop(self, fault: str, exit_code: int) -> None:
        if fault and not self.fault:
            self.fault, self.exit_code = fault, exit_code

    def _lasting_fault(self, report: Report) -> str:
        so_far = [
            one.report.status for one in self.outcomes.values() if isinstance(one, DocumentState)
        ]
        hopeless = so_far == ["skipped"] * _FIRST_FAILURES
        faults = (node.error for node in report.nodes.values() if node.lasting or hopeless)
        return next(filter(None, faults), "")


async def for_each(
    names: list[str],
    review: Callable[[str, Emit], Awaitable[DocumentState]],
    progress: Display,
    settled: Collection[str] = (),
) -> Batch:
    """Reviews the drafts, a few at a time. One draft's own fault never stops the rest.

    `settled` drafts need no model, so they go on even after the run has stopped.
    """
    batch, waiting, model_answered = Batch(), iter(names), asyncio.Event()

    def listen(event: Event) -> None:
        if isinstance(event, NodeChanged) and event.state == "done" and event.seconds:
            model_answered.set()
        progress.show_brief(event)

    async def work() -> None:
        for name in waiting:
            if batch.fault and name not in settled:
                continue
            try:
                result = batch.add(name, await review(name, listen))
            except BlindspotError as error:
                result = batch.add(name, error)
            progress.say(f"[{len(batch.outcomes)}/{len(names)}] {name}: {result}")
            progress.bar("drafts", "Reviewing drafts", len(batch.outcomes) / len(names))
        model_answered.set()

    async def work_after_head_start() -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(model_answered.wait(), _HEAD_START)
        await work()

    progress.bar("drafts", "Reviewing drafts", 0)
    await asyncio.gather(work(), *(work_after_head_start() for _ in range(_AT_ONCE - 1)))
    if untried := len(names) - len(batch.outcomes):
        progress.say(f"Stopped, with {untried} of {len(names)} drafts not tried. {batch.fault}")
    elif batch.exit_code == 3:  # Nothing was stopped, so the reports themselves decide.
        batch.exit_code = 0
    progress.say_usage(batch.usage)
    reason = f"Not tried, since the run had stopped. {batch.fault}"
    batch.outcomes = {name: batch.outcomes.get(name, reason) for name in names}
    return batch
