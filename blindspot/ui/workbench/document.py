"""The draft as a document, with its findings' passages marked.

Its markup is drawn, but nothing in it is live: no HTML, no links and no pictures.
"""

import functools
import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from blindspot.draft.blocks import Block
from blindspot.draft.exclusions import without_exclusions
from blindspot.draft.headings import without_links
from blindspot.draft.markdown import tidied
from blindspot.draft.markup import parse
from blindspot.draft.model import Markup

_LETTER = re.compile(r"[^\W_]")
_GAP = re.compile(r"\[TODO[^\]<]{0,200}\]")


class Mark(NamedTuple):
    id: str
    number: int
    line: int
    quote: str
    closed: bool


@functools.lru_cache(maxsize=16)
def rendered(text: str, markup: Markup, marks: tuple[Mark, ...]) -> str:
    """The draft as HTML, with a numbered pin at each mark."""
    lines = without_exclusions(text)
    if markup in ("markdown", "plain"):
        tokens = _PARSER.parse("\n".join(tidied(lines)))
    else:
        tokens = list(_tokens_of(parse(lines, markup)))
    pieces = list(_pieces(tokens))
    for mark in marks:
        last = mark.line + mark.quote.count("\n")
        _place(mark, [piece for start, end, piece in pieces if start < last and mark.line <= end])
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _tokens_of(blocks: list[Block]) -> Iterator[Token]:
    """Another markup's blocks, as the tokens that markdown-it draws."""
    depth = 0
    for block in blocks:
        wanted = 0 if block.kind == "heading" else block.level
        yield from _list_edges(depth, wanted)
        depth, lines = wanted, [block.first - 1, block.last]
        if block.kind in ("code", "table"):
            yield Token("code_block", "pre", 0, map=lines, content=block.text)
            continue
        tag = "li" if depth else "p"
        if block.kind == "heading":
            tag = f"h{block.level}"
        (words,) = _PARSER.parseInline(block.text)
        yield from (
            Token("open", tag, 1, map=lines),
            words.copy(map=lines),
            Token("close", tag, -1),
        )
    yield from _list_edges(depth, 0)


def _list_edges(depth: int, wanted: int) -> list[Token]:
    """The tokens that open or close lists, to get from one depth to another."""
    edge = Token("open", "ul", 1) if wanted > depth else Token("close", "ul", -1)
    return [edge] * abs(wanted - depth)


def _pieces(tokens: list[Token]) -> Iterator[tuple[int, int, Token]]:
    """Each run of text, with the lines of its block."""
    start = end = 0
    for token in tokens:
        start, end = token.map or (start, end)
        for piece in token.children or [token]:
            if piece.type in ("text", "code_inline", "fence", "code_block"):
                yield start, end, piece


def _place(mark: Mark, pieces: list[Token]) -> None:
    """Notes the mark on the pieces that hold its quote, or else on all of them.

    The quote is found by its letters, since its markup is gone.
    """
    letters = [(at, m.start()) for at, p in enumerate(pieces) for m in _LETTER.finditer(p.content)]
    wanted = "".join(_LETTER.findall(without_links(mark.quote)))
    found = "".join(pieces[at].content[offset] for at, offset in letters).find(wanted)
    span = letters[found : found + len(wanted)] if found >= 0 and wanted else letters
    if not span:
        return
    (first, start), (last, end) = span[0], span[-1]
    for at in range(first, last + 1):
        own = start if at == first else 0, end + 1 if at == last else len(pieces[at].content)
        pieces[at].meta.setdefault("marks", []).append((*own, mark, at == first))


def _marked(token: Token) -> str:
    """A piece's text as HTML with its marks. They may overlap, so it is cut at every edge."""
    text, spans, parts = token.content, token.meta.get("marks", []), []
    for start, end in pairwise(sorted({0, len(text), *(at for span in spans for at in span[:2])})):
        piece = _GAP.sub(r'<span class="gap">\g<0></span>', escape(text[start:end]))
        if over := [span for span in spans if span[0] <= start < span[1]]:
            pins = "".join(
                f'<button class="pin" data-pin="{escape(mark.id)}">{mark.number}</button>'
                for begins, _, mark, is_first in over
                if is_first and begins == start
            )
            ids = escape(" ".join(span[2].id for span in over))
            closed = ' class="closed"' if all(span[2].closed for span in over) else ""
            piece = f'<mark data-ids="{ids}"{closed}>{pins}{piece}</mark>'
        parts.append(piece)
    return "".join(parts)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    forms = {
        "text": "{}",
        "code_inline": "<code>{}</code>",
        "fence": "<pre>{}</pre>",
        "code_block": "<pre>{}</pre>",
        "image": '<span class="picture">[{}]</span>',
        "link_open": "<u>",
        "link_close": "</u>",
    }

    def draw(renderer: object, tokens: list[Token], at: int, *_: Any) -> str:
        caption = "🖼 " if tokens[at].type == "image" else ""
        return forms[tokens[at].type].format(caption + _marked(tokens[at]))

    for name in forms:
        parser.add_render_rule(name, draw)
    return parser


_PARSER = _parser()
