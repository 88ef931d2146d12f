"""Reading JSON as models write it: with bare backslashes, trailing commas and comments.

RapidJSON does the reading, and guesses nothing: a reply that was cut off, or that could mean two
things, is an error.
"""

import re
from collections.abc import Iterator
from typing import Any

import rapidjson

from blindspot.core.messages import Message

# A run of ASCII with no space, such as a pattern or a path.
_WORD = re.compile(r"(?:[!#-\[\]-~]|\\.)+", re.S)
_ESCAPE = re.compile(r"""\\(?:(?P<sure>["\\/]|u[0-9a-fA-F]{4})|(?P<likely>[nrt'])|.)""", re.S)
# Not before `\n`, since "Option C:" may well end a line.
_DRIVE = re.compile(r"\b[A-Z]:\\[rt]\w")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.S)
_STRING_OR_BRACKET = re.compile(rf"{_STRING.pattern}|[][{{}}]", re.S)
_CONTROLS = {code: f"\\u{code:04x}" for code in range(32)}
_CLOSERS = {"{": "}", "[": "]"}
_DEEPEST = 50


def read_object(text: str) -> Any:
    """Parses one JSON object leniently. Raises ValueError if it cannot."""
    lenient = rapidjson.PM_TRAILING_COMMAS | rapidjson.PM_COMMENTS
    return rapidjson.loads(_STRING.sub(_escaped, text), parse_mode=lenient)


def end_of_object(text: str, start: int) -> int:
    """Returns where the object that opens at `start` ends, or raises ValueError."""
    for end, still_open in _closings(text, start):
        if not still_open:
            return end
    raise ValueError(Message("an object or a string is not closed"))


def object_so_far(text: str) -> Any:
    """Parses the first object of a reply that is still arriving, up to its last closing bracket."""
    start = text.index("{")
    end, closers = max(_closings(text, start), default=(start + 1, "}"))
    return read_object(text[start:end] + closers)


def _closings(text: str, start: int) -> Iterator[tuple[int, str]]:
    """Yields the place after each closing bracket of one object, and the brackets still due."""
    closers = ""
    for token in _STRING_OR_BRACKET.finditer(text, start):
        if token[0] in _CLOSERS:
            closers = _CLOSERS[token[0]] + closers
            if len(closers) > _DEEPEST:
                raise ValueError(Message("it is nested too deeply"))
        elif token[0] in _CLOSERS.values():
            closers = closers[1:]
            yield token.end(), closers
            if not closers:
                return


def _escaped(string: re.Match[str]) -> str:
    return _WORD.sub(_keep_backslashes, string[0]).translate(_CONTROLS)


def _keep_backslashes(word: re.Match[str]) -> str:
    """Doubles the backslashes of a word that are not meant as escapes.

    One backslash that is no escape shows that the `\\t` or `\\n` beside it is none either.
    No model means a backspace or a form feed, so `\\b` and `\\f` count as no escape.
    """
    all_escapes = all(escape.lastgroup for escape in _ESCAPE.finditer(word[0]))
    if all_escapes and not _DRIVE.search(word[0]):
        return _ESCAPE.sub(lambda escape: "'" if escape[0] == "\\'" else escape[0], word[0])
    return _ESCAPE.sub(lambda escape: escape[0] if escape["sure"] else f"\\{escape[0]}", word[0])
