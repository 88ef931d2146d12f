"""Reviewing a draft: the one way in which every front end does it."""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from blindspot.core import log
from blindspot.core.errors import StaleError
from blindspot.core.events import Channel, Emit, warn
from blindspot.core.paths import path_in_repository
from blindspot.core.report import Report
from blindspot.core.settings import Settings
from blindspot.core.text import encodable
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.evidence.repository.files import Checkout
from blindspot.pipeline import graph
from blindspot.pipeline.plan import Plan, make_plan
from blindspot.pipeline.run import Run
from blindspot.service.decisions import current
from blindspot.service.documents import find_document, free_key, home_of, place_of
from blindspot.service.scope import Scope
from blindspot.store.cache import DiskCache, owner_tag
from blindspot.store.database import open_history
from blindspot.store.erasing import erase_cache_except
from blindspot.store.history import History, HistoryError
from blindspot.triage.carry import carry_over
from blindspot.triage.links import Links, obvious_links
from blindspot.triage.recorded import with_recorded_risks
from blindspot.triage.remarks import Remark, remarks_on
from blindspot.triage.review import Review, new_id
from blindspot.triage.standing import Standing, first_standing

_EDITED = "The draft was edited elsewhere, and revision {number} stands; open that one."


@dataclass(frozen=True)
class Job:
    """A review about to run.

    `newest` is its document's present revision; with none, it starts a document. `perhaps` is
    then a known document that it might belong to after all. `insists` means that it was started
    from a page that showed `newest`, and `separate` that it must start a document.
    """

    plan: Plan
    place: str = ""
    beside: Collection[str] = ()
    newest: Review | None = None
    perhaps: Review | None = None
    named: bool = False
    separate: bool = False
    insists: bool = False
    heard: Sequence[Remark] = ()
    on_disk: str = ""
    scope: Scope | None = None
    id: str = field(default_factory=new_id)
    asked: float = field(default_factory=time.time)


def prepare(
    text: str,
    settings: Settings,
    path: str = "",
    *,
    beside: Collection[str] = (),
    separate: bool = False,
    name: str = "",
    scope: Scope | None = None,
) -> Job:
    """Find the draft's document and settle the plan. Raises for bad input, and stores nothing.

    `beside` are the places of the drafts reviewed with it. `separate` starts a new document.
    `name` is that of a file that was uploaded, and so has no `path`. With a `scope`, only its
    documents are considered.
    """
    draft, place = read_draft(text, name or path), place_of(path)
    wanted = encodable(path_in_repository(path)) if beside and place else draft.default_key
    if scope and not place:
        wanted = encodable(scope.prefix + wanted)
    key, newest, perhaps = settings.key, None, None
    with suppress(HistoryError), open_history() as history:  # Saving will say what is wrong.
        if not key and not separate:
            identity = find_document(history, draft, place, beside, scope)
            key, perhaps = identity.key, history.newest(identity.perhaps or "")
        key = encodable(key) if key else free_key(history, wanted)
        newest = history.newest(key)
    plan = make_plan(draft, settings.model_copy(update={"key": key or wanted}), path)
    on_disk = newest.file_hash if newest and not place else ""
    named = bool(settings.key)
    return Job(plan, place, beside, newest, perhaps, named, separate, on_disk=on_disk, scope=scope)


def prepare_again(seen: Review, settings: Settings, text: str | None = None) -> Job:
    """Another run of the revision that a page shows or, with `text`, an edit of it.

    It reads the repository that that revision's last run read, if any.
    """
    with open_history() as history:
        if seen.revision or seen.recording:
            seen = current(history, seen).but(on_disk=seen.file_hash, repo=seen.repo)
        newest, head = history.newest(seen.report.key), history.head(seen.report.key)
    draft = seen.read(text)
    # An edit whose review failed holds back a retry of the older text, but not a further edit.
    latest = head if text is not None and head and head.revision >= seen.revision else newest
    if latest and latest.report.draft_hash not in (draft.hash, seen.report.draft_hash):
        raise StaleError(_EDITED.format(number=latest.revision))
    seed = seen.report.seed if settings.seed is None else settings.seed
    same = {"key": seen.report.key, "seed": seed, "repo": seen.repo or False}
    settings = settings.model_copy(update=same)
    plan = make_plan(draft, settings, seen.path)
    return Job(plan, seen.path, newest=newest, named=True, insists=True, on_disk=seen.file_hash)


@contextmanager
def running(
    plan: Plan, emit: Emit, remarks: Sequence[Remark] = ()
) -> Iterator[tuple[Run, list[str]]]:
    """A run with the cache, and the warnings that it gives."""
    channel = Channel(emit)
    with DiskCache(channel, owner_tag(plan.key, plan.draft.hash)) as cache:
        yield Run(plan, cache, channel, list(remarks)), channel.warnings


@contextmanager
def erased_if_deleted(review: Review | None) -> Iterator[None]:
    """For work on a stored review: if that is deleted meanwhile, what the work cached goes too."""
    try:
        yield
    finally:
        if review and review.revision:
            with suppress(HistoryError), open_history() as history:
                if history.key_of(review.id) is None:
                    erase_cache_except(history.cache_owners())


async def review_unstored(
    draft: Draft,
    settings: Settings,
    emit: Emit,
    path: str = "",
    previous: Standing | None = None,
    checkout: Checkout | None = None,
) -> Standing:
    """For callers that keep no history, or keep it elsewhere."""
    plan = make_plan(draft, settings, path, checkout)
    remarks = remarks_on(previous.report, trusted=False) if previous else []
    with running(plan, emit, remarks) as (run, warnings):
        report, links = await _review_and_compare(run, previous)
    return _standing(previous, report.but(warnings=warnings), links, plan)


async def review(job: Job, emit: Emit) -> Review:
    """If the history cannot take it, the review comes back unsaved, with a warning."""
    previous = await asyncio.to_thread(_head, job.plan.key) if job.newest else None
    job = replace(job, heard=_to_hear(previous, job.plan))
    with erased_if_deleted(job.newest), running(job.plan, emit, job.heard) as (run, warnings):
        report, links = await _review_and_compare(run, previous)
        report = report.but(warnings=list(warnings))
        try:
            return await asyncio.to_thread(_save, job, report, links)
        except (HistoryError, StaleError) as error:
            log.warning("blindspot_history_failed", error=str(error))
            warn(run.emit, f"This review was not saved. {error}")
            return _revision(
                job, _standing(previous, report.but(warnings=warnings), links, job.plan)
            )


def _to_hear(previous: Review | None, plan: Plan) -> list[Remark]:
    """A mere repeat of a run is told what that run was told, so that it comes from the cache."""
    if previous is None:
        return []
    report = previous.report
    was = (
        report.draft_hash,
        report.seed,
        report.language,
        {n: r.model for n, r in report.nodes.items()},
    )
    now = (
        plan.draft.hash,
        plan.seed,
        plan.language,
        {n: m.profile.name for n, m in plan.models.items()},
    )
    return previous.heard if was == now and not plan.settings.fresh else remarks_on(report)


async def _review_and_compare(run: Run, previous: Standing | None) -> tuple[Report, Links | None]:
    report = await graph.review(run)
    if previous is None or report.status == "skipped":
        return report, None
    links = await graph.compare(run, previous, report)
    return report.but(usage=run.usage), links


def _standing(
    previous: Standing | None, report: Report, links: Links | None, plan: Plan
) -> Standing:
    if report.status == "skipped":
        return first_standing(report, plan.draft)
    if previous is None:
        standing = first_standing(report, plan.draft)
    else:
        links = links or obvious_links(previous, report, plan.draft)
        standing = carry_over(previous, report, links, plan.draft)
    return with_recorded_risks(standing, plan.draft)


def _head(key: str) -> Review | None:
    with suppress(HistoryError), open_history() as history:
        return history.head(key)
    return None


def _revision(job: Job, standing: Standing) -> Review:
    text, checkout = job.plan.draft.text, job.plan.checkout
    places = {
        "name": job.plan.draft.name,
        "path": job.place,
        "repo": encodable(str(checkout.folder)) if checkout else "",
    }
    return Review.model_validate(
        dict(standing)
        | places
        | {
            "id": job.id,
            "draft": text,
            "asked": job.asked,
            "heard": job.heard,
            "on_disk": job.on_disk,
        }
    )


def _save(job: Job, report: Report, links: Links | None) -> Review:
    draft = job.plan.draft
    with open_history() as history:
        key = _key_now(history, job)
        newest = history.newest(key)
        same = newest if newest and newest.read().hash == draft.hash else None
        if job.newest and not history.get(job.newest.id):
            raise StaleError("Its document was deleted while it ran.")
        overtaken = newest and not same and newest.id != (job.newest and job.newest.id)
        if newest and overtaken and (job.insists or newest.asked > job.asked):
            raise StaleError(_EDITED.format(number=newest.revision))
        home = job.place if job.named and job.place else home_of(history, key, job.place)
        if (
            newest
            and not same
            and job.place not in ("", home, newest.path)
            and history.had(key, draft)
        ):
            raise StaleError(_EDITED.format(number=newest.revision))  # From an old copy.
        # The head is read afresh, so a decision made while the model worked is not lost.
        made = _revision(job, _standing(history.head(key), report.but(key=key), links, job.plan))
        if same and report.status == "skipped" and same.report.status != "skipped":
            return made  # A failure takes nothing away from a review of the same text.
        history.index(key, draft, home, job.asked)
        kept = same.model_dump(include={"id", "revision", "created", "pinned"}) if same else {}
        return history.put(made.but(**kept, path=job.place or home))


def _key_now(history: History, job: Job) -> str:
    """A new document's key may have been taken while the model worked."""
    key = job.plan.key
    if job.newest or job.named:
        return key
    found = find_document(history, job.plan.draft, job.place, job.beside, job.scope)
    return (not job.separate and found.key) or free_key(history, key)
