"""Counting what stands in a draft's file but reaches no model."""

import re
from collections import Counter
from collections.abc import Iterator

from blindspot.core.messages import Message
from blindspot.core.text import one_line, shorten
from blindspot.draft.blocks import Block
from blindspot.draft.front_matter import FrontMatter, front_matter
from blindspot.draft.headings import plain_name, role_of
from blindspot.draft.model import Draft
from blindspot.draft.pictures import STAND_IN, count_pictures

_WORD = re.compile(r"[^\W_]+")
# A longer number, such as a year, says something, although Markdown takes it for a list's.
_LIST_NUMBERS = re.compile(r"^[\s>]*(?:\d{1,3}|[a-zA-Z#]|[ivx]{1,4})[.)]\s")
# A converter ends a converted file with a comment for each kind of text that it left out.
_LEFT_OUT = re.compile(r"^<!-- Not read: (margin_words|lost_words) (\d{1,9}) -->$", re.M)
# Fields that file or publish a decision, and say nothing about its subject.
_METADATA_FIELD = re.compile(
    r"(?:.*[-_ ])?(?:title|status|state|date|created|updated|modified|id|number|adr|rfc|slug|tags?"
    r"|authors?|owners?|deciders|makers|consulted|informed|reviewers|approvers|stakeholders|teams?"
    r"|category|categories|keywords|labels?|type|version|layout|weight|order|position|parent|draft"
    r"|permalink|url|links?|aliases|lang|toc|supersedes|replaces|amends|by|related|issues?|pr|sig)"
)


def unread_lines(lines: list[str], blocks: list[Block]) -> list[int]:
    """The lines, counted from 1, that hold a word which no block passes on."""
    passed_on: dict[int, set[str]] = {}
    for block in blocks:
        for number, line in enumerate(block.text.split("\n"), block.first):
            text = plain_name(line) if block.kind == "heading" else line
            passed_on[number] = set(_WORD.findall(text))
    return [
        number
        for number, line in enumerate(lines, 1)
        if not passed_on.get(number, set()).issuperset(_WORD.findall(_LIST_NUMBERS.sub("", line)))
    ]


def count_unread(
    text: str, front: FrontMatter, blocks: list[Block], unread: list[int]
) -> dict[str, int]:
    """How much of each kind was left out. `unread` is the result of `unread_lines`."""
    counts = Counter[str]()
    counts["pictures"] = sum(count_pictures(b.text) for b in blocks if b.kind != "code")
    counts["pictures"] += len(re.findall(r"^data:picture-", text, re.M))
    counts["front_matter_fields"] = len(_content_fields(front))
    for kind, count in _LEFT_OUT.findall(text):
        counts[kind] += int(count)
    source = text.split("\n")
    hidden = [source[number - 1] for number in unread]
    counts["hidden_lines"] = sum(not (_LEFT_OUT.match(s) or STAND_IN.search(s)) for s in hidden)
    return {kind: count for kind, count in counts.items() if count > 0}


def unread_warnings(draft: Draft) -> Iterator[str]:
    """A warning for each kind of the author's own content that no model reads.

    Comments, metadata and page headers are counted too, but are not worth a warning.
    """
    if count := draft.unread.get("pictures"):
        yield Message(
            "The draft's pictures ({count}) were not read; say in words what they show.",
            count=count,
        )
    if names := _content_fields(front_matter(draft.text)):
        yield Message(
            "These fields of the draft's front matter were not read: {names}. Move what should be "
            "reviewed into its text.",
            names=shorten(one_line(", ".join(names)), 200),
        )
    if count := draft.unread.get("lost_words"):
        yield Message(
            "Some words in the Word file ({count}), such as those in a chart or a drawing, were "
            "not read; put what should be reviewed into its text.",
            count=count,
        )


def _content_fields(front: FrontMatter) -> list[str]:
    """The names of the fields that hold more than metadata or a switch."""
    return [
        name
        for name, value in front.fields.items()
        if not _METADATA_FIELD.fullmatch(name)
        and role_of(name, exact=True) != "metadata"
        and value.lower() not in ("", "true", "false", "null")
    ]
