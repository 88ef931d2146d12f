"""Asking the models, with the cache: the part of a review that stores nothing in the history."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from blindspot.core.events import Channel, Emit
from blindspot.core.settings import Settings
from blindspot.core.text import encodable
from blindspot.draft.model import Draft
from blindspot.evidence.repository.files import Checkout
from blindspot.pipeline import graph
from blindspot.pipeline.plan import Plan, make_plan
from blindspot.pipeline.run import Run
from blindspot.service.support import weakened_support
from blindspot.store.cache import DiskCache, owner_tag
from blindspot.store.database import open_history
from blindspot.store.erasing import erase_cache_except
from blindspot.store.history import HistoryError
from blindspot.triage.draft_risks import with_recorded_risks
from blindspot.triage.outline import Outline
from blindspot.triage.records import Links, Record, RunRecord
from blindspot.triage.remarks import Remark, remarks_on
from blindspot.triage.review import Revision
from blindspot.triage.state import DocumentState, placed_in, state_of
from blindspot.triage.takeover import records_for


@contextmanager
def running(
    plan: Plan, emit: Emit, remarks: Sequence[Remark] = ()
) -> Iterator[tuple[Run, list[str]]]:
    """A run with the cache, and the list in which its warnings collect."""
    channel = Channel(emit)
    with DiskCache(channel, owner_tag(plan.key, plan.draft.hash)) as cache:
        yield Run(plan, cache, channel, list(remarks)), channel.warnings


@contextmanager
def erased_if_deleted(revision: Revision | None) -> Iterator[None]:
    """Erases what the work inside has cached, if this revision is deleted in the meantime."""
    try:
        yield
    finally:
        if revision and revision.revision:
            with suppress(HistoryError), open_history() as history:
                if history.key_of(revision.id) is None:
                    erase_cache_except(history.cache_owners())


async def run_and_compare(
    plan: Plan, emit: Emit, previous: DocumentState | None, remarks: Sequence[Remark]
) -> RunRecord:
    """Review the plan's draft, and link its findings to the `previous` ones."""
    with running(plan, emit, remarks) as (run, warnings):
        report, links = await graph.review(run), Links()
        if previous and report.status != "skipped":
            links = await graph.compare(run, previous, report)
            if plan.checkout and report.repository:
                links.weakened = await asyncio.to_thread(
                    weakened_support, previous.report, plan.checkout, plan.path
                )
    return RunRecord(
        report=report.but(usage=run.usage, warnings=warnings),
        outline=Outline.of(plan.draft),
        links=links,
        repo=encodable(str(plan.checkout.folder)) if plan.checkout else "",
        heard=list(remarks),
    )


async def review_unstored(
    draft: Draft,
    settings: Settings,
    emit: Emit,
    path: str = "",
    previous: DocumentState | None = None,
    checkout: Checkout | None = None,
) -> DocumentState:
    """Review a draft for a caller that keeps no history, or keeps it elsewhere."""
    plan = make_plan(draft, settings, path, checkout)
    remarks = remarks_on(previous.report, trusted=False) if previous else []
    run = await run_and_compare(plan, emit, previous, remarks)
    if run.report.status == "skipped":
        return DocumentState(report=run.report, outline=run.outline)
    earlier: list[Record] = records_for(previous) if previous else []
    return placed_in(state_of([*earlier, *with_recorded_risks(earlier, run, draft)]), draft)
