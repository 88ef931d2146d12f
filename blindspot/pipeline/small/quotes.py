"""The sentence that a small model's finding is about. Such a model cannot point at one itself."""

import functools
import re
from collections import Counter

from blindspot.core.report import Anchor
from blindspot.core.text import language_of, sentences, terms
from blindspot.draft.anchors import find_quote
from blindspot.draft.model import Draft

_ADDRESS = re.compile(r"https?://\S+")
_FEWEST_SHARED = 3
_LEAST_WEIGHT = 2.0
_LEAST_SHARE = 0.3


def quote_for(draft: Draft, title: str, evidence: str) -> Anchor | None:
    """The sentence that shares the most rare words with the finding, or None if none shares enough.

    A word of the finding's title must be among them.
    """
    prose = [
        (passage.number, text, _terms_of(text))
        for section in draft.sections
        if section.role not in ("title", "metadata")
        for passage in section.passages
        if passage.kind != "code"
        for _, text in sentences(passage.text)
    ]
    spread = Counter(term for *_, found in prose for term in found)
    about = f"{title} {evidence}"
    wanted, subject = terms(about), terms(title)
    # One Japanese word may count as several pairs of kanji.
    scale = 1.5 if language_of(about) == "ja" else 1

    def weight(found: frozenset[str]) -> float:
        shared = wanted & found
        enough = max(_FEWEST_SHARED * scale, _LEAST_SHARE * len(found))
        if not subject & found or len(shared) < enough:
            return 0
        # A word that stands all over the draft says little about which sentence is meant.
        return sum(1 / spread[term] for term in shared)

    best = max(prose, key=lambda sentence: weight(sentence[2]), default=None)
    if not best or weight(best[2]) < _LEAST_WEIGHT * scale:
        return None
    return find_quote(draft, best[1], best[0])


@functools.lru_cache(maxsize=4096)
def _terms_of(sentence: str) -> frozenset[str]:
    return terms(_ADDRESS.sub("", sentence))
