"""Comparing and measuring English and Japanese text."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterator, Set

_WORD = re.compile(r"[ァ-ー]{2,}|[一-鿿]+|[^\W_ぁ-鿿]{2,}")
_WIDE = re.compile(r"[\u3000-\ud7ff\uff00-\uffef]")
_KANA = re.compile(r"[ぁ-ヿｦ-ﾟ]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])\s*")
# Controls, lone surrogates and direction overrides: they could steer a terminal or hide text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_COMMON = frozenset(
    """about after all also an and any are as at be because been before being between both but by
    can could did do does due each for from had has have how if in into is it its lead leading
    leads may might more most must new no not of on one only or other our out over potential
    potentially should so some such than that the their them then there these they this those
    through to under up us use used uses using was we were what when where which while who will
    with without would you your""".split()  # noqa: SIM905
)


def folded(text: str) -> str:
    """Returns the text in a form that compares without regard to case or width."""
    return unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> Iterator[str]:
    """Yields the content words. Japanese has no spaces, so kanji count as overlapping pairs."""
    for word in _WORD.findall(unicodedata.normalize("NFKC", text).lower()):
        if "一" <= word[0] <= "鿿":
            yield from (word[at : at + 2] for at in range(len(word) - 1))
        elif word not in _COMMON:
            yield word


def terms(text: str) -> frozenset[str]:
    """Returns the content words, cut to a rough stem."""
    return frozenset(word.removesuffix("s").removesuffix("e")[:6] for word in words(text))


def similarity(first: str, second: str) -> float:
    """Returns a score from 0 (no term shared) to 1 (the same terms)."""
    return overlap(terms(first), terms(second))


def overlap(first: Set[object], second: Set[object]) -> float:
    """Returns the cosine of two sets: 0 if they share nothing, and 1 if they are the same."""
    return len(first & second) / math.sqrt(len(first) * len(second)) if first and second else 0


def sentences(text: str) -> list[tuple[int, str]]:
    """Returns each sentence with its offset."""
    starts = [0, *(found.end() for found in _SENTENCE_END.finditer(text))]
    spans = zip(starts, [*starts[1:], len(text)], strict=True)
    return [(start, text[start:end].rstrip()) for start, end in spans if text[start:end].strip()]


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def language_of(text: str) -> str:
    """Guesses the language: `ja`, `en`, or `other`."""
    tokens = re.findall(r"[^\W\d]+", text.lower())
    if len(_KANA.findall(text)) > 0.3 * len(tokens):
        return "ja"
    return "en" if sum(token in _COMMON for token in tokens) >= 0.08 * len(tokens) else "other"


def estimate_tokens(text: str) -> int:
    """Returns a usual tokenizer's count, give or take a third."""
    wide = len(_WIDE.findall(text))
    return round((len(text) - wide) / 4 + wide * 0.8)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()


def encodable(name: str) -> str:
    """Escapes the bytes that are not UTF-8, which a file's name or an argument may hold."""
    return name.encode("utf-8", "backslashreplace").decode()
