"""Markdown and plain text as blocks, by markdown-it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from blindspot.draft.blocks import Block, text_between
from blindspot.draft.exclusions import outside_fences
from blindspot.draft.headings import role_of
from blindspot.draft.model import Kind

_MAX_NESTING = 100
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING}).enable("table")
_PARSER.disable(["inline", "reference"])
_LIST_MARKER = re.compile(r"\A[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")
_LINK_TARGET = re.compile(r"\[[^\]\n]+\]: #\S+|(?:(?:\[[^\]\n]+\]: <?)?data:picture-\w+>?\s*)+")
# A link definition that is used as a comment, and MDX's comment.
_COMMENT = re.compile(
    r"^\[(?://|comment|_\w{0,20})\]: ?(?:#|<>) .*|^\{/\*(?s:(?!\*/\}|\{/\*).)*+\*/\}", re.M
)
_MDX_IMPORT = re.compile(r"""import (?:[\w$]+|[{*].{1,200}) from (['"])[@.][^'"]*\1;? *""")
# What exports leave in Markdown: tags that only lay the page out, and Confluence's name of a space.
_LAYOUT_TAG = re.compile(r"(`[^`]{1,200}`)|</?(?:div|span|font|aside|section)\b[^<>]{0,2000}>")
_SPACE_NAME = re.compile(r'(?<=id="title-text">)[^<:]{1,100} : ')
# Japanese keyboards put a full-width space, or none, after the hashes.
_UNSPACED_HEADING = re.compile(r"^(#{1,6}(?=[^\x00-\x7f])|#{2,6}(?=\w))\s*")


def parse(source: list[str]) -> Iterator[Block]:
    """The blocks of a Markdown or plain text."""
    lines = tidied(source)
    tokens = _PARSER.parse("\n".join(lines))
    depth = 0
    for at, token in enumerate(tokens):
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "heading_open":
            yield Block("heading", start + 1, end, tokens[at + 1].content, int(token.tag[1]))
        elif token.type in ("fence", "code_block"):
            yield Block("code", start + 1, end, text_between(lines, start, end))
        elif token.type == "table_open":
            yield Block("table", start + 1, end, text_between(lines, start, end))
        elif token.type == "paragraph_open":
            text = text_between(lines, start, end)
            kind: Kind = "subitem" if depth else "text"
            if depth == 1 and tokens[at - 1].type == "list_item_open":
                kind = "item"
            if not _LINK_TARGET.fullmatch(text):
                yield Block(kind, start + 1, end, _LIST_MARKER.sub("", text), depth)
        elif token.level >= _MAX_NESTING - 1:  # The parser does not look inside this one.
            yield Block("text", start + 1, end, text_between(lines, start, end))


def tidied(source: list[str]) -> list[str]:
    """The same lines, without comments and layout, and with loosely typed marks made standard."""
    lines = list(source)
    prose = outside_fences(lines)
    text = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines))
    uncommented = text.split("\n")
    for at in prose:
        line = "" if _MDX_IMPORT.fullmatch(uncommented[at]) else uncommented[at]
        lines[at] = _LAYOUT_TAG.sub(lambda found: found[1] or "", _SPACE_NAME.sub("", line))
    is_plain = not any(lines[at].startswith("## ") for at in prose)
    for at in prose:
        if is_plain:
            lines[at] = _marked_up(lines[at], "".join(lines[at + 1 : at + 2]))
        lines[at] = _UNSPACED_HEADING.sub(r"\1 ", lines[at])
    return lines


def _marked_up(line: str, below: str) -> str:
    """In plain text, a line that is just a known heading is one, and a dot is a bullet."""
    is_marked = line[:1] in "#-| " or below.startswith("===")
    if len(line) < 80 and not is_marked and role_of(line, exact=True):
        return f"## {line}"
    if line.startswith(("・", "• ")):
        return f"- {line[1:].lstrip()}"
    return line
