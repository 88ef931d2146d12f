"""Where precedents are kept, and what in a draft is searched for."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, Protocol

from blindspot.core.report import Citation
from blindspot.core.text import words
from blindspot.draft.model import Draft

_KEYWORDS = 40


@dataclass(frozen=True)
class Precedent:
    """A past decision or incident. A model reads only `account`, so it cannot invent a link."""

    citation: Citation
    account: str
    category: Literal["precedent", "own_record"] = "precedent"


class ArchiveError(Exception):
    """An archive could not be searched. The message names the fix."""


class Archive(Protocol):
    async def find(self, draft: Draft) -> list[Precedent]:
        """The related precedents, best first. There may be none."""
        ...


def body_of(draft: Draft) -> str:
    sections = (section for section in draft.sections if section.role != "metadata")
    return "\n".join([draft.title or "", *(p.text for s in sections for p in s.passages)])


def keywords(draft: Draft) -> list[str]:
    """What the draft is about: its title counts most, then its decision."""
    decision = " ".join(passage.text for passage in draft.passages_in("decision"))
    title = draft.title or ""
    counts = Counter(words(" ".join([title, title, title, decision, body_of(draft)])))
    return [word for word, _ in counts.most_common() if not word.isdigit()][:_KEYWORDS]


def for_index(text: str) -> str:
    """The text as words with spaces between, since SQLite's tokenizer cannot split Japanese."""
    return " ".join(words(text))


def any_of(wanted: list[str]) -> str:
    """A full-text query. Words hold only letters and digits, so quoting them is enough."""
    return " OR ".join(f'"{word}"' for word in wanted) or '""'
