"""A draft as it was read."""

import datetime
from dataclasses import dataclass
from typing import Literal

from blindspot.core.text import digest, folded, one_line

Role = Literal[
    "title", "metadata", "context", "options", "decision", "consequences", "risks", "non_goals",
    "other",
]  # fmt: skip
Markup = Literal["markdown", "rst", "asciidoc", "plain"]
Status = Literal["proposed", "accepted", "rejected", "deprecated", "superseded"]
Kind = Literal["text", "item", "subitem", "code"]


@dataclass(frozen=True)
class Passage:
    """A paragraph, list item, table or code block, numbered from 1, in the draft's own words."""

    number: int
    line: int
    text: str
    kind: Kind


@dataclass(frozen=True)
class Section:
    """A heading and the passages up to the next one. Text above all headings has level 0."""

    heading: str
    level: int
    line: int
    role: Role
    passages: list[Passage]


@dataclass(frozen=True)
class Draft:
    """A draft's text, and what was read from it.

    `name` is the file name that it was read under. `unread` counts, by kind, what no model sees,
    and `unread_lines` lists every line of `text` that holds a word which no model sees.
    """

    text: str
    name: str
    unread: dict[str, int]
    unread_lines: list[int]
    markup: Markup
    title: str | None
    status: Status | None
    date: datetime.date | None
    number: int | None
    language: str
    options: list[str]
    sections: list[Section]
    passages: list[Passage]

    @property
    def stands(self) -> bool:
        """Whether the decision is in force. One that states no status is."""
        return self.status in ("accepted", None)

    @property
    def is_retired(self) -> bool:
        """Whether the decision has been given up. A proposal neither stands nor is retired."""
        return self.status in ("rejected", "deprecated", "superseded")

    @property
    def hash(self) -> str:
        """A hash of what a model reads. Comments, pasted reports and line ends do not count."""
        headings = (section.heading for section in self.sections)
        return digest(*headings, *(one_line(passage.text) for passage in self.passages))

    @property
    def default_key(self) -> str:
        """The name of its document, unless the user gives one."""
        if not self.title:
            return self.hash[:16]
        return one_line(folded(self.title))

    def passage(self, number: int) -> Passage | None:
        return self.passages[number - 1] if 1 <= number <= len(self.passages) else None

    def passages_in(self, *roles: Role) -> list[Passage]:
        return [p for section in self.sections if section.role in roles for p in section.passages]
