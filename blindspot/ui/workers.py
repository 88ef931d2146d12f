"""Work in progress. It belongs to the process: no click, reload or closed tab touches it."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Literal

from blindspot.core import log
from blindspot.core.audit import AuditedDecision
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.messages import Message
from blindspot.core.progress import Progress
from blindspot.service import reviews, stored
from blindspot.service.log_rows import Place
from blindspot.service.reviews import Job
from blindspot.triage.records import now
from blindspot.triage.review import Review, new_id
from blindspot.ui import memory, playback

_MAX_FINISHED = 100
_SECONDS_TO_STOP = 10


@dataclass(kw_only=True)
class BackgroundTask:
    """Work that runs on a thread of its own, such as one question to a model.

    Once it is `done`, it has a `result` or an `error`, or neither if it was cancelled.
    """

    id: str = field(default_factory=new_id)
    progress: Progress = field(default_factory=Progress)
    cancel: threading.Event = field(default_factory=threading.Event)
    done: bool = False
    ended: float = 0
    result: Any = None
    error: str = ""


@dataclass
class Worker(BackgroundTask):
    """A task that carries out a review, or plays a stored one back.

    `came_from` is the id of the review whose page started it.
    """

    job: Job | Review
    came_from: str = ""

    @property
    def review(self) -> Review | None:
        review: Review | None = self.result
        return review

    @property
    def title(self) -> str | None:
        return self.job.plan.draft.title if isinstance(self.job, Job) else self.job.report.title


@dataclass
class LogTask(BackgroundTask):
    """An audit of a log, or a check against one. An audit collects `total` verdicts."""

    subject: str
    began_at: str = field(default_factory=now)
    verdicts: list[AuditedDecision] = field(default_factory=list)
    total: int = 0

    @property
    def elapsed(self) -> float:
        return time.time() - datetime.fromisoformat(self.began_at).timestamp()

    def add_verdict(self, verdict: AuditedDecision, done: int, total: int) -> None:
        self.verdicts.append(verdict)
        self.total = total


LogWork = Literal["audit", "check"]
Work = Callable[[Emit], Coroutine[Any, Any, Any]]

_workers: dict[str, Worker] = {}
# The latest audit and the latest check of each log, which every tab sees.
_log_tasks: dict[tuple[LogWork, Place], LogTask] = {}
_starting = threading.Lock()
# Every thread that is asking a model, with its document's key and the event that cancels it.
_busy: dict[threading.Thread, tuple[str, threading.Event]] = {}


def get(worker_id: str) -> Worker | None:
    return _workers.get(worker_id)


def under_way() -> list[Worker]:
    """Returns the reviews that are running, whichever tab started them."""
    return [one for one in list(_workers.values()) if isinstance(one.job, Job) and not one.done]


def start(job: Job | Review, came_from: str, tab: dict[str, Any]) -> Worker:
    """Starts a worker, and lists it in the memory of the `tab` that asked for it.

    A review that is already under way is joined, so it is not paid for twice.
    """
    worker = _already_running(job) or _start_new(job)
    worker.came_from = came_from
    others = [other for other in tab.get("workers", []) if other != worker.id]
    tab["workers"] = [*others[-4:], worker.id]
    return worker


def _already_running(job: Job | Review) -> Worker | None:
    for worker in list(_workers.values()):
        if not (worker.done or worker.cancel.is_set()) and _is_same_job(worker.job, job):
            return worker
    return None


def _is_same_job(one: Job | Review, other: Job | Review) -> bool:
    """Whether two jobs would ask the same of the models. Playbacks never count as the same."""
    if isinstance(one, Review) or isinstance(other, Review):
        return False
    return (
        one.plan.draft.hash == other.plan.draft.hash
        and one.plan.key == other.plan.key
        and one.plan.settings == other.plan.settings
        and one.place == other.place
    )


def _start_new(job: Job | Review) -> Worker:
    finished = [worker.id for worker in list(_workers.values()) if worker.done]
    for worker_id in finished[:-_MAX_FINISHED]:
        _workers.pop(worker_id, None)
    if isinstance(job, Job):
        worker, work = Worker(job, id=job.id), partial(reviews.review, job)
    else:
        worker, work = Worker(job), partial(playback.play, job)
    _workers[worker.id] = worker
    _start_thread(worker, work, _key_of(job))
    return worker


def ask(question: Work, key: str) -> BackgroundTask:
    """Puts a question to a model about the document with that key, whose deletion stops it."""
    task = BackgroundTask()
    _start_thread(task, question, key)
    return task


def log_task(kind: LogWork, place: Place) -> LogTask | None:
    return _log_tasks.get((kind, place))


def start_on_log(kind: LogWork, place: Place, task: LogTask, work: Work) -> None:
    """Starts the task, unless one of its kind is under way there, which the page then shows."""
    with _starting:
        if (last := log_task(kind, place)) and not last.done:
            return
        _log_tasks[kind, place] = task
        _start_thread(task, work, key="")


def forget(key: str) -> None:
    """Stops the work on a document, and drops it from this process's memory, for every tab.

    Call it just before the document is deleted: it looks the revisions up, and waits for what
    it stops, so that nothing is written after the deletion.
    """
    stopping = {thread: cancel for thread, (own, cancel) in _busy.copy().items() if own == key}
    for cancel in stopping.values():
        cancel.set()
    for thread in stopping:
        thread.join(_SECONDS_TO_STOP)
    ids = {summary.id for summary in stored.revisions(key)}
    for worker in list(_workers.values()):
        if key == (worker.review.report.key if worker.review else _key_of(worker.job)):
            _workers.pop(worker.id, None)
            ids |= {worker.id, worker.job.id, (worker.review or worker).id}
    memory.forget(ids)


def _key_of(job: Job | Review) -> str:
    return job.plan.key if isinstance(job, Job) else job.report.key


def _start_thread(task: BackgroundTask, work: Work, key: str) -> None:
    def run() -> None:
        try:
            asyncio.run(_run(task, work))
        finally:
            del _busy[thread]

    thread = threading.Thread(target=run, daemon=True)
    _busy[thread] = key, task.cancel
    thread.start()


async def _run(task: BackgroundTask, work: Work) -> None:
    """Runs the work until it ends or is cancelled, and puts its outcome in the task."""
    running = asyncio.create_task(work(task.progress.apply))
    while not (running.done() or task.cancel.is_set()):
        await asyncio.wait([running], timeout=0.1)
    running.cancel()
    try:
        task.result = await running
    except asyncio.CancelledError:
        pass
    except BlindspotError as error:
        task.error = str(error)
    except Exception as error:  # A page would otherwise wait for this for ever.
        task.error = report_crash(error)
    task.ended = time.monotonic()
    task.done = True


def report_crash(error: Exception) -> str:
    """Logs an unexpected error, and returns what the page says about it."""
    log.crash(error)
    name = type(error).__name__
    return Message("Blindspot failed unexpectedly ({error}); the log says where.", error=name)
