"""What every markup's parser yields."""

from dataclasses import dataclass
from typing import Literal

from blindspot.draft.model import Kind


@dataclass(frozen=True)
class Block:
    """A heading, paragraph, list item, table or listing, in the source's own words.

    `first` and `last` are its lines, counted from 1. `level` is a heading's level or a list
    item's depth. A line with a word that is in no block's `text` is counted as unread.
    """

    kind: Kind | Literal["heading", "table"]
    first: int
    last: int
    text: str
    level: int = 0


def text_between(lines: list[str], start: int, end: int) -> str:
    """The text of `lines[start:end]`, without trailing spaces."""
    return "\n".join(line.rstrip() for line in lines[start:end]).rstrip()
