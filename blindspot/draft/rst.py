"""reStructuredText as blocks, by docutils."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.draft.blocks import Block, text_between

_SETTINGS = {
    "report_level": 5,
    "halt_level": 5,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "syntax_highlight": "none",
    "line_length_limit": 2**31,
}
_LEAVES = (nodes.title, nodes.paragraph, nodes.FixedTextElement)
# These hold their text in a form of their own, so their lines are taken as they stand.
_OPAQUE = (nodes.table, nodes.system_message, nodes.field_list, nodes.figure, nodes.footnote)


def parse(lines: list[str]) -> Iterator[Block]:
    """The blocks of the tree, and as text whatever lies between them, such as a directive."""
    done = 0
    for node, start, end in _located(_tree(lines), lines):
        if start < done:
            continue
        yield from _paragraphs(lines, done, start)
        done = end
        if not isinstance(node, nodes.comment):
            yield _block(node, lines, start, end)
    yield from _paragraphs(lines, done, len(lines))


def _tree(lines: list[str]) -> nodes.document:
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(_SETTINGS)
    tree = utils.new_document("draft", settings)
    text = "\n".join(" ".join(line.splitlines()) for line in lines)  # U+2028 starts no line.
    # Inline markup stays as it was written. Docutils' parser for it is not linear.
    inliner: Any = states.Inliner()
    inliner.parse = lambda text, *_: ([nodes.Text(text)], [])
    try:
        Parser(inliner=inliner).parse(text, tree)
    except RecursionError:
        raise BlindspotError(
            Message("The draft's headings nest too deeply; flatten them.")
        ) from None
    return tree


def _located(parent: nodes.Element, lines: list[str]) -> Iterator[tuple[nodes.Element, int, int]]:
    """Each title, paragraph, listing and comment, with the slice of `lines` that holds it."""
    for node in parent.children:
        if not isinstance(node, nodes.Element) or isinstance(node, _OPAQUE):
            continue
        if not isinstance(node, nodes.TextElement):
            yield from _located(node, lines)
        elif isinstance(node, _LEAVES) and (span := _span(node, lines)):
            yield node, *span


def _span(node: nodes.Element, lines: list[str]) -> tuple[int, int] | None:
    """Where the node's text stands.

    Docutils gives the first line of some nodes, the last of others, and a title's underline.
    """
    own = [line.split() for line in node.astext().split("\n")]
    if isinstance(node, nodes.paragraph):  # Its text has lost the `::` that opens a listing.
        own = [line.split() for line in node.rawsource.split("\n")]
    if not node.line or not own[0]:
        return None
    starts = [node.line - 1, node.line - 2, node.line, node.line + 1, node.line - len(own)]
    for start in [*starts, node.line - len(own) - 1]:
        there = [line.split() for line in lines[start : start + len(own)]] if start >= 0 else []
        if there and there[1:] == own[1:] and there[0][-len(own[0]) :] == own[0]:
            return start, start + len(own)
    return None


def _block(node: nodes.Element, lines: list[str], start: int, end: int) -> Block:
    block = Block("text", start + 1, end, text_between(lines, start, end))
    if isinstance(node, nodes.FixedTextElement):
        return replace(block, kind="code")
    if isinstance(node.parent, nodes.section) and isinstance(node, nodes.title):
        return replace(block, kind="heading", level=min(_depth(node, nodes.section), 6))
    depth = _depth(node, nodes.list_item)
    text = block.text.lstrip()
    if isinstance(node.parent, nodes.list_item) and node.parent[0] is node:
        marker, _, rest = text.partition(" ")
        if rest and not node.rawsource.startswith(f"{marker} "):
            text = rest.lstrip()
        return replace(block, kind="item" if depth == 1 else "subitem", text=text, level=depth)
    return replace(block, kind="subitem" if depth else "text", text=text, level=depth)


def _depth(node: nodes.Element, kind: type[nodes.Element]) -> int:
    """How many nodes of this kind lie around the node."""
    depth = 0
    while node := node.parent:
        if isinstance(node, kind):
            depth += 1
    return depth


def _paragraphs(lines: list[str], start: int, end: int) -> Iterator[Block]:
    """Each run of lines that holds words. An underline or a rule alone holds none."""
    for _, run in groupby(range(start, end), lambda at: bool(lines[at].strip())):
        numbers = list(run)
        text = text_between(lines, numbers[0], numbers[-1] + 1)
        if any(map(str.isalnum, text)):
            is_table = text.lstrip().startswith(("+-", "=="))
            yield Block("table" if is_table else "text", numbers[0] + 1, numbers[-1] + 1, text)
