"""From text to a Draft."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import encodable, language_of, one_line, printable, sentences
from blindspot.draft.blocks import Block
from blindspot.draft.encoding import not_text
from blindspot.draft.exclusions import without_exclusions
from blindspot.draft.files import (
    HTML_SUFFIXES,
    MARKUPS,
    MAX_TEXT_BYTES,
    from_html,
    too_large,
)
from blindspot.draft.front_matter import front_matter
from blindspot.draft.header import all_fields, find_date, find_number
from blindspot.draft.headings import plain_name, role_of
from blindspot.draft.markup import markup_of, parse
from blindspot.draft.model import Draft, Kind, Passage, Role, Section
from blindspot.draft.options import find_options, is_numbered_option
from blindspot.draft.pictures import without_data
from blindspot.draft.status import find_status
from blindspot.draft.title import (
    find_title,
    is_nameless,
    starts_with_fields,
    stated_title,
    title_from_name,
)
from blindspot.draft.unread import count_unread, unread_lines

_PASSAGE_CHARS = 700
_BULLET = re.compile(r"^(?:[-*+]\s|[-*+]$|[・•●■]|[(（]?\d{1,2}(?:[)）．、]|\.(?!\d)))\s*")
# What `git diff`, `git show`, `git format-patch` and `diff -u` write, up to the first hunk.
_DIFF = re.compile(
    r"\s*(?:(?:commit|From) [0-9a-f]{40}\b(?s:.{0,20000}?)\n)?(?:diff -|Index: |(?=--- )).*\n"
    r"(?:.*\n){0,8}?\+\+\+ .*\n@@ -\d|\s*@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@"
)
_HTML = re.compile(
    r"\ufeff?\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*){0,5}<(?:!doctype html|html|head|body|meta)\b"
    r"|\s*<(?:h[12]|div|p|article)\b(?!(?s:.*)^#{1,3} )(?=(?s:.*)>\s*\Z)",
    re.I | re.M,
)


def read_draft(text: str, path: str = "") -> Draft:
    """Reads a text into sections and numbered passages.

    The extension in `path` decides the markup, if it names one. Otherwise the content does.
    """
    name = _name_of(path)
    stem, suffix = os.path.splitext(name.lower())  # noqa: PTH122
    if suffix in HTML_SUFFIXES or (suffix not in MARKUPS and _HTML.match(text)):
        text, name, suffix = from_html(text), name and f"{name[: len(stem)]}.md", ".md"
    text = _normalise(text)
    front, lines = front_matter(text), without_exclusions(text)
    markup = MARKUPS.get(suffix) or markup_of(lines)
    blocks = parse(lines, markup)
    unread = unread_lines(text.split("\n"), blocks)
    sections = _sections(blocks)
    sections = _assign_roles(sections, stated_title(front.fields, sections))
    passages = [passage for section in sections for passage in section.passages]
    fields = all_fields(front.fields, sections)
    options = find_options(sections)
    prose = " ".join(passage.text for passage in passages if passage.kind != "code")
    return Draft(
        text=text,
        name=name,
        unread=count_unread(text, front, blocks, unread),
        unread_lines=unread,
        markup=markup,
        title=find_title(front.fields, sections) or title_from_name(name),
        status=find_status(fields, sections),
        date=find_date(fields, name),
        number=find_number(fields, sections, name),
        language=language_of(prose),
        options=options,
        sections=sections,
        passages=passages,
    )


def compose(title: str, context: str, options: Sequence[str]) -> str:
    """A document from the three fields that a form or a graph's state holds."""
    names = (_BULLET.sub("", one_line(option)) for option in options)
    listed = "\n".join(f"- {name}" for name in names if name)
    parts = [
        title.strip() and f"# {one_line(title)}",
        context.strip() and f"## Context\n\n{context.strip()}",
        listed and f"## Considered options\n\n{listed}",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _name_of(path: str) -> str:
    """The name to read a file under. A README takes its folder's, and an export becomes .md."""
    file = PurePosixPath(encodable(path).replace("\\", "/"))
    stem = file.parent.name if file.stem.lower() in ("readme", "index", "_index") else file.stem
    suffix = ".md" if file.suffix.lower() in (".docx", ".doc", ".pdf") else file.suffix
    return printable(f"{stem or file.stem}{suffix}")


def _normalise(text: str) -> str:
    """The text with plain line ends and no picture data. Raises if it cannot be a draft."""
    text = without_data(text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if (size := len(text.encode("utf-8", "replace"))) > MAX_TEXT_BYTES:
        raise too_large(size)
    clean = printable(text)
    if "\0" in text.rstrip("\0") or len(text) - len(clean) > 8 + len(text) / 20:
        raise not_text()
    if not clean.strip():
        raise BlindspotError(
            Message("The draft is empty; give it a title, a context and the decision.")
        )
    if _DIFF.match(clean):
        raise BlindspotError(
            Message(
                "The draft is a diff, not a document; "
                "give the file itself, or review a pull request's drafts with blindspot pr."
            )
        )
    return unicodedata.normalize("NFC", clean).replace("\xa0", " ")


def _sections(blocks: list[Block]) -> list[Section]:
    """The blocks as passages under their headings, as yet without roles and numbers."""
    sections = [Section("", 0, 1, "other", [])]
    for block in blocks:
        passages = sections[-1].passages
        if block.kind == "heading":
            sections.append(Section(plain_name(block.text), block.level, block.first, "other", []))
        elif block.kind == "table":
            passages.append(Passage(0, block.first, block.text, "text"))
        elif block.kind != "code":
            passages.extend(_split(block.text, block.first, block.kind))
        elif block.text.strip():
            passages.append(Passage(0, block.first, block.text, "code"))
    return [section for section in sections if section.heading or section.passages]


def _split(text: str, line: int, kind: Kind) -> Iterator[Passage]:
    """A long paragraph becomes several passages, broken between sentences."""
    start = 0
    for offset, sentence in sentences(text):
        if offset > start and offset + len(sentence) - start > _PASSAGE_CHARS:
            yield Passage(0, line, text[start:offset].rstrip(), kind)
            line += text.count("\n", start, offset)
            start, kind = offset, "text" if kind == "text" else "subitem"
    if text[start:].strip():
        yield Passage(0, line, text[start:], kind)


def _assign_roles(sections: list[Section], title: str) -> list[Section]:
    """Gives each section its role, or its parent's, and numbers the passages.

    `title` is the one that the front matter or a field states, if any.
    """
    result: list[Section] = []
    parents: list[Section] = []
    count, levels = 0, Counter(section.level for section in sections)
    after_fields = starts_with_fields(sections)
    for section in sections:
        while parents and parents[-1].level >= section.level:
            parents.pop()
        inherited: Role = parents[-1].role if parents and parents[-1].role != "title" else "other"
        # Under a header of fields, a heading with siblings is only the first section.
        if title:
            unlike_title = title not in section.heading
        else:
            unlike_title = after_fields and section.level > 1 and bool(section.passages)
        is_ordinary = unlike_title and levels[section.level] > 1
        if section.level and not is_ordinary and _may_be_title(section, result):
            role: Role = "title"
        elif inherited == "options" or is_numbered_option(section.heading):
            role = "options"  # The cons of an option are not risks of the decision.
        else:
            role = role_of(section.heading) or inherited
        passages = [replace(p, number=n) for n, p in enumerate(section.passages, count + 1)]
        count += len(passages)
        result.append(replace(section, role=role, passages=passages))
        if section.level:
            parents.append(result[-1])
    return result


def _may_be_title(section: Section, earlier: list[Section]) -> bool:
    """Whether this is the first heading that names something, and is no usual section."""
    is_first = len(earlier) < 3 and all(
        not before.level
        or (before.level >= section.level and not before.passages and is_nameless(before.heading))
        for before in earlier
    )
    return is_first and not role_of(section.heading, exact=True)
