"""One run of a program in a folder of its own, which leaves no process behind.

Its streams are nameless files, and it is polled. So it works on every kind of event loop, and a
child that keeps a stream open holds nothing up.
"""

import asyncio
import atexit
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO

import psutil

from blindspot.models.command.line import Command
from blindspot.models.command.transcripts import remove_transcripts

OUTPUT_LIMIT = 8 * 2**20
_POLL_SECONDS = 0.02
_POLLS_PER_CENSUS = 25


@dataclass(frozen=True)
class Ending:
    """`status` is None if the program was stopped: for printing too much, or else for time."""

    status: int | None
    output: str
    errors: str
    flooded: bool


class _Family:
    """A process and its descendants, remembered so that orphans are still found."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._descendants: set[psutil.Process] = set()

    def census(self) -> None:
        if self._process.poll() is None:
            with suppress(psutil.Error):
                self._descendants |= {*psutil.Process(self._process.pid).children(recursive=True)}

    def kill(self) -> None:
        self.census()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        for descendant in self._descendants:
            with suppress(psutil.Error):
                descendant.kill()
        self._process.wait()


# What undoes each run that is under way.
_living: set[ExitStack] = set()


async def run(words: list[str], text: str, command: Command, seconds: float) -> Ending:
    """Raises OSError if the program cannot start."""
    now = asyncio.get_running_loop().time
    deadline = now() + seconds
    with (
        _undone_at_exit() as undo,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        client = command.client
        if client.transcripts:
            undo.callback(remove_transcripts, client.transcripts, client.home_variable)
        folder = undo.enter_context(_folder(command.files))
        environment = command.environment | {"PWD": str(folder)}
        if client.transcripts:  # Its report of an error, in the temporary folder, holds the prompt.
            environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder.parent))
        given.write(text.encode("utf-8", "replace"))
        given.seek(0)
        process = subprocess.Popen(
            words,
            stdin=given,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        family = _Family(process)
        undo.callback(family.kill)
        for poll in count(1):
            status = process.poll()
            flooded = max(_size(output), _size(errors)) > OUTPUT_LIMIT
            if status is not None or flooded or now() >= deadline:
                break
            if poll % _POLLS_PER_CENSUS == 0:
                family.census()
            await asyncio.sleep(_POLL_SECONDS)
        undo.close()
        return Ending(status, _read(output), _read(errors), flooded)


@contextmanager
def _undone_at_exit() -> Iterator[ExitStack]:
    _living.add(undo := ExitStack())
    try:
        with undo:
            yield undo
    finally:
        _living.discard(undo)


@contextmanager
def _folder(files: dict[str, str]) -> Iterator[Path]:
    """Inside a private one, so that a preset's files can lie beside it."""
    with tempfile.TemporaryDirectory(prefix="blindspot-", ignore_cleanup_errors=True) as outer:
        folder = Path(outer, "blindspot-review")
        folder.mkdir()
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        yield folder


def _size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size


def _read(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(OUTPUT_LIMIT).decode("utf-8-sig", "replace").replace("\r\n", "\n")


@atexit.register
def _undo_all() -> None:
    """The dashboard's reviews run in daemon threads, which end without unwinding."""
    for undo in list(_living):
        undo.close()
