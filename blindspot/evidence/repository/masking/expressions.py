"""The strings in an expression that can become its value."""

import re
from collections.abc import Iterator

from blindspot.evidence.repository.masking.source import STRING, Source, Span, last_group
from blindspot.evidence.repository.masking.words import is_about

_PIECE = re.compile(rf"{STRING}|(?:\[\])?[\w.:!]*+[(\[{{]|[)\]}},;\n]|\w++| #| //")
# A call that hands on the literal that it is given, such as SecretStr("…") or []byte("…").
_HANDS_ON = re.compile(
    r"(?i)(?:str|string|secret|some|from|of|new|bytes?|sensitive|password|plaintext|field|md5"
    r"|sha\d*|(?:en|de)code\w*|hash\w*|crypt|state|array|list|set|vec!)[(\[{]$"
)
_GOES_ON = re.compile(r"(?:(?<=[|&?+])|(?<=[|&?+]\r))\n|\n\s{0,80}+(?:\|\||[?+:.])")
_FETCHES = re.compile(r"(?i)get(?!bytes)|env|read|fetch|load|lookup|param|config|char|\.secret")
_REACH = 600


def fetches(call: str) -> bool:
    """Whether a call so named looks a credential up by a name that it is given."""
    return bool(_FETCHES.search(call))


def strings_of(source: Source, at: int, is_tuple: bool) -> Iterator[Span]:
    """Those of the expression that starts here, but for keys, subscripts and arguments.

    With `is_tuple` a comma does not end it, as in `user, password = "a", "b"`.
    """
    text = source.text
    hands_on: list[bool] = []  # For each bracket that is open.
    for piece in _PIECE.finditer(text, at, at + _REACH):
        mark, previous = piece[0], text[piece.start() - 1]
        if piece.lastindex:
            is_key = re.match(r":| ?=>| ?[=!]=| in ", text[piece.end() : piece.end() + 4])
            lead = text[max(piece.start() - 40, at) : piece.start()]
            is_other = re.search(r"[=!]= ?$|\w ?= ?$|[(,] ?\w+: $| in $", lead)
            field = re.search(r"""(\w+)["']: $""", lead)
            is_setting = hands_on and field and is_about(field[1])
            if all(hands_on) and not (is_key or is_other or is_setting):
                yield last_group(piece)
        elif mark[-1] in "([{":
            if mark == "{" and not hands_on and piece.start() > at:
                return  # A block of statements.
            is_grouping = len(mark) == 1 and previous not in ")]"
            hands_on.append(is_grouping or bool(_HANDS_ON.search(mark) and not fetches(mark)))
        elif mark in ")]}":
            if not hands_on:
                return
            hands_on.pop()
        elif mark == "\n":
            if not hands_on and not _GOES_ON.match(text, piece.start()):
                return
        elif mark == ",":
            if not hands_on and not is_tuple:
                return
        elif mark in (";", " #", " //", "function", "lambda", "async"):
            return
