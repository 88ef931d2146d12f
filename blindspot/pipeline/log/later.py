"""Which decisions of a log came after one, and which of those may bear on it."""

import math
import re
from collections.abc import Iterable

from blindspot.core.text import one_line, shorten, terms
from blindspot.evidence.decision_log import Decision

_MOST_LISTED, _MOST_WITH_GIST, _GIST_CHARS = 100, 12, 400
_ALIKE = 0.25
# Words that titles share whatever their subject.
_TITLE_WORDS = terms(
    "adr rfc decision record add adopt choose keep manage move remove replace run application "
    "system 採用 導入 決定 使用 利用 方針 選定"
)
_NUMBERED = re.compile(r"(?:adr|rfc|decision)[-_ #]{0,2}(\d{1,9})")


class Entry:
    """What is compared of a decision. It is worked out once, as every pair is compared."""

    def __init__(self, decision: Decision) -> None:
        self.path, self.draft = decision.path, decision.draft
        self.folder, _, self.name = decision.path.lower().rpartition("/")
        title = self.draft.title or ""
        passages = self.draft.passages_in("decision") or self.draft.passages
        decided = " ".join(passage.text for passage in passages[:10])
        self.gist = shorten(one_line(f"{title}. {decided}"), _GIST_CHARS)
        self.terms = terms(self.gist)
        self.subject = terms(re.sub(r"\d+", " ", title)) - _TITLE_WORDS
        self.text = self.draft.text.lower()
        self.numbers_named = set(map(int, _NUMBERED.findall(self.text)))

    def follows(self, other: "Entry") -> bool:
        """Numbers give the order within a folder, and dates elsewhere. Else it is unknown."""
        ours, theirs = self.draft, other.draft
        by_date = None
        if ours.date and theirs.date and ours.date != theirs.date:
            by_date = ours.date > theirs.date
        if ours.number is None or theirs.number is None or ours.number == theirs.number:
            return bool(by_date)
        if by_date is None or self.folder == other.folder:
            return ours.number > theirs.number
        return by_date

    def likeness(self, other: "Entry") -> float:
        shared = len(self.terms & other.terms)
        return shared / math.sqrt(len(self.terms) * len(other.terms)) if shared else 0

    def bears_on(self, other: "Entry") -> bool:
        """Whether it names the other, as in a link or in ADR-0007, or shares its subject."""
        names_it = other.draft.number in self.numbers_named or other.name in self.text
        return names_it or bool(self.subject & other.subject) or self.likeness(other) >= _ALIKE


class LaterDecisions:
    """Those of the `standing` decisions that came after one, the most alike first.

    Whether one is `related` depends on that pair alone, so a new decision on another subject
    leaves the set as it was.
    """

    def __init__(self, entry: Entry, standing: Iterable[Entry]) -> None:
        later = [other for other in standing if other.follows(entry)]
        self.related = {other.path for other in later if other.bears_on(entry)}
        later.sort(key=lambda other: (other.path not in self.related, -other.likeness(entry)))
        self.drafts = {other.path: other.draft for other in later}
        self._listed = later[:_MOST_LISTED]

    def listing(self) -> str:
        """Each one's path and title, and the gist of those that are most related."""
        lines = []
        for rank, other in enumerate(self._listed):
            has_gist = rank < _MOST_WITH_GIST and other.path in self.related
            text = other.gist if has_gist else shorten(one_line(other.draft.title or ""), 120)
            lines.append(f"{other.path}: {text}")
        return "\n".join(lines)

    def among(self, names: list[str]) -> list[str]:
        """The paths of the later decisions that a model named, by path or by file name."""
        found = []
        for name in names:
            fitting = [path for path in self.drafts if f"/{path}".endswith(f"/{name.strip()}")]
            if len(fitting) == 1:
                found += fitting
        return list(dict.fromkeys(found))
