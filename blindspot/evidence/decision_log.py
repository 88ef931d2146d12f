"""Finding a repository's decisions, and reading them as masked text, wherever the files lie."""

import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.draft.discovery import is_changed_draft, why_no_draft
from blindspot.draft.files import SUFFIXES
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.evidence.repository.change import Reader, shown_path
from blindspot.evidence.repository.tree import NoText, masked_text

ADR_DIR = ".adr-dir"
# Decisions in these folders are somebody else's, or samples.
_NOT_OURS = re.compile(r"(^|/)(node_modules|vendor|third[-_]party|testdata|fixtures|examples)/")


class NoLog(BlindspotError):
    """The repository, or the folder that was named, holds no decision."""


@dataclass(frozen=True)
class Decision:
    """`path` starts at the repository's top. `draft` was read from the masked text."""

    path: str
    draft: Draft

    @property
    def title(self) -> str:
        return self.draft.title or PurePosixPath(self.path).stem

    @property
    def stands(self) -> bool:
        return self.draft.stands


@dataclass(frozen=True)
class LogPlace:
    """Where decisions lie: in `folder` if one was named, else in `adr_dir` and the usual folders.

    Both start at the repository's top, which is ".".
    """

    folder: str | None = None
    adr_dir: str | None = None

    def holds(self, path: str) -> bool:
        """Whether a file at this path is a decision, and no template or index."""
        if not path.lower().endswith(SUFFIXES):
            return False
        named = self.folder or self.adr_dir
        if named and (named == "." or path.startswith(f"{named}/")):
            # A README at the log's top is its index, and one further down is a decision.
            is_at_top = (posixpath.dirname(path) or ".") == named
            return not why_no_draft(PurePosixPath(path), neighbours=2 if is_at_top else 0)
        return not self.folder and is_changed_draft(path, None) and not _NOT_OURS.search(path)


@dataclass(frozen=True)
class DecisionLog:
    """`decisions` are in the order of their paths.

    `unread` gives, for each that is missing from them, a key of `core.check.WHY_LEFT_OUT`.
    """

    place: LogPlace
    decisions: list[Decision]
    unread: dict[str, str] = field(default_factory=dict)

    @cached_property
    def standing(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.stands]

    @property
    def language(self) -> str:
        """The language of most of its decisions."""
        counts = Counter(decision.draft.language for decision in self.standing or self.decisions)
        return "ja" if counts["ja"] > counts.total() / 2 else "en"


def find_log(paths: Collection[str], read: Reader, folder: str | None = None) -> LogPlace:
    """`paths` are all the repository's files, and `folder` is the one that the user named."""
    if folder is not None:
        return LogPlace(folder=_tidy(folder))
    named = read([ADR_DIR]).get(ADR_DIR, b"") if ADR_DIR in paths else b""
    text = named.decode("utf-8-sig", "replace").strip()
    return LogPlace(adr_dir=_tidy(text) if text else None)


def read_log(
    paths: Iterable[str],
    read: Reader,
    place: LogPlace,
    why_closed: Callable[[str], str | None],
    known: dict[str, Draft] | None = None,
) -> DecisionLog:
    """Reads the decisions among `paths`, with one call of `read`. Raises NoLog if there is none.

    `why_closed` gives a key of `core.check.WHY_LEFT_OUT` for a path that is not to be read.
    `known` holds what an earlier call read, by path and content. It is left holding this log.
    """
    found = sorted(filter(place.holds, paths))
    if not found:
        raise NoLog(_no_log(place))
    closed = {path: why for path in found if (why := why_closed(path))}
    contents = read([path for path in found if path not in closed])
    decisions, unread, drafts = [], dict[str, str](), dict[str, Draft]()
    for path in found:
        name = shown_path(path)
        if path not in contents:
            unread[name] = closed.get(path, "absent")
            continue
        if not contents[path].strip():
            continue
        key = f"{name} {hashlib.sha256(contents[path]).hexdigest()}"
        try:
            earlier = known.get(key) if known else None
            drafts[key] = earlier or read_draft(masked_text(contents[path], path), path)
            decisions.append(Decision(name, drafts[key]))
        except (NoText, BlindspotError):
            unread[name] = "unreadable"
    if known is not None:
        known.clear()
        known.update(drafts)
    return DecisionLog(place, decisions, unread)


def _tidy(folder: str) -> str:
    return posixpath.normpath(folder.replace("\\", "/"))


def _no_log(place: LogPlace) -> str:
    if place.folder:
        return Message(
            "{folder} holds no decision, apart from templates and indexes; "
            "name the folder that holds your decisions.",
            folder=place.folder,
        )
    return Message(
        "No decisions were found in .adr-dir or the usual folders, such as docs/adr; "
        "name the folder that holds them."
    )
