"""The embedded server, and a review's turn at it."""

import asyncio
import atexit
import json
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from blindspot.core.errors import BlindspotError
from blindspot.core.events import ModelProgress
from blindspot.core.messages import Message
from blindspot.core.text import one_line
from blindspot.models.embedded.catalogue import LocalModel
from blindspot.models.embedded.weights import Progress, obtain_weights
from blindspot.models.protocol import Call

_CONTEXT_STEP = 8192
_START_SECONDS = 300
_BETWEEN_CALLS = 1
_SERVE = Path(__file__).with_name("serve.py")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Server:
    process: "subprocess.Popen[str]"
    model: str
    context: int
    base_url: str
    key: str

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


_server: _Server | None = None
_starting = threading.Lock()
_leasing = threading.Lock()
# Whose turn it is at the server, and until when.
_lease: tuple[object, float] = (None, 0)


class Turn:
    """One review's calls, kept together so that the server reads its draft only once.

    The turn is a lease that each call renews, so nothing can hold the server for ever.
    """

    def __init__(self) -> None:
        self._calls = asyncio.Lock()

    @asynccontextmanager
    async def server(self, model: LocalModel, tokens: int, call: Call) -> AsyncIterator[_Server]:
        async with self._calls:
            while not self._take_lease(_START_SECONDS):
                await asyncio.sleep(0.2)
            try:
                server = await _in_thread(lambda progress: _ensure(model, tokens, progress), call)
                while not self._take_lease(call.seconds):  # A long download outlasts its lease.
                    await asyncio.sleep(0.2)
                yield server
            finally:
                self._take_lease(_BETWEEN_CALLS)

    def _take_lease(self, seconds: float) -> bool:
        """Takes or renews the lease. Returns False while another review holds it."""
        global _lease
        with _leasing:
            owner, until = _lease
            if ours := owner is self or until < time.monotonic():
                _lease = self, time.monotonic() + seconds
            return ours


async def _in_thread(work: Callable[[Progress], _Result], call: Call) -> _Result:
    ended = threading.Event()

    def progress(message: str, fraction: float) -> None:
        if ended.is_set():
            raise InterruptedError  # The review was cancelled, so the download stops too.
        call.emit(ModelProgress(message=message, fraction=fraction))

    try:
        return await asyncio.to_thread(work, progress)
    finally:
        ended.set()


def _ensure(model: LocalModel, tokens: int, progress: Progress) -> _Server:
    """Returns a running server for this model with room for `tokens`, starting one if needed."""
    global _server
    context = min(model.context, (tokens // _CONTEXT_STEP + 1) * _CONTEXT_STEP)
    with _starting:
        fits = _server and _server.model == model.name and _server.context >= context
        if not (_server and fits and _server.process.poll() is None):
            stop()
            path = obtain_weights(model, progress)
            progress(Message("Starting {model}", model=model.name), 0)
            _server = _start(model.name, path, context)
            progress(Message("Starting {model}", model=model.name), 1)
        return _server


def _start(name: str, path: Path, context: int) -> _Server:
    key = secrets.token_urlsafe(24)
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", str(_SERVE)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        wanted = {"path": str(path), "context": context, "key": key}
        print(json.dumps(wanted), file=process.stdin, flush=True)
        watchdog = threading.Timer(_START_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        address = process.stdout.readline().strip()
        watchdog.cancel()
        if not address.startswith("http://127.0.0.1:"):
            process.kill()
            process.communicate()
            log.seek(0)
            detail = one_line(log.readline(200).decode("utf-8", "replace")) or Message("no answer")
            raise BlindspotError(
                Message(
                    "The embedded model did not start ({detail}); "
                    "free some memory or, if {path} is damaged, delete it.",
                    detail=detail,
                    path=path,
                )
            )
    return _Server(process, name, context, f"{address}/v1", key)


@atexit.register
def stop() -> None:
    global _server
    if _server:
        _server.stop()
        _server = None
