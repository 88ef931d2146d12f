"""Reviewing a draft and storing the result: the one way in which every front end does it."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from blindspot.core import log
from blindspot.core.errors import StaleError
from blindspot.core.events import Emit, warn
from blindspot.core.messages import Message
from blindspot.core.paths import path_in_repository
from blindspot.core.settings import Settings
from blindspot.core.text import encodable
from blindspot.draft.reader import read_draft
from blindspot.pipeline.plan import Plan, make_plan
from blindspot.service.decisions import reloaded
from blindspot.service.documents import find_document, free_key, home_of, place_of
from blindspot.service.running import erased_if_deleted, run_and_compare
from blindspot.service.scope import Scope
from blindspot.store.database import open_history
from blindspot.store.history import History, HistoryError
from blindspot.triage.draft_risks import with_recorded_risks
from blindspot.triage.links import compare_in_code
from blindspot.triage.records import Record, RunRecord
from blindspot.triage.remarks import Remark, remarks_on
from blindspot.triage.review import Review, Revision, new_id
from blindspot.triage.takeover import records_for


@dataclass(frozen=True)
class Job:
    """A review that is ready to run: its plan, and the document that it will be stored in."""

    plan: Plan
    place: str = ""  # The real path of the draft's file, if it has one.
    beside: Collection[str] = ()  # The places of the drafts that are reviewed together with it.
    newest: Review | None = None  # Its document's present revision. With none, it starts one.
    candidate: Review | None = None  # A known document that this new one might be after all.
    named: bool = False  # Whether the caller named the document.
    separate: bool = False  # Whether it must start a document.
    from_page: bool = False  # Whether it was started from a page that showed `newest`.
    on_disk: str = ""  # A hash of its file's text, if the job's text did not come from there.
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
    key, newest, candidate = settings.key, None, None
    with suppress(HistoryError), open_history() as history:  # Saving will say what is wrong.
        if not key and not separate:
            identity = find_document(history, draft, place, beside, scope)
            key, candidate = identity.key, history.newest(identity.candidate or "")
        key = encodable(key) if key else free_key(history, wanted)
        newest = history.newest(key)
    plan = make_plan(draft, settings.model_copy(update={"key": key or wanted}), path)
    on_disk = newest.file_hash if newest and not place else ""
    return Job(
        plan,
        place,
        beside=beside,
        newest=newest,
        candidate=candidate,
        named=bool(settings.key),
        separate=separate,
        on_disk=on_disk,
        scope=scope,
    )


def prepare_again(seen: Review, settings: Settings, text: str | None = None) -> Job:
    """Prepare another run of the revision that a page shows or, with `text`, of an edit of it.

    It reads the repository that that revision's last run read, if any.
    """
    with open_history() as history:
        if seen.revision or seen.recording:
            seen = reloaded(history, seen).but(on_disk=seen.file_hash, repo=seen.repo)
        newest, head = history.newest(seen.key), history.newest_reviewed(seen.key)
    draft = seen.read(text)
    # An edit whose review failed holds back a retry of the older text, but not a further edit.
    latest = head if text is not None and head and head.revision >= seen.revision else newest
    if latest and latest.report.draft_hash not in (draft.hash, seen.report.draft_hash):
        raise _edited_elsewhere(latest)
    seed = seen.report.seed if settings.seed is None else settings.seed
    same = {"key": seen.key, "seed": seed, "repo": seen.repo or False}
    plan = make_plan(draft, settings.model_copy(update=same), seen.path)
    return Job(plan, seen.path, newest=newest, named=True, from_page=True, on_disk=seen.file_hash)


def prepare_retry(job: Job, settings: Settings) -> Job:
    """Prepare a job again after it failed or was cancelled, with the settings as they now are.

    It keeps its draft, document, repository and perspectives.
    """
    plan, was = job.plan, job.plan.settings
    same = {"key": plan.key, "seed": plan.seed, "repo": was.repo or False, "fresh": was.fresh}
    plan = make_plan(plan.draft, settings.model_copy(update=same), plan.path)
    return replace(job, plan=plan, id=new_id(), asked=time.time())


async def review(job: Job, emit: Emit) -> Review:
    """Run a job and store it. If that fails, the review comes back unsaved, with a warning."""
    previous = await asyncio.to_thread(_newest_reviewed, job.plan.key) if job.newest else None
    with erased_if_deleted(job.newest):
        run = await run_and_compare(job.plan, emit, previous, _remarks_for(previous, job.plan))
    try:
        return await asyncio.to_thread(_save, job, run, compared=previous is not None)
    except (HistoryError, StaleError) as error:
        log.warning("blindspot_history_failed", error=str(error))
        warning = Message("This review was not saved. {error}", error=error)
        warn(emit, warning)
        run = run.but(report=run.report.but(warnings=[*run.report.warnings, warning]))
        return _unsaved(job, run, records_for(previous) if previous else [])


def _edited_elsewhere(latest: Review) -> StaleError:
    return StaleError(
        Message(
            "The draft was edited elsewhere, and revision {number} stands; open that one.",
            number=latest.revision,
        )
    )


def _newest_reviewed(key: str) -> Review | None:
    with suppress(HistoryError), open_history() as history:
        return history.newest_reviewed(key)
    return None


def _remarks_for(previous: Review | None, plan: Plan) -> list[Remark]:
    """The remarks to tell the models. A mere repeat gets the last run's, so that it is cached."""
    if previous is None:
        return []
    report = previous.report
    models_then = {node: result.model for node, result in report.nodes.items()}
    models_now = {node: model.profile.name for node, model in plan.models.items()}
    then = report.draft_hash, report.seed, report.language, models_then
    now = plan.draft.hash, plan.seed, plan.language, models_now
    return previous.heard if then == now and not plan.settings.fresh else remarks_on(report)


def _revision(job: Job, key: str) -> Revision:
    draft = job.plan.draft
    return Revision(
        id=job.id,
        key=key,
        draft=draft.text,
        name=draft.name,
        path=job.place,
        asked=job.asked,
        on_disk=job.on_disk,
    )


def _unsaved(job: Job, run: RunRecord, earlier: list[Record]) -> Review:
    """The review of a run that is not stored, on top of the `earlier` records."""
    records = [*earlier, *with_recorded_risks(earlier, run, job.plan.draft)]
    return Review.of(_revision(job, job.plan.key), records)


def _save(job: Job, run: RunRecord, compared: bool) -> Review:
    """Store a run. Decisions made while the model worked are in the log, so none is lost."""
    draft = job.plan.draft
    with open_history() as history:
        key = _key_now(history, job)
        newest = history.newest(key)
        home = job.place if job.named and job.place else home_of(history, key, job.place)
        revision = _revision(job, key).but(path=job.place or home)
        if job.newest and history.key_of(job.newest.id) is None:
            raise StaleError(Message("Its document was deleted while it ran."))
        if newest and newest.read().hash == draft.hash:
            if run.report.status == "skipped" and newest.report.status != "skipped":
                return _unsaved(job, run, [])  # It takes nothing from a review of the same text.
            kept = newest.model_dump(include={"id", "revision", "created", "pinned"})
            revision = revision.but(**kept)
        elif newest and _is_out_of_date(history, job, newest, home):
            raise _edited_elsewhere(newest)
        needs_links = not compared and run.report.status != "skipped"
        if needs_links and (head := history.newest_reviewed(key)):
            run = run.but(links=compare_in_code(head, run.report, draft).links)
        history.index(key, draft, home, job.asked)
        earlier = history.records(key)
        records = with_recorded_risks(earlier, run, draft)
        if revision.revision and _repeats_the_last(run, earlier):  # It need not be kept twice.
            return Review.of(history.save(revision), [*earlier, *records])
        return history.save(revision, records)


def _repeats_the_last(run: RunRecord, earlier: list[Record]) -> bool:
    """Whether a run came wholly from the cache, and says just what the last one did."""
    last = [record for record in earlier if isinstance(record, RunRecord)][-1]
    is_cached = all(node.state in ("cached", "skipped") for node in run.report.nodes.values())
    spent = {"nodes": last.report.nodes, "usage": last.report.usage}
    is_same = run.but(report=run.report.but(**spent), links=last.links) == last
    return is_cached and is_same and not (last.links.failed or run.links.weakened)


def _is_out_of_date(history: History, job: Job, newest: Review, home: str) -> bool:
    """Whether the job's text is older than the document's: a slow run's, or an old copy's."""
    was_overtaken = newest.id != (job.newest and job.newest.id)
    if was_overtaken and (job.from_page or newest.asked > job.asked):
        return True
    is_copy = job.place not in ("", home, newest.path)
    return is_copy and newest.key in history.keys_with_text(job.plan.draft.hash)


def _key_now(history: History, job: Job) -> str:
    """The job's document. A new one's key may have been taken while the model worked."""
    key = job.plan.key
    if job.newest or job.named:
        return key
    found = find_document(history, job.plan.draft, job.place, job.beside, job.scope)
    if found.key and not job.separate:
        return found.key
    return free_key(history, key)
