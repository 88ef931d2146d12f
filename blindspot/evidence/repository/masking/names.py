"""Finding the names of credentials in a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from blindspot.evidence.repository.masking.source import (
    Source,
)
from blindspot.evidence.repository.masking.words import (
    JAPANESE,
    STEMS,
    Certainty,
    certainty_of,
)

_NAME_BACKWARDS = re.compile(r"[\w.-]{0,80}+(?: (?i:ipa|terces|ssecca|esnecil)\b)?", re.A)
_NAME_END = re.compile(r"(?:[.-]?\w){0,80}+", re.A)


@dataclass(frozen=True)
class Name:
    source: Source
    text: str
    start: int
    end: int
    certainty: Certainty
    before: str


def names_in(source: Source) -> Iterator[Name]:
    text, done = source.text, 0
    for start, end in sorted(source.find(STEMS)):
        if end <= done:
            continue
        if source.lower[start:end] in JAPANESE:
            start -= len(re.split(r"\W", text[max(start - 12, 0) : start])[-1])
        else:
            start -= length_of(_NAME_BACKWARDS, text[max(start - 90, 0) : start][::-1], 0)
            end += length_of(_NAME_END, text, end)
        done = end
        if certainty := certainty_of(text[start:end]):
            yield Name(source, text[start:end], start, end, certainty, source.before(start))


def length_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return len(found[0]) if found else 0
