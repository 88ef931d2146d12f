"""Which decisions of a log came after one, and which of those may bear on it."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from blindspot.core.text import one_line, shorten, similarity, terms
from blindspot.draft.model import Draft

_MOST_LISTED, _MOST_WITH_GIST, _GIST_CHARS = 100, 12, 400
_ALIKE = 0.25


class Later:
    """The standing decisions that came after the one at `path`, the most alike first.

    The `related` ones name it, or share its subject. That depends on each pair alone, so a new
    decision on another subject leaves them as they were.
    """

    def __init__(self, path: str, log: Mapping[str, Draft], gists: Mapping[str, str]) -> None:
        draft = log[path]
        later = [at for at, other in log.items() if other.stands and _follows(at, path, log)]
        likeness = {at: similarity(gists[path], gists[at]) for at in later}
        subject, names_it = _subject(draft), _naming(path, draft)
        self.related = {
            at
            for at in later
            if likeness[at] >= _ALIKE or subject & _subject(log[at]) or names_it(log[at].text)
        }
        later.sort(key=lambda at: (at not in self.related, -likeness[at]))
        self.drafts = {at: log[at] for at in later}
        self._gists = gists

    def listing(self) -> str:
        """Each one's path and title, and the gist of those that are most related."""
        lines = []
        for rank, (path, draft) in enumerate(list(self.drafts.items())[:_MOST_LISTED]):
            has_gist = rank < _MOST_WITH_GIST and path in self.related
            text = self._gists[path] if has_gist else shorten(one_line(draft.title or ""), 120)
            lines.append(f"{path}: {text}")
        return "\n".join(lines)

    def among(self, names: list[str]) -> list[str]:
        """The paths of the later decisions that a model named, by path or by file name."""
        found = []
        for name in names:
            fitting = [path for path in self.drafts if f"/{path}".endswith(f"/{name.strip()}")]
            if len(fitting) == 1:
                found += fitting
        return list(dict.fromkeys(found))


def gist_of(draft: Draft) -> str:
    """The title, and the start of what was decided."""
    passages = draft.passages_in("decision") or draft.passages
    text = " ".join(passage.text for passage in passages[:10])
    return shorten(one_line(f"{draft.title or ''}. {text}"), _GIST_CHARS)


def _follows(path: str, earlier: str, log: Mapping[str, Draft]) -> bool:
    """Numbers give the order within a folder, and dates elsewhere. With neither it is unknown."""
    one, other = log[path], log[earlier]
    numbered = one.number is not None and other.number is not None and one.number != other.number
    dated = one.date and other.date and one.date != other.date
    if numbered and (PurePosixPath(path).parent == PurePosixPath(earlier).parent or not dated):
        return (one.number or 0) > (other.number or 0)
    return bool(one.date and other.date and one.date > other.date)


def _subject(draft: Draft) -> frozenset[str]:
    return terms(re.sub(r"(?i)\b(adr|rfc)\b|\d+", " ", draft.title or ""))


def _naming(path: str, draft: Draft) -> Callable[[str], object]:
    """A search for a link to the decision's file, or for a name such as ADR-0007."""
    names = [re.escape(PurePosixPath(path).name)]
    if draft.number is not None:
        names.append(rf"(?:adr|rfc|decision)[-_ #]{{0,2}}0*{draft.number}(?!\d)")
    return re.compile("|".join(names), re.I).search
