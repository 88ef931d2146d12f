"""Reviews in progress. They belong to the process: no click, reload or closed tab touches them."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal

from blindspot.core import log
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.messages import Message
from blindspot.core.progress import Progress
from blindspot.examples.replay import replay
from blindspot.service import reviews, stored
from blindspot.service.reviews import Job
from blindspot.triage.review import Review, new_id
from blindspot.ui import memory

_MAX_FINISHED = 100
_SECONDS_TO_STOP = 10


@dataclass
class Worker:
    """`job` is a review to carry out, or a stored one to play back."""

    job: Job | Review
    id: str
    progress: Progress = field(default_factory=Progress)
    state: Literal["running", "finished", "cancelled", "refused"] = "running"
    review: Review | None = None
    error: str = ""
    cancel: threading.Event = field(default_factory=threading.Event)
    came_from: str = ""


_workers: dict[str, Worker] = {}
# Every thread that is asking a model, with its document's key and the event that cancels it.
_busy: dict[threading.Thread, tuple[str, threading.Event]] = {}


def get(worker_id: str) -> Worker | None:
    return _workers.get(worker_id)


def start(job: Job | Review) -> Worker:
    """A review that is already under way is joined, so it is not paid for twice."""
    for worker in list(_workers.values()):
        if (
            worker.state == "running"
            and not worker.cancel.is_set()
            and _asks(worker.job) == _asks(job)
        ):
            return worker
    finished = [worker.id for worker in list(_workers.values()) if worker.state != "running"]
    for worker_id in finished[:-_MAX_FINISHED]:
        _workers.pop(worker_id, None)
    worker = Worker(job, job.id if isinstance(job, Job) else new_id())
    _workers[worker.id] = worker
    _in_thread(_work(worker), _key_of(job), worker.cancel)
    return worker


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


def _in_thread(work: Coroutine[Any, Any, None], key: str, cancel: threading.Event) -> None:
    def run() -> None:
        try:
            asyncio.run(work)
        finally:
            del _busy[thread]

    thread = threading.Thread(target=run, daemon=True)
    _busy[thread] = key, cancel
    thread.start()


def _asks(job: Job | Review) -> object:
    if isinstance(job, Review):
        return object()
    return job.plan.draft.hash, job.plan.key, job.plan.settings, job.place


@dataclass
class Errand:
    """One question to a model, asked beside the page."""

    id: str = field(default_factory=new_id)
    progress: Progress = field(default_factory=Progress)
    cancel: threading.Event = field(default_factory=threading.Event)
    done: bool = False
    ended: float = 0
    result: Any = None
    error: str = ""


def send(question: Callable[[Emit], Coroutine[Any, Any, Any]], key: str = "") -> Errand:
    """`key` is that of the document that it is about, whose deletion then stops it."""
    errand = Errand()

    async def work() -> None:
        errand.result, errand.error = await _outcome(question(errand.progress.apply), errand.cancel)
        errand.ended = time.monotonic()
        errand.done = True

    _in_thread(work(), key, errand.cancel)
    return errand


async def _work(worker: Worker) -> None:
    job, emit = worker.job, worker.progress.apply
    work = reviews.review(job, emit) if isinstance(job, Job) else replay(job, emit)
    worker.review, worker.error = await _outcome(work, worker.cancel)
    worker.state = "finished" if worker.review else "refused" if worker.error else "cancelled"


async def _outcome(work: Coroutine[Any, Any, Any], cancel: threading.Event) -> tuple[Any, str]:
    """Its result or its error; neither if it was cancelled."""
    task = asyncio.create_task(work)
    while not (task.done() or cancel.is_set()):
        await asyncio.wait([task], timeout=0.1)
    task.cancel()
    try:
        return await task, ""
    except asyncio.CancelledError:
        return None, ""
    except BlindspotError as error:
        return None, str(error)
    except Exception as error:  # A page would otherwise wait for this for ever.
        log.crash(error)
        return None, Message(
            "Blindspot failed unexpectedly ({error}); the log says where.",
            error=type(error).__name__,
        )
