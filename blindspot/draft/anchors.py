"""Checking, in code, that what a model points at stands in the draft."""

import re

from blindspot.core.report import Anchor
from blindspot.core.text import sentences, terms
from blindspot.draft.model import Draft, Passage

_MIN_QUOTE = 6
_MAX_QUOTE = 400
# Models drop emphasis, rewrap lines and straighten quotation marks when they copy.
_SIGNIFICANT = re.compile(r"[^\s*_`\"'‘’“”>]")
# A link in Markdown, reStructuredText or AsciiDoc. A reader sees only the words in its one group.
_LINK = re.compile(
    r"!?\[([^\[\]]{1,500})\](?:\((?:[^()]|\([^()]{0,200}\)){0,2000}\)|\[[^\[\]]{0,200}\])"
    r"|`([^`<]{1,500})<[^<>`]{1,2000}>`__?"
    r"|\b(?:https?|link|xref):[^\s\[\]]{1,2000}\[([^\[\]]{1,500})\]"
    r"|<(https?://[^\s<>]{1,2000})>"
)


def find_quote(draft: Draft, quote: str, hint: int = 0) -> Anchor | None:
    """The draft's own text for `quote`, looked for first in the passage numbered `hint`."""
    wanted = _skeleton(quote.strip(" .…。"))
    return _in_passages(draft, wanted, hint) if len(wanted) >= _MIN_QUOTE else None


def find_copied(draft: Draft, words: str) -> Anchor | None:
    """The place of words that a person copied from the draft, however few, or from a heading."""
    wanted = _skeleton(_without_targets(words.strip(" .…。#=")))
    if not wanted:
        return None
    headings = [(_skeleton(heading.quote), heading) for heading in _headings(draft)]
    whole = (heading for skeleton, heading in headings if wanted == skeleton.strip(".…。"))
    part = (heading for skeleton, heading in headings if wanted in skeleton)
    return next(whole, None) or _in_passages(draft, wanted) or next(part, None)


def _headings(draft: Draft) -> list[Anchor]:
    return [Anchor(line=s.line, quote=s.heading[:_MAX_QUOTE]) for s in draft.sections if s.heading]


def _in_passages(draft: Draft, skeleton: str, hint: int = 0) -> Anchor | None:
    found = (_quoted(p, skeleton) for p in (draft.passage(hint), *draft.passages) if p)
    return next(filter(None, found), None)


def _without_targets(text: str) -> str:
    """The text with all of each link but its words blanked, so that every offset stays."""

    def blanked(link: re.Match[str]) -> str:
        start, end = link.span(link.lastindex or 0)
        return " " * (start - link.start()) + text[start:end] + " " * (link.end() - end)

    return _LINK.sub(blanked, text)


def _span(text: str, skeleton: str) -> tuple[int, int] | None:
    if not skeleton or (at := _skeleton(text).find(skeleton)) < 0:
        return None
    offsets = [found.start() for found in _SIGNIFICANT.finditer(text)]
    return offsets[at], offsets[at + len(skeleton) - 1] + 1


def _quoted(passage: Passage, skeleton: str) -> Anchor | None:
    span = _span(passage.text, skeleton) or _span(_without_targets(passage.text), skeleton)
    if not span:
        return None
    start, end = span
    for link in _LINK.finditer(passage.text):  # A link that it holds one end of is taken whole.
        if start < link.start() < end or start < link.end() < end:
            start, end = min(start, link.start()), max(end, link.end())
    for mark in ("`", "**"):  # Emphasis or code that it holds one end of is taken whole.
        if mark in passage.text[start:end]:
            if passage.text.endswith(mark, 0, start):
                start -= len(mark)
            if passage.text.startswith(mark, end):
                end += len(mark)
    return _anchor(passage, start, passage.text[start:end])


def find_again(draft: Draft, anchor: Anchor, hint: int) -> Anchor | None:
    """An earlier text's quote, in the passage numbered `hint` or else nearest to its old line."""
    headings = [heading for heading in _headings(draft) if heading.quote == anchor.quote]
    hinted = draft.passage(hint)
    stayed = any(heading.line == anchor.line for heading in headings)
    if stayed or (headings and not (hinted and anchor.quote in hinted.text)):
        return min(headings, key=lambda heading: abs(heading.line - anchor.line))
    nearest = sorted(draft.passages, key=lambda p: (p.number != hint, abs(p.line - anchor.line)))
    for passage in nearest:
        if (at := passage.text.find(anchor.quote)) >= 0:
            return _anchor(passage, at, anchor.quote)
        if passage.number == hint and (rewrapped := _quoted(passage, _skeleton(anchor.quote))):
            return rewrapped
    return find_quote(draft, anchor.quote)


def closest_sentence(passage: Passage, about: str) -> Anchor:
    """The sentence of `passage` that shares most with `about`."""
    wanted = terms(about)
    offset, text = max(sentences(passage.text), key=lambda item: len(wanted & terms(item[1])))
    return _anchor(passage, offset, text)


def passage_of(draft: Draft, anchor: Anchor) -> Passage | None:
    """The passage that holds an anchor's quote."""
    starts_above = [passage for passage in draft.passages if passage.line <= anchor.line]
    return next((p for p in reversed(starts_above) if anchor.quote in p.text), None)


def _anchor(passage: Passage, offset: int, text: str) -> Anchor:
    return Anchor(line=passage.line + passage.text.count("\n", 0, offset), quote=text[:_MAX_QUOTE])


def _skeleton(text: str) -> str:
    """The text in lower case, without the spaces and marks that copying may change."""
    return "".join(character.lower()[0] for character in _SIGNIFICANT.findall(text))
