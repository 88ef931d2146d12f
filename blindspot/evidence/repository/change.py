"""A change as hunks of masked text, from the two sides' bytes of each file, wherever they lie.

Both sides are masked whole and only then compared, so a hunk cannot cut a credential from the
name that gives it away.
"""

import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pathspec import GitIgnoreSpec

from blindspot.core.check import NotChecked, left_out
from blindspot.core.text import encodable, one_line
from blindspot.evidence.repository.files import (
    CLOSED_FOLDERS,
    IGNORE_FILE,
    Checkout,
    has_credential_name,
    parse_ignore_file,
)
from blindspot.evidence.repository.gaps import BINARY_SUFFIXES, leaves_a_gap
from blindspot.evidence.repository.git import Scratch
from blindspot.evidence.repository.masking import MASK, is_data_file
from blindspot.evidence.repository.tree import MAX_FILE_BYTES, NoText, masked_text

# Gives the bytes of these paths on one side. A path that it cannot get is left out.
Reader = Callable[[list[str]], Mapping[str, bytes]]

_CLOSED = ("ignored", "credentials")
_CONTEXT_LINES = 5
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_GENERATED_MARK = re.compile(r"^\W*(@generated\b|Code generated .* DO NOT EDIT)", re.M)


class Rules:
    """What may not be read. Each ignore file stands by itself, so none can undo another."""

    def __init__(self, files: Iterable[tuple[str, str]] = ()) -> None:
        """`files` holds the path and text of each .blindspotignore, from both sides."""
        self._texts: dict[str, list[str]] = {}
        self._specs: list[tuple[str, GitIgnoreSpec]] = []
        for path, text in dict.fromkeys(files):
            at = path.removesuffix(IGNORE_FILE)
            self._texts.setdefault(at, []).append(text)
            self._specs.append((at, parse_ignore_file(path, text)))

    def why_closed(self, path: str) -> str | None:
        *folders, name = path.lower().split("/")
        if has_credential_name(name) or CLOSED_FOLDERS.intersection(folders):
            return "credentials"
        if any(
            path.startswith(at) and spec.match_file(path[len(at) :]) for at, spec in self._specs
        ):
            return "ignored"
        return None

    def by_folder(self) -> dict[str, str]:
        """As a checkout's `more_ignores`. Versions that differ are joined without exceptions."""
        return {
            at: texts[0] if len(texts) == 1 else re.sub(r"(?m)^!.*", "", "\n".join(texts))
            for at, texts in self._texts.items()
        }


@dataclass(frozen=True)
class Touched:
    """A changed file's two names. A new file has no `old`, and a deleted one no `new`."""

    old: str | None
    new: str | None
    is_link: bool = False

    @property
    def path(self) -> str:
        return self.new or self.old or ""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name in (self.old, self.new) if name))


def touched_by_kind(
    old: str | None, new: str | None, was_link: bool, is_link: bool
) -> list[Touched]:
    """One change, or two if a file replaces a link or a link a file, so that the file is read."""
    if old and new and was_link != is_link:
        return [Touched(old, None, was_link), Touched(None, new, is_link)]
    return [Touched(old, new, was_link or is_link)]


@dataclass(frozen=True)
class Line:
    """A removed line has its number on the old side, and any other its number on the new."""

    sign: Literal["+", "-", " "]
    number: int
    text: str


@dataclass(frozen=True)
class FileChange:
    """A file that a model may hear of. With a `summary`, which says its kind, it has no hunks."""

    file: Touched
    hunks: list[list[Line]] = field(default_factory=list)
    summary: str = ""


@dataclass(frozen=True)
class Change:
    files: list[FileChange] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)

    def guarding(self, head: Checkout) -> Checkout:
        """The head's checkout, in which a closed file stays closed under a new name."""
        closed = (one.path for one in self.not_checked if one.reason in _CLOSED)
        patterns = ["/" + re.sub(r"[^\w/]", r"\\\g<0>", path) for path in closed]
        at_top = "\n".join([head.more_ignores.get("", ""), *patterns])
        return replace(head, more_ignores=head.more_ignores | {"": at_top}) if patterns else head


def shown_path(path: str) -> str:
    """A path that is safe to print, whatever bytes its name holds."""
    return path if path.isprintable() else one_line(encodable(path))


def change_of(touched: Sequence[Touched], rules: Rules, old: Reader, new: Reader) -> Change:
    """Builds a change. Each reader is called once, for the files that may and need be read."""
    reasons = {file: _why_unread(file, rules) for file in touched}
    wanted = [file for file in touched if not reasons[file]]
    before = old([file.old for file in wanted if file.old])
    after = new([file.new for file in wanted if file.new])
    texts: dict[Touched, tuple[str, str]] = {}
    for file in wanted:
        sides = before.get(file.old) if file.old else b"", after.get(file.new) if file.new else b""
        if sides[0] is None or sides[1] is None:
            reasons[file] = "absent"
        elif _may_differ(sides[0], sides[1]):
            try:
                was, now = (masked_text(side or b"", *file.names) for side in sides)
            except NoText as failure:
                reasons[file] = failure.gap or "binary"
                continue
            if _is_generated(file, was, now):
                reasons[file] = "generated"
            elif was != now:
                texts[file] = was, now
            elif MASK in now:
                reasons[file] = "masked"
    hunks = dict(zip(texts, _hunks(list(texts.values())), strict=True))
    change = Change()
    for file, reason in reasons.items():
        if reason:
            change.not_checked.append(left_out(shown_path(file.path), reason))
        is_named = reason not in (*_CLOSED, "masked")
        if is_named and (reason or file in hunks or file.old != file.new):
            change.files.append(FileChange(file, hunks.get(file, []), reason or ""))
    return change


def _may_differ(old: bytes, new: bytes) -> bool:
    """Line ends do not count. A file over the limit was not read whole, so it may."""
    return len(new) > MAX_FILE_BYTES or old.replace(b"\r\n", b"\n") != new.replace(b"\r\n", b"\n")


def _why_unread(file: Touched, rules: Rules) -> str | None:
    if closed := next(filter(None, map(rules.why_closed, file.names)), None):
        return closed
    if file.is_link:
        return "link"
    if any(map(is_data_file, file.names)):
        return "data"
    if not leaves_a_gap(file.path):
        return "binary" if file.path.lower().endswith(BINARY_SUFFIXES) else "generated"
    return None


def _is_generated(file: Touched, was: str, now: str) -> bool:
    """By its first lines. Adding the mark to a file that lacked it hides nothing."""
    sides = [text for name, text in ((file.old, was), (file.new, now)) if name]
    return all(_GENERATED_MARK.search(text[:500]) for text in sides)


def _hunks(pairs: list[tuple[str, str]]) -> list[list[list[Line]]]:
    """The hunks of each pair of texts. Git compares them, as difflib takes quadratic time."""
    found: list[list[list[Line]]] = [[] for _ in pairs]
    if not pairs:
        return found
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, texts in zip("ab", zip(*pairs, strict=True), strict=True):
            (folder / side).mkdir()
            for number, text in enumerate(texts):
                ended = text and text.removesuffix("\n") + "\n"
                (folder / side / str(number)).write_bytes(ended.encode("utf-8", "replace"))
        options = "--no-index", "--text", "--no-renames", f"--unified={_CONTEXT_LINES}"
        output = Scratch(folder / "git", folder).git("diff", *options, "a", "b")
    hunks: list[list[Line]] = []
    old = new = 0
    for row in output.decode("utf-8", "replace").split("\n"):
        if row.startswith("diff --git "):
            hunks = found[int(row.rpartition("/")[2])]
        elif start := _HUNK.match(row):
            old, new = int(start[1]), int(start[2])
            hunks.append([])
        elif hunks and row.startswith("-"):
            hunks[-1].append(Line("-", old, row[1:]))
            old += 1
        elif hunks and row.startswith("+"):
            hunks[-1].append(Line("+", new, row[1:]))
            new += 1
        elif hunks and row.startswith(" "):
            hunks[-1].append(Line(" ", new, row[1:]))
            old, new = old + 1, new + 1
    return found
