"""The two sides of a change in a local repository, found without running anything of its own.

Names of commits are resolved in the repository. All else happens in a scratch repository that
borrows its objects, where no filter, driver or hook is configured.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.draft.files import decode
from blindspot.evidence.repository.change import (
    Change,
    Reader,
    Rules,
    Touched,
    change_of,
    touched_by_kind,
)
from blindspot.evidence.repository.files import IGNORE_FILE
from blindspot.evidence.repository.git import GitError, Scratch, borrowing, in_work_tree, split
from blindspot.evidence.repository.tree import MAX_FILE_BYTES

_DEFAULT_BRANCHES = ("origin/HEAD", "main", "master", "origin/main", "origin/master")
_REGULAR = "100"  # How the mode of a regular file starts.
_NO_FILE = "000000"


@dataclass(frozen=True)
class Span:
    """The commits of a change: the base's tip, where it left the base, and where it ends.

    `head` is None for the work tree.
    """

    base: str
    merge_base: str
    head: str | None


def find_span(root: Path, given: str = "") -> Span:
    """Resolves BASE, BASE..HEAD or nothing. Raises if a commit or their history is missing."""
    name, dots, head_name = given.replace("...", "..").partition("..")
    if not name:
        name = next((one for one in _DEFAULT_BRANCHES if _commit(root, one)), "")
    if not name and _is_shallow(root):
        raise _too_shallow(_DEFAULT_BRANCHES[0])
    if not name:
        raise BlindspotError(
            Message(
                "This repository has no origin/HEAD, main or master to compare with; "
                "fetch the default branch, or name the base, as in blindspot check develop."
            )
        )
    base, head = _required(root, name), _required(root, head_name or "HEAD")
    ends = [head]
    if not dots and (merging := _commit(root, "MERGE_HEAD")):
        ends.append(merging)  # What a merge under way brings in from the base is not the change.
    # With no merge base, git prints nothing and exits 1, which is no failure to `run_git`.
    if merge_base := _asked(root, "merge-base", base, *ends):
        return Span(base, merge_base, head if dots else None)
    if _is_shallow(root):
        raise _too_shallow(name)
    raise BlindspotError(
        Message("{base} shares no history with the change; name another base.", base=name)
    )


def _asked(root: Path, *arguments: str) -> str:
    return os.fsdecode(in_work_tree(root, root, *arguments)).strip()


def _commit(root: Path, name: str) -> str:
    with suppress(GitError, ValueError):
        found = _asked(
            root, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
        )
        return found if found.isalnum() else ""
    return ""


def _required(root: Path, name: str) -> str:
    if commit := _commit(root, name):
        return commit
    if _is_shallow(root):
        raise _too_shallow(name)
    raise BlindspotError(
        Message("{name} is no branch or commit here; correct the name, or fetch it.", name=name)
    )


def _is_shallow(root: Path) -> bool:
    return _asked(root, "rev-parse", "--is-shallow-repository") == "true"


def _too_shallow(name: str) -> BlindspotError:
    return BlindspotError(
        Message(
            "This clone is shallow, and its history does not reach {name}; fetch that branch "
            "with git fetch --unshallow, or check out with fetch-depth: 0.",
            name=name,
        )
    )


def on_disk(root: Path) -> Reader:
    """Reads regular files of a work tree, up to one byte over the limit, and follows no link."""

    def read(paths: list[str]) -> dict[str, bytes]:
        found = {}
        for path in paths:
            file = root / path
            with suppress(OSError):
                if Path(os.path.realpath(file)) == file and file.is_file():
                    with file.open("rb") as opened:
                        found[path] = opened.read(MAX_FILE_BYTES + 1)
        return found

    return read


@dataclass
class Commit:
    """The regular files of a commit."""

    scratch: Scratch
    name: str

    @cached_property
    def blobs(self) -> dict[str, str]:
        rows = (row.partition("\t") for row in split(self.scratch.git("ls-tree", "-rz", self.name)))
        return {path: about[12:] for about, _, path in rows if about.startswith(_REGULAR)}

    def read(self, paths: list[str]) -> dict[str, bytes]:
        """Leaves out what a partial clone lacks. A file over the limit is never loaded."""
        sizes = {}
        for row in self._cat("--batch-check", {self.blobs[p] for p in paths}).splitlines():
            blob, *_, size = row.decode().split()
            if size.isdigit():
                sizes[blob] = int(size)
        small = [blob for blob, size in sizes.items() if size <= MAX_FILE_BYTES]
        contents = dict.fromkeys(sizes, b" " * (MAX_FILE_BYTES + 1))
        output, at = self._cat("--batch", small), 0
        for blob in small:
            start = output.index(b"\n", at) + 1
            contents[blob] = output[start : start + sizes[blob]]
            at = start + sizes[blob] + 1
        return {path: contents[self.blobs[path]] for path in paths if self.blobs[path] in contents}

    def _cat(self, option: str, blobs: Iterable[str]) -> bytes:
        given = "".join(f"{blob}\n" for blob in blobs).encode()
        return self.scratch.git("cat-file", option, "--buffer", given=given) if given else b""


class Sides:
    """A span's files. `base` is the tip of the base branch."""

    def __init__(self, root: Path, span: Span, scratch: Scratch) -> None:
        self._root, self._span, self._scratch = root, span, scratch
        names = filter(None, (span.base, span.merge_base, span.head))
        self._commits = {name: Commit(scratch, name) for name in names}
        self.base = self._commits[span.base]

    @cached_property
    def touched(self) -> list[Touched]:
        span, git = self._span, self._scratch.git
        if span.head:
            command, commits = ["diff-tree", "-r"], [span.merge_base, span.head]
        else:
            self._stage_work_tree()
            command, commits = ["diff-index", "--ignore-submodules=dirty"], [span.merge_base]
        try:
            rows = split(git(*command, "-z", "-M", *commits))
        except GitError:  # A partial clone may lack what git would compare.
            rows = split(git(*command, "-z", "-M100%", *commits))
        return sorted(_touched(iter(rows)), key=lambda file: file.path)

    def rules(self, paths: Iterable[str]) -> Rules:
        """The ignore rules of every side, and those on disk that could cover these paths."""
        texts = []
        for commit in self._commits.values():
            files = [path for path in commit.blobs if f"/{path}".endswith(f"/{IGNORE_FILE}")]
            contents = commit.read(files)
            if lacking := [file for file in files if file not in contents]:
                raise BlindspotError(
                    Message(
                        "{printable} says what may not be read, but this checkout lacks it; "
                        "check it out, as with git sparse-checkout add.",
                        printable=lacking[0],
                    )
                )
            texts += [(file, decode(data)) for file, data in contents.items()]
        for folder in {parent for path in paths for parent in Path(path).parents}:
            if os.path.isfile(file := self._root / folder / IGNORE_FILE):  # noqa: PTH113
                texts.append(((folder / IGNORE_FILE).as_posix(), decode(file.read_bytes())))
        return Rules(texts)

    def change(self, rules: Rules) -> Change:
        head = self._span.head
        new = self._commits[head].read if head else self._read_work_tree
        return change_of(self.touched, rules, self._commits[self._span.merge_base].read, new)

    def _read_work_tree(self, paths: list[str]) -> dict[str, bytes]:
        """A file that a sparse checkout leaves off the disk is as the last commit has it."""
        found = dict(on_disk(self._root)(paths))
        if off_disk := [path for path in paths if not os.path.lexists(self._root / path)]:
            last = Commit(self._scratch, _required(self._root, "HEAD"))
            found |= last.read([path for path in off_disk if path in last.blobs])
        return found

    def _stage_work_tree(self) -> None:
        """Gives the scratch repository a copy of the index, with an entry for each new file."""
        root, scratch = self._root, self._scratch
        index = root / _asked(root, "rev-parse", "--git-path", "index")
        for file in [*index.parent.glob("index"), *index.parent.glob("sharedindex.*")]:
            shutil.copy2(file, scratch.home)  # Its time tells git which entries to distrust.
        new = in_work_tree(root, root, "ls-files", "-z", "--others", "--exclude-standard")
        empty = scratch.git("hash-object", "-w", "--stdin").strip()
        entries = b"".join(
            b"%s %s\t%s\0"
            % (b"160000" if path.endswith(b"/") else b"100644", empty, path.rstrip(b"/"))
            for path in filter(None, new.split(b"\0"))
        )
        refresh = "-q", "--ignore-submodules", "--unmerged", "--refresh"
        scratch.git(
            "update-index", *refresh, "--add", "--replace", "-z", "--index-info", given=entries
        )


def _touched(rows: Iterator[str]) -> Iterator[Touched]:
    """Reads git's raw format: modes and a status, then one name, or two for a rename."""
    for row in rows:
        old_mode, new_mode, *_, status = row.removeprefix(":").split()
        old = next(rows)
        new = next(rows) if status.startswith("R") else old
        yield from touched_by_kind(
            None if old_mode == _NO_FILE else old,
            None if new_mode == _NO_FILE else new,
            was_link=not old_mode.startswith((_REGULAR, _NO_FILE)),
            is_link=not new_mode.startswith((_REGULAR, _NO_FILE)),
        )


@contextmanager
def open_sides(root: Path, span: Span) -> Iterator[Sides]:
    with tempfile.TemporaryDirectory() as home:
        yield Sides(root, span, borrowing(root / ".git", Path(home), root, span.base))
