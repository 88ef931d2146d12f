"""AsciiDoc as blocks. No kept Python library gives its line numbers, so this is a small parser."""

import re
from collections.abc import Iterator

from blindspot.draft.blocks import Block, text_between
from blindspot.draft.model import Kind

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ITEM = re.compile(r"\s*(\*{1,5}|\.{1,5}|-|\d{1,9}\.) +(?=\S)")
# What opens a block whose lines are not parsed. The same line closes it.
_VERBATIM = re.compile(
    r"(?P<code>-{4,}|\.{4,}|\+{4,}|```)(?:(?<=`)\w+)?|(?P<table>[|,:]={3,})|/{4,}"
)
# The edge of an example, sidebar, quotation or open block; a rule; and a list's continuation.
_BOUNDARY = re.compile(r"={4,}|\*{4,}|_{4,}|--|'{3,}|\+|")


def parse(source: list[str]) -> Iterator[Block]:
    """The blocks of an AsciiDoc text. Attributes and macros are text like any other."""
    lines = [line.rstrip() for line in source]
    last_seen = {line: at for at, line in enumerate(lines)}
    markers: list[str] = []  # Those of the lists that are open, the outermost first.
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        opening = _VERBATIM.fullmatch(line)
        closing = opening["code"] or line if opening else ""
        if opening and last_seen.get(closing, 0) > at:  # One that is never closed hides nothing.
            end = lines.index(closing, end) + 1
            if opening["code"]:
                yield Block("code", at + 1, end, text_between(lines, at, end))
            elif opening["table"]:
                rows = ["" if _is_comment(row) else row for row in lines[at:end]]
                yield Block("table", at + 1, end, "\n".join(rows))
        elif heading := _HEADING.fullmatch(line):
            markers = []
            yield Block("heading", end, end, heading[2], len(heading[1]))
        elif not (_BOUNDARY.fullmatch(line) or _is_comment(line)):
            while end < len(lines) and not _ends_paragraph(lines[end]):
                end += 1
            text = text_between(lines, at, end)
            kind: Kind = "subitem"
            if item := _ITEM.match(line):
                markers = _opened(markers, re.sub(r"\d+", "", item[1]))
                text = text[item.end() :]
                kind = "item" if len(markers) == 1 else "subitem"
            elif not (markers and lines[at - 1] == "+"):
                kind, markers = "text", []
            yield Block(kind, at + 1, end, text.lstrip(), len(markers))
        at = end


def _is_comment(line: str) -> bool:
    return line.startswith("//") and not line.startswith("///")


def _ends_paragraph(line: str) -> bool:
    is_block = any(pattern.fullmatch(line) for pattern in (_BOUNDARY, _VERBATIM, _HEADING))
    return is_block or _is_comment(line) or bool(_ITEM.match(line))


def _opened(markers: list[str], marker: str) -> list[str]:
    """The lists that are open at an item: a marker seen before goes back to its own list."""
    if marker in markers:
        return markers[: markers.index(marker) + 1]
    return [*markers, marker]
