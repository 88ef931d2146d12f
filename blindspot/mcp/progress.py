"""Running a model's work for one request: its events become progress, and cancelling stops it."""

import asyncio
from collections.abc import Callable, Coroutine
from itertools import count
from typing import Any, TypeVar

import anyio
from mcp.server.mcpserver import Context

from blindspot.core.events import (
    SILENT,
    Emit,
    Event,
    ModelProgress,
    NodeChanged,
    Notice,
    RunStarted,
)
from blindspot.core.words import Words

_Result = TypeVar("_Result")
# Some clients give up on a request that has been silent for long.
_HEARTBEAT_SECONDS = 5


async def with_progress(
    context: Context[Any, Any], work: Callable[[Emit], Coroutine[Any, Any, _Result]]
) -> _Result:
    """Runs `work`, and reports its events to the client as progress, with a heartbeat."""
    loop, events = asyncio.get_running_loop(), asyncio.Queue[Event | None]()

    def emit(event: Event | None) -> None:  # Also called from threads.
        loop.call_soon_threadsafe(events.put_nowait, event)

    # In a task of its own, it is cancelled once. The SDK would also cancel each await with which
    # it cleans up, such as the one that ends a command's processes.
    task = asyncio.create_task(work(emit))
    task.add_done_callback(lambda _: emit(None))
    try:
        said, steps = "Asking the model", count(1)
        while True:
            await context.report_progress(next(steps), None, said)
            with anyio.move_on_after(_HEARTBEAT_SECONDS):
                before = said
                while said == before:
                    if (event := await events.get()) is None:
                        return task.result()
                    said = _message(event) or said
    finally:
        task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(task, return_exceptions=True)


def _message(event: Event) -> str:
    """The progress text for an event, if any. A finding is not shown before it is judged."""
    if isinstance(event, RunStarted) and event.expected_seconds:
        return f"Reviewing, for about {event.expected_seconds} seconds"
    if isinstance(event, NodeChanged):
        state = f"{Words('en').label(event.node)}: {event.state}"
        return f"{state}. {SILENT}" if event.message.endswith(SILENT) else state
    if isinstance(event, ModelProgress):
        return f"{event.message} ({event.fraction:.0%})"
    return event.message if isinstance(event, Notice) else ""
