"""A stored review, played back as the events of a run."""

import asyncio
from collections.abc import Iterator

from blindspot.core.events import Emit, Event, FindingRaised, LookupMade, NodeChanged, RunStarted
from blindspot.core.report import Report, by_id

# The pace of a playback. It says nothing of how long a model took.
_CRITIC_SECONDS, _JUDGE_SECONDS = 8.0, 2.0


def events_of(report: Report) -> Iterator[tuple[float, Event]]:
    """Each event with its second."""
    models = {name: node.model for name, node in report.nodes.items()}
    yield 0, RunStarted(models=models, perspectives=report.perspectives, seed=report.seed)
    for name, node in report.nodes.items():
        start, seconds = (
            (_CRITIC_SECONDS, _JUDGE_SECONDS) if name == "judge" else (0, _CRITIC_SECONDS)
        )
        yield start, NodeChanged(node=name, state="running")
        lookups = report.repository.lookups if report.repository and name == "fact_checker" else []
        for position, lookup in enumerate(lookups):
            yield seconds * position / len(lookups) / 2, LookupMade(node=name, lookup=lookup)
        raised = [f for f in by_id(report).values() if f.sources[:1] == [name]]
        first = seconds / 2 if lookups else 0
        for position, finding in enumerate(raised, 1):
            moment = first + (seconds - first) * position / len(raised)
            yield moment, FindingRaised(node=name, finding=finding)
        yield start + seconds, NodeChanged.ended(name, node)


async def replay(report: Report, emit: Emit) -> None:
    now = 0.0
    for second, event in sorted(events_of(report), key=lambda timed: timed[0]):
        await asyncio.sleep(second - now)
        emit(event)
        now = second
    await asyncio.sleep(1)
