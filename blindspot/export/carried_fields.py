"""All that the state inside a Markdown report may hold.

No class here has a field of plain text. A `_Hash` hides what it is given, and a `_Text` keeps only
as much of it as the visible report has shown. So a report cannot hide words from its readers.
"""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ValidationInfo

from blindspot.core.constitution import constitution
from blindspot.core.report import (
    Actionability,
    Actor,
    CriticName,
    Frozen,
    NodeName,
    Reason,
    Severity,
    Status,
    TriageState,
)
from blindspot.core.text import digest, printable, shorten
from blindspot.core.words import LABELS


class Shown:
    """A record of the texts that a report shows, and of how much of each."""

    def __init__(self) -> None:
        self._parts: dict[str, str] = {}

    def add(self, text: str, length: int | None = None) -> str:
        """The part of `text` that fits `length`, which the caller must then show."""
        part = printable(text) if length is None else shorten(printable(text), length)
        self._parts[text] = max(part, self.part_of(text), key=len)
        return part

    def part_of(self, text: str) -> str:
        return self._parts.get(text, "")


def hashed(text: str) -> str:
    """A hash that stands for `text`. A hash, or nothing, stands for itself."""
    return text if re.fullmatch(r"([0-9a-f]{8,64})?", text) else short_hash(text)


def short_hash(*names: str) -> str:
    return digest(*names)[:10]


def _as_shown(text: str, info: ValidationInfo) -> str:
    """Cuts a text down to the part that the report has shown.

    When a state is written, the context is its report's `Shown`. Reading has none.
    """
    return info.context.part_of(text) if info.context else text


def _if_known(name: str) -> str:
    return name if name in LABELS or name in constitution() else ""


def _if_commit(text: str) -> str | None:
    return text if re.fullmatch(r"[0-9a-f]{3,64}", text) else None


def _without_blanks(items: list[Any]) -> list[Any]:
    return list(filter(None, items))


_Text = Annotated[str, AfterValidator(_as_shown)]
_Texts = Annotated[list[_Text], AfterValidator(_without_blanks)]
_Hash = Annotated[str, AfterValidator(hashed)]
_Label = Annotated[str, AfterValidator(_if_known)]
_Commit = Annotated[str, AfterValidator(_if_commit)]


class _Quote(Frozen):
    line: int
    quote: _Text


_QuoteIfShown = Annotated[_Quote, AfterValidator(lambda one: one if one.quote else None)]


class _Reference(_Quote):
    path: _Text


class _Citation(Frozen):
    title: _Text
    link: _Text
    passage: _QuoteIfShown | None = None


class _Terms(Frozen):
    reason: _Text = ""
    owner: _Text = ""
    look_again: date | None = None
    warning_sign: _Text = ""


class _Triage(Frozen):
    state: TriageState = "open"
    reason: _Text = ""
    judged_severity: Severity | None = None
    change: Literal["new", "still_open", "addressed"] | None = None
    addressed_by: _QuoteIfShown | None = None
    resolution: Literal["fixed", "admitted"] | None = None
    acceptance: _Terms | None = None
    by: Actor | None = None
    restored: bool = False


class _Finding(Frozen):
    """A finding as it travels. `reason` says why it was set aside, if it was."""

    id: _Hash
    number: int
    sources: list[CriticName]
    category: Literal["added", "removed"] | _Label  # The first two are for a breach's line.
    title: _Text
    evidence: _Text
    suggested_action: _Text
    reworded: bool = False
    severity: Severity
    actionability: Actionability = "monitor"
    rated: bool = True
    judged: bool = True
    dedupe_group: _Hash
    anchor: _QuoteIfShown | None = None
    citations: Annotated[
        list[_Citation], AfterValidator(lambda given: [one for one in given if one.link])
    ] = []
    references: Annotated[
        list[_Reference], AfterValidator(lambda given: [one for one in given if one.path])
    ] = []
    check: Literal["confirmed", "unchecked"] = "unchecked"
    searches: _Texts = []
    commit: _Commit | None = None
    triage: _Triage = _Triage()
    reason: Reason | None = None


class _Node(Frozen):
    state: Literal["done", "cached", "failed", "skipped"]
    model: _Text
    error: _Text | None = None
    notes: _Texts = []


class _Repository(Frozen):
    name: _Text
    folder: _Text = ""
    commit: _Commit | None = None
    files: _Texts = []


class _Outline(Frozen):
    hashes: list[_Hash] = []
    lines: list[int] = []


class _Coverage(Frozen):
    baseline: list[_Hash] = []
    seen_in_full: bool = True
    provisional: list[_Hash] = []


class Entry(Frozen):
    """One draft's state: the fields of `Report` and of `DocumentState` that may travel."""

    path: _Text
    key: _Hash
    draft_hash: _Hash
    title: _Text | None
    status: Status
    language: Literal["en", "ja", "other"]
    summary: _Text = ""
    findings: list[_Finding]
    last_number: int
    nodes: dict[NodeName, _Node]
    perspectives: list[_Label]
    seed: int
    queries: _Texts = []
    repository: _Repository | None = None
    warnings: _Texts = []
    outline: _Outline = _Outline()
    coverage: _Coverage = _Coverage()
    recorded: dict[_Hash, _Hash] = {}
    taken_back: list[_Hash] = []
    shortened: bool = False
