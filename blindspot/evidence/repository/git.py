"""Running git so that nothing in the repository can make it run anything else.

Only a few read-only commands meet the repository's own configuration, with every setting that could
start a program overridden. All else runs in a scratch repository of ours, which has none.
"""

import functools
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import one_line, shorten

MOST_OUTPUT = 200_000_000
# The mode of a submodule's entry in git's index.
SUBMODULE = "160000"
_LOCALE = "C.UTF-8"
_INERT = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "--no-pager")
# Older versions ignore GIT_CONFIG_GLOBAL, and would read the user's settings.
_LEAST_VERSION = (2, 32)
_SHA256 = b"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"


class GitError(BlindspotError):
    """Git failed, took too long or printed too much."""


def run_git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    seconds: float = 120,
    most: int = MOST_OUTPUT,
    **variables: str,
) -> bytes:
    """Runs git in `folder`, within limits on time and output, and returns what it printed.

    Exit code 1, which is how grep says "no match", is not a failure.
    """
    own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # With no protocol allowed, a partial clone cannot fetch through a program that it names.
    own |= {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": _LOCALE, **variables}
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile() as source:
        source.write(given)
        source.seek(0)
        command = [_program(), *_INERT, *arguments]
        pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen(command, cwd=folder, env=own, **pipes) as process:  # type: ignore[call-overload]
            watchdog = threading.Timer(seconds, process.kill)
            watchdog.daemon = True
            watchdog.start()
            output: bytes = process.stdout.read(most + 1)
            late = watchdog.finished.is_set() or not watchdog.is_alive()
            if len(output) > most:
                process.kill()
        watchdog.cancel()
        errors.seek(0)
        said = shorten(one_line(errors.read(2000).decode("utf-8", "replace")), 200)
    if len(output) > most:
        raise GitError(Message("it gave too much"))
    if late:
        raise GitError(Message("it took more than {seconds} s", seconds=f"{seconds:g}"))
    if process.returncode not in (0, 1):
        raise GitError(
            said.removeprefix("fatal: ")
            or Message("git ended with {status}", status=process.returncode)
        )
    return output


def _program() -> str:
    """Returns git's full path, once its version is checked.

    Windows, and `shutil.which` there, would try the current folder first.
    """
    name = "git.exe" if sys.platform == "win32" else "git"
    for file in (Path(folder, name) for folder in os.get_exec_path()):
        if file.is_absolute() and os.access(file, os.X_OK) and file.is_file():
            _check_version(str(file))
            return str(file)
    raise BlindspotError(
        Message(
            "Reading a repository needs git; install it, or leave out {option}.",
            option=option_names.REPO,
        )
    )


@functools.cache
def _check_version(program: str) -> None:
    said = subprocess.run([program, "version"], capture_output=True, stdin=subprocess.DEVNULL)
    found = re.search(rb"(\d+)\.(\d+)", said.stdout)
    if not found or (int(found[1]), int(found[2])) < _LEAST_VERSION:
        least = ".".join(map(str, _LEAST_VERSION))
        raise BlindspotError(
            Message(
                "Reading a repository needs git {version} or later, which {program} is not; "
                "update git, or leave out {option}.",
                version=least,
                program=program,
                option=option_names.REPO,
            )
        )


def split(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def in_work_tree(root: Path, folder: Path, *arguments: str, index: Path | None = None) -> bytes:
    """Runs git on the user's own repository, whose top is `root`.

    The work tree is named, so that the configuration cannot point it elsewhere.
    """
    places = f"--git-dir={root / '.git'}", f"--work-tree={root}"
    if index:
        return run_git(folder, *places, *arguments, GIT_INDEX_FILE=str(index))
    return run_git(folder, *places, *arguments)


@dataclass(frozen=True)
class Scratch:
    """An empty repository at `home`, whose work tree is `folder`."""

    home: Path
    folder: Path

    def __post_init__(self) -> None:
        for name in ("objects", "refs"):
            (self.home / name).mkdir(parents=True, exist_ok=True)
        (self.home / "HEAD").write_bytes(b"ref: refs/heads/main\n")

    def git(
        self,
        *arguments: str,
        given: bytes = b"",
        seconds: float = 120,
        most: int = MOST_OUTPUT,
    ) -> bytes:
        places = {"GIT_DIR": str(self.home), "GIT_WORK_TREE": str(self.folder)}
        plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        variables = {**places, **plain, "GIT_LITERAL_PATHSPECS": "1"}
        return run_git(
            self.folder, *arguments, given=given, seconds=seconds, most=most, **variables
        )


def borrowing(store: Path, home: Path, folder: Path, commit: str) -> Scratch:
    """A scratch repository with the objects of the git folder `store`, which holds `commit`."""
    scratch = Scratch(home, folder)
    found = run_git(store.parent, f"--git-dir={store}", "rev-parse", "--git-path", "objects")
    (home / "objects/info").mkdir()
    (home / "objects/info/alternates").write_bytes(found)
    if len(commit) == 64:
        (home / "config").write_bytes(_SHA256)
    return scratch


def unpack_commit(clone: Path, commit: str, target: Path, whole: bool) -> bool:
    """Write a commit's files, with no history, and links as plain files. False if it is not there.

    A file that the clone lacks, as a partial one may, is left out, and `absent_from` names it. If
    the commit is wanted `whole`, that too gives False.
    """
    with _at_commit(clone, commit, target) as scratch:
        if scratch is None:
            return False
        scratch.git("-c", "core.symlinks=false", "checkout-index", "--all", seconds=600)
        return not (whole and scratch.git("ls-files", "--deleted"))


def absent_from(clone: Path, commit: str, target: Path) -> frozenset[str]:
    """The commit's paths that `unpack_commit` did not write. A submodule's ends with a slash."""
    with _at_commit(clone, commit, target) as scratch:
        if scratch is None:
            return frozenset()
        entries = (row.partition("\t") for row in split(scratch.git("ls-files", "-z", "--stage")))
        submodules = [f"{path}/" for about, _, path in entries if about.startswith(SUBMODULE)]
        return frozenset([*submodules, *split(scratch.git("ls-files", "-z", "--deleted"))])


@contextmanager
def _at_commit(clone: Path, commit: str, target: Path) -> Iterator[Scratch | None]:
    """A scratch repository that borrows the clone's objects, with the commit in its index."""
    clone = clone.absolute()
    store = next(
        (path for path in (clone / ".git", clone) if (path / "HEAD").exists()), clone / ".git"
    )
    if not (re.fullmatch(r"[0-9a-f]{7,64}", commit) and store.exists()):
        yield None
        return
    with tempfile.TemporaryDirectory() as home:
        try:
            scratch = borrowing(store, Path(home), target, commit)
            scratch.git("read-tree", commit)
        except GitError:
            yield None
        else:
            yield scratch
