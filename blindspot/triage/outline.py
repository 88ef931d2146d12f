"""A draft's shape without its words, which is enough to follow a line through an edit."""

from bisect import bisect_right
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Self

from blindspot.core.report import Frozen
from blindspot.core.text import digest, one_line
from blindspot.draft.model import Draft


class Outline(Frozen):
    """A short hash of each passage of a draft, and the line on which each starts."""

    hashes: list[str] = []
    lines: list[int] = []

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls(
            hashes=[digest(one_line(passage.text))[:8] for passage in draft.passages],
            lines=[passage.line for passage in draft.passages],
        )

    def passage_at(self, line: int) -> int:
        """The number, from 1, of the passage that holds this line; 0 above the first."""
        return bisect_right(self.lines, line)

    def lines_in(self, edited: "Outline") -> Callable[[int], int]:
        """A function from a line of this text to where it now stands in the `edited` text."""
        shifts: dict[int, int] = {}
        if self != edited and len(self.lines) == len(self.hashes):  # Format 1 kept no lines.
            matcher = SequenceMatcher(None, self.hashes, edited.hashes)
            for kind, start, end, new_start, new_end in matcher.get_opcodes():
                if kind in ("equal", "replace"):
                    for old in range(start, end):
                        new = min(new_start + old - start, new_end - 1)
                        shifts[old + 1] = edited.lines[new] - self.lines[old]
        return lambda line: line + shifts.get(self.passage_at(line), 0)
