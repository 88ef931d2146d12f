"""Running a program once, in a folder of its own, so that it leaves no process behind.

Its streams are temporary files, and it is polled. So it works on every kind of event loop, and a
child that keeps a stream open holds nothing up.
"""

import asyncio
import atexit
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import IO

import psutil

from blindspot.models.command.line import Command
from blindspot.models.command.transcripts import remove_transcripts

OUTPUT_LIMIT = 8 * 2**20
_POLL_SECONDS = 0.02
_POLLS_PER_SCAN = 25
_pending_cleanups: set[ExitStack] = set()


class CommandRun:
    """One run. `output` and `errors` hold what it printed, even if it was cancelled."""

    def __init__(self, program: Path, command: Command) -> None:
        self._program, self._command = program, command
        self._descendants: set[psutil.Process] = set()
        self.output = self.errors = ""

    async def run(self, prompt: str) -> int | None:
        """Returns the exit status, or None if it printed too much and was stopped.

        Raises OSError if the program cannot start.
        """
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            given.write(prompt.encode("utf-8", "replace"))
            given.seek(0)
            _pending_cleanups.add(cleanup := ExitStack())
            try:
                process = self._start(cleanup, given, output, errors)
                for poll in count(1):
                    status = process.poll()
                    if max(os.fstat(f.fileno()).st_size for f in (output, errors)) > OUTPUT_LIMIT:
                        break
                    if status is not None:
                        return status
                    if poll % _POLLS_PER_SCAN == 0:
                        self._note_descendants(process)
                    await asyncio.sleep(_POLL_SECONDS)
                return None
            finally:
                cleanup.close()
                _pending_cleanups.discard(cleanup)
                self.output, self.errors = _read(output), _read(errors)

    def _start(
        self, cleanup: ExitStack, given: IO[bytes], output: IO[bytes], errors: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        command, client = self._command, self._command.client
        if client.transcripts:
            cleanup.callback(remove_transcripts, client.transcripts, client.home_variable)
        # The working folder lies inside a private one, so that a preset's files can lie beside it.
        private = tempfile.TemporaryDirectory(prefix="blindspot-", ignore_cleanup_errors=True)
        folder = Path(cleanup.enter_context(private), "blindspot-review")
        folder.mkdir()
        for name, text in command.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        environment = command.environment | {"PWD": str(folder)}
        if client.transcripts:  # Its report of an error, in the temporary folder, holds the prompt.
            environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), private.name)
        process = subprocess.Popen(
            [str(self._program), *command.arguments],
            stdin=given,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        cleanup.callback(self._kill, process)
        if sys.platform != "win32":
            cleanup.enter_context(_start_watchdog(process.pid))
        cleanup.callback(self._note_descendants, process)  # Cleanups run last to first.
        return process

    def _note_descendants(self, process: "subprocess.Popen[bytes]") -> None:
        """Remembers the program's descendants, which cannot be found once their parent is gone."""
        if process.poll() is None:
            with suppress(psutil.Error):
                self._descendants.update(psutil.Process(process.pid).children(recursive=True))

    def _kill(self, process: "subprocess.Popen[bytes]") -> None:
        process.kill()
        for descendant in self._descendants:
            with suppress(psutil.Error):
                descendant.kill()
        process.wait()


def _start_watchdog(group: int) -> "subprocess.Popen[bytes]":
    """Starts a shell that kills a process group when its input closes.

    We close it when the run ends, and the system closes it if Blindspot is killed.
    """
    script = f"read -r line; kill -s KILL -- -{group} 2>/dev/null"
    return subprocess.Popen(script, shell=True, stdin=subprocess.PIPE, start_new_session=True)


def _read(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(OUTPUT_LIMIT).decode("utf-8-sig", "replace").replace("\r\n", "\n")


@atexit.register
def _clean_up_all() -> None:
    """Ends the runs of daemon threads, such as the dashboard's, which exit without unwinding."""
    for cleanup in list(_pending_cleanups):
        cleanup.close()
