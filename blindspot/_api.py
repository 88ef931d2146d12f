"""The library's entry points.

Every command loads this module, by way of `import blindspot`. So the draft reader and the
pipeline, which are slow to load, are imported only when a review starts.
"""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from blindspot.core import log
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Event, ignore
from blindspot.core.messages import Message
from blindspot.core.report import Report
from blindspot.core.settings import Settings, load_settings
from blindspot.export.state import state_contract


async def areview(
    text: str,
    *,
    settings: Settings | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> Report:
    """Review a draft. Cancelling the task stops the model calls.

    Raises BlindspotError for a draft or a setting that cannot be used. A model that fails does
    not raise: see the report's `status`.
    """
    from blindspot.draft.reader import read_draft
    from blindspot.service.running import review_unstored

    if not isinstance(text, str):
        raise BlindspotError(
            Message(
                "The draft must be text, not {text}; read or decode it first.",
                text=type(text).__name__,
            )
        )
    if not isinstance(settings, Settings | None):
        raise BlindspotError(
            Message(
                "The settings must be blindspot.Settings, not {settings}.",
                settings=type(settings).__name__,
            )
        )
    job = review_unstored(read_draft(text), load_settings(settings), on_event or ignore)
    return (await job).report


def review(
    text: str,
    *,
    settings: Settings | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> Report:
    """`areview` for code that is not async."""
    job = areview(text, settings=settings, on_event=on_event)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook, for one, already runs a loop in this thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, job).result()
    return asyncio.run(job)


def gate(state: Any) -> dict[str, Any]:
    """A graph node: `title`, `context` and `options` in, the state contract out.

    It always passes. A bad draft or a failed model is logged, and gives no findings.
    """
    from blindspot.draft.reader import compose

    def field(name: str) -> Any:
        return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)

    if known := field("blindSpotFindings"):
        return state_contract([]) | {"blindSpotFindings": known}
    options = field("options") or []
    listed = options if isinstance(options, list | tuple) else str(options).split("\n")
    title, context = (str(field(name) or "") for name in ("title", "context"))
    try:
        text = compose(title, context, [str(option).lstrip("-* ") for option in listed])
        return state_contract(review(text, settings=Settings(adjacent=False, repo=False)).findings)
    except BlindspotError as error:
        log.warning("blindspot_skipped", error=str(error))
        return state_contract([])
