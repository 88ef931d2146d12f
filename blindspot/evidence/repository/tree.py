"""An open repository: the one way to its text, and a record of every line that was shown.

A file is masked, whole, when it is first reached, and only the masked text is kept.
"""

import copy
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Self

from blindspot.core.report import Gap, Reference
from blindspot.core.text import one_line, printable
from blindspot.draft.files import TEXT_SUFFIXES
from blindspot.evidence.repository.clues import Clue, fits, folded_bytes, pieces
from blindspot.evidence.repository.contents import MAX_FILE_BYTES as MAX_FILE_BYTES
from blindspot.evidence.repository.contents import NoText as NoText
from blindspot.evidence.repository.contents import bytes_of, text_of
from blindspot.evidence.repository.files import Checkout, head_commit, list_files
from blindspot.evidence.repository.gaps import Gaps, is_folder
from blindspot.evidence.repository.index import Index
from blindspot.evidence.repository.masking import MASK, masked

_LINE_CHARS = 900
_MIN_QUOTE = 4


@dataclass(frozen=True)
class _File:
    """A file that has been read and masked.

    `lines` are masked. `kept` is, folded, the part of them that masking did not write.

    A file with no text has no `lines`, and a `gap` unless it is binary.
    """

    lines: list[str] | None = None
    kept: bytes = field(default=b"", repr=False)
    gap: Gap | None = None


def masked_text(data: bytes, *names: str) -> str:
    """The text of a file that lies in no open tree, as in a diff, with plain line ends.

    It is masked as each of the file's names asks. Raises NoText.
    """
    text = text_of(data, names[0]).replace("\r\n", "\n")
    for name in names:
        text = masked(text, name)
    return text


def _masked_file(folder: Path, path: str) -> _File:
    try:
        text = text_of(bytes_of(f"{folder}/{path}"), path)
    except NoText as failure:
        return _File(gap=failure.gap)
    safe = masked(text, path)
    lines = safe.split("\n")
    kept = safe
    if safe != text:
        kept = "\n".join(
            line if line == original else '"'.join(p for p in pieces(line) if p in original)
            for line, original in zip(lines, text.split("\n"), strict=True)
        )
    return _File(lines[:-1] if text.endswith("\n") else lines, folded_bytes(kept))


class Tree:
    """The readable files of a checkout, as masked lines.

    `own` is the draft's file, which is left out. With no `own`, it is the file that holds `text`.
    So are the files that `leaves_out` picks.
    """

    def __init__(
        self,
        checkout: Checkout,
        own: str = "",
        text: str = "",
        leaves_out: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self.checkout, self.commit = checkout, head_commit(checkout)
        self._closing = ExitStack()
        temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.scratch = Path(self._closing.enter_context(temporary))
        self.own = ""
        with suppress(ValueError):
            self.own = Path(os.path.realpath(own or "/")).relative_to(checkout.folder).as_posix()
        listing = list_files(checkout, self.scratch)
        self.files = [path for path in listing.files if path != self.own and not leaves_out(path)]
        self._unlisted = listing.gaps
        if text and not own:
            self.own = next(
                (path for path in self.files if _holds(checkout.folder, path, text)), ""
            )
            self.files = [path for path in self.files if path != self.own]
        self._readable = set(self.files)
        self._reached: dict[str, _File] = {}
        self._masking = threading.Lock()
        self.shown: dict[str, dict[int, list[str]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._closing.close()

    def __contains__(self, path: str) -> bool:
        return path in self._readable

    def with_nothing_shown(self) -> Self:
        """The same open files, with a record of shown lines of its own. It closes with this one."""
        other = copy.copy(self)
        other.shown = {}
        return other

    @cached_property
    def _index(self) -> Index:
        return self._closing.enter_context(closing(Index(self.checkout.folder, self.files)))

    @cached_property
    def gaps(self) -> Gaps:
        """The paths that no search covers. Finding them opens every file, once."""
        return self._unlisted | self._index.gaps

    @property
    def generated(self) -> set[str]:
        return self._index.generated

    def lines(self, path: str) -> list[str] | None:
        """The masked lines. None for a file that may not be read, or has no text."""
        return self._file(path).lines

    def gap_at(self, path: str) -> Gap | None:
        """Why a path has no lines, unless it is binary, closed or unknown."""
        around = (gap for at, gap in self._unlisted.items() if is_within(path, at))
        return self._file(path).gap or next(around, None)

    def fitting(
        self, clue: Clue, is_wanted: Callable[[str], bool], seconds: float
    ) -> Iterator[tuple[str, list[str]]]:
        """The wanted files that fit a clue in their masked text, each with its masked lines.

        What is `kept` of a file stands in its unmasked text too, so the index misses none of
        these. A file that fits only by a masked value is passed over, and leaves no trace.
        """
        for path in self._index.candidates(clue, is_wanted, seconds):
            file = self._file(path)
            if file.lines is not None and fits(clue, file.kept):
                yield path, file.lines

    def _file(self, path: str) -> _File:
        if path not in self:
            return _File()
        with self._masking:  # Searches run side by side, and often reach the same file.
            if path not in self._reached:
                self._reached[path] = _masked_file(self.checkout.folder, path)
        return self._reached[path]

    def line(self, path: str, number: int, start: int = 0, width: int = _LINE_CHARS) -> str:
        """A masked line, cut to `width` characters from about `start`."""
        whole = (self.lines(path) or [])[number - 1].rstrip()
        start = min(start, max(len(whole) - width, 0))
        before = "…" if start else ""
        after = "…" if len(whole) > start + width else ""
        return f"{before}{printable(whole[start : start + width]).rstrip()}{after}"

    def note_shown(self, path: str, number: int, text: str) -> None:
        self.shown.setdefault(path, {}).setdefault(number, []).append(text)

    def reference(self, path: str, line: int, quote: str) -> Reference | None:
        """A reference to the nearest shown line of that file that holds the quote, or None."""
        path, shown = tidy_path(path), self.shown.get(tidy_path(path), {})
        wanted = max((one_line(piece).strip("… ") for piece in quote.split(MASK)), key=len)
        if len(wanted) < _MIN_QUOTE:
            return None
        for number in sorted(shown, key=lambda number: abs(number - line)):
            for text in map(one_line, shown[number]):
                # A quote may run on into the lines below; only its part of this one is kept.
                below = (
                    shown[n][-1]
                    for n in takewhile(shown.__contains__, range(number + 1, number + 9))
                )
                at = one_line(" ".join([text, *below])).find(wanted)
                if 0 <= at <= len(text) - _MIN_QUOTE:
                    own = _as_spaced_in_line(
                        text[at : at + len(wanted)], (self.lines(path) or [])[number - 1]
                    )
                    if own:
                        return Reference(path=path, line=number, quote=own[:300])
        return None

    def excerpt(self, reference: Reference) -> str:
        """The cited line among its neighbours, numbered."""
        last = min(reference.line + 3, len(self.lines(reference.path) or []))
        numbers = range(max(reference.line - 3, 1), last + 1)
        return "\n".join(
            f"{n:>{len(str(last))}}  {self.line(reference.path, n, 0, 240)}" for n in numbers
        )


def _holds(folder: Path, path: str, text: str) -> bool:
    with suppress(OSError, UnicodeError):
        # Only a document of about its size, whatever its line ends, is opened.
        if path.endswith(TEXT_SUFFIXES):
            file, size = folder / path, len(text.encode())
            near = abs(file.stat().st_size - size) <= text.count("\n") + 8
            return near and file.read_text("utf-8-sig").split() == text.split()
    return False


def _as_spaced_in_line(words: str, line: str) -> str | None:
    found = re.search(r"\s+".join(map(re.escape, words.split())), line)
    return found[0] if found else None


def is_within(path: str, gap: str) -> bool:
    """Whether a path is a gap's own, or lies in its folder."""
    return path == gap or (is_folder(gap) and f"{path}/".startswith(gap))


def tidy_path(path: str) -> str:
    return re.sub(r"^\.(/|$)", "", path.strip().replace("\\", "/")).rstrip("/")
