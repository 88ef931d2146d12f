"""A file's text as it may leave the repository: no credentials, and no rows of data.

Each module finds spans of the text, and this one replaces them. `docs/masking.md` has the rules.
"""

import re
from collections.abc import Iterable

from blindspot.evidence.repository.masking import blocks, looks, named, places
from blindspot.evidence.repository.masking.rows import is_data_file, without_rows
from blindspot.evidence.repository.masking.source import Source, Span
from blindspot.evidence.repository.masking.words import MASK, is_made_up

__all__ = ["MASK", "credentials_in", "is_data_file", "masked"]

_FINDERS = (named.spans, places.spans, blocks.spans, looks.spans)
_LINE_CONTENT = re.compile(r"\S(?:[^\n]*\S)?")
_MOST_REPEATED = 100


def masked(text: str, path: str) -> str:
    """A whole file's text without its credentials or rows of data. Line numbers hold."""
    source = Source(without_rows(text, path), path)
    spans = [span for find in _FINDERS for span in find(source)]
    return _replaced(source.text, [*spans, *_repeats(source.text, spans)])


def credentials_in(text: str, path: str) -> set[str]:
    """The values that `masked` would hide in this text."""
    source = Source(text, path)
    return {text[start:end] for find in _FINDERS for start, end in find(source)}


def _repeats(text: str, spans: list[Span]) -> Iterable[Span]:
    """Where a credential stands again in the file, in a place that would not give it away."""
    values = dict.fromkeys(text[start:end] for start, end in spans if 8 <= end - start <= 200)
    for value in list(filter(is_made_up, values))[:_MOST_REPEATED]:
        at = text.find(value)
        while at >= 0:
            yield at, at + len(value)
            at = text.find(value, at + len(value))


def _replaced(text: str, spans: list[Span]) -> str:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    parts, done = [], 0
    for start, end in merged:
        parts += [text[done:start], _LINE_CONTENT.sub(MASK, text[start:end])]
        done = end
    return "".join([*parts, text[done:]])
