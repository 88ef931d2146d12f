"""From text to a Draft."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from blindspot.core.errors import BlindspotError
from blindspot.core.text import encodable, language_of, one_line, printable, sentences
from blindspot.draft.exclusions import outside_fences, without_exclusions
from blindspot.draft.files import (
    HTML_SUFFIXES,
    MARKUPS,
    MAX_TEXT_BYTES,
    from_html,
    not_text,
    too_large,
)
from blindspot.draft.header import (
    all_fields,
    find_date,
    find_number,
    find_title,
    is_nameless,
    starts_with_fields,
    stated_title,
    title_from_name,
)
from blindspot.draft.headings import plain_name, role_of
from blindspot.draft.markup import as_markdown, markup_of
from blindspot.draft.model import Draft, Kind, Passage, Role, Section
from blindspot.draft.options import find_options, is_numbered_option
from blindspot.draft.pictures import count_pictures, without_data
from blindspot.draft.status import find_status

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table")
_PARSER.disable(["inline", "reference"])
_PASSAGE_CHARS = 700
_LIST_MARKER = re.compile(r"\A[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")
_BULLET = re.compile(r"^(?:[-*+]\s|[-*+]$|[・•●■]|[(（]?\d{1,2}(?:[)）．、]|\.(?!\d)))\s*")
_LINK_TARGET = re.compile(r"\[[^\]\n]+\]: #\S+|(?:(?:\[[^\]\n]+\]: <?)?data:picture-\w+>?\s*)+")
_HTML = re.compile(
    r"\ufeff?\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*){0,5}<(?:!doctype html|html|head|body|meta)\b"
    r"|\s*<(?:h[12]|div|p|article)\b(?!(?s:.*)^#{1,3} )(?=(?s:.*)>\s*\Z)",
    re.I | re.M,
)


def read_draft(text: str, path: str = "") -> Draft:
    """The extension in `path` decides the markup, if it names one. Otherwise the content does."""
    name = _name_of(path)
    stem, suffix = os.path.splitext(name.lower())  # noqa: PTH122
    if suffix in HTML_SUFFIXES or (suffix not in MARKUPS and _HTML.match(text)):
        text, name, suffix = from_html(text), name and f"{name[: len(stem)]}.md", ".md"
    text = _normalise(text)
    markup = MARKUPS.get(suffix) or markup_of(without_exclusions(text, None)[0])
    lines, fields = without_exclusions(text, markup)
    unread = _unread(text, lines)
    found = list(_without_pasted_report(list(_sections(as_markdown(lines, markup)))))
    sections = _assign_roles(found, stated_title(fields, found))
    passages = [passage for section in sections for passage in section.passages]
    header = all_fields(fields, sections)
    options = find_options(sections)
    prose = " ".join(passage.text for passage in passages if passage.kind != "code")
    return Draft(
        text=text,
        name=name,
        unread=unread,
        markup=markup,
        title=find_title(fields, sections) or title_from_name(name),
        status=find_status(header, sections),
        date=find_date(header, name),
        number=find_number(header, sections, name),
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
    """A README stands for its folder. A file that is converted has become Markdown."""
    file = PurePosixPath(encodable(path).replace("\\", "/"))
    stem = file.parent.name if file.stem.lower() in ("readme", "index", "_index") else file.stem
    suffix = ".md" if file.suffix.lower() in (".docx", ".doc", ".pdf") else file.suffix
    return printable(f"{stem or file.stem}{suffix}")


def _unread(text: str, lines: list[str]) -> dict[str, int]:
    kept = (bool(line.strip()) for line in lines)
    hidden = sum(
        bool(line.strip()) and not on for line, on in zip(text.split("\n"), kept, strict=True)
    )
    pictures = count_pictures("\n".join(lines[at] for at in outside_fences(lines)))
    return {what: n for what, n in {"pictures": pictures, "hidden_lines": hidden}.items() if n}


def _normalise(text: str) -> str:
    text = without_data(text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if (size := len(text.encode("utf-8", "replace"))) > MAX_TEXT_BYTES:
        raise too_large(size)
    clean = printable(text)
    if "\0" in text.rstrip("\0") or len(text) - len(clean) > 8 + len(text) / 20:
        raise not_text()
    if not clean.strip():
        raise BlindspotError("The draft is empty; give it a title, a context and the decision.")
    return unicodedata.normalize("NFC", clean).replace("\xa0", " ")


def _sections(lines: list[str]) -> Iterator[Section]:
    section = Section("", 0, 1, "other", [])
    tokens = _PARSER.parse("\n".join(lines))
    depth = 0
    for at, token in enumerate(tokens):
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
        if token.map is None:
            continue
        start, end = token.map
        source = "\n".join(line.rstrip() for line in lines[start:end]).rstrip()
        if token.type == "heading_open":
            yield section
            heading = plain_name(tokens[at + 1].content)
            section = Section(heading, int(token.tag[1]), start + 1, "other", [])
        elif token.type in ("fence", "code_block", "table_open") and source.strip():
            kind: Kind = "text" if token.type == "table_open" else "code"
            section.passages.append(Passage(0, start + 1, source, kind))
        elif token.type == "paragraph_open" and not _LINK_TARGET.fullmatch(source):
            first = depth == 1 and tokens[at - 1].type == "list_item_open"
            kind = "item" if first else "subitem" if depth else "text"
            section.passages.extend(_split(_LIST_MARKER.sub("", source), start + 1, kind))
    yield section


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


def _without_pasted_report(sections: list[Section]) -> Iterator[Section]:
    """A report whose markers were lost on the way still has its heading."""
    skip_below = None
    for section in sections:
        if section.heading.casefold() == "blind-spot report":
            skip_below = section.level
        elif skip_below is None or section.level <= skip_below:
            skip_below = None
            if section.heading or section.passages:
                yield section


def _assign_roles(sections: list[Section], stated: str) -> list[Section]:
    """Give each section its role, or its parent's, and number the passages."""
    result: list[Section] = []
    parents: list[Section] = []
    count, levels = 0, Counter(section.level for section in sections)
    after_fields = starts_with_fields(sections)
    for section in sections:
        while parents and parents[-1].level >= section.level:
            parents.pop()
        inherited: Role = parents[-1].role if parents and parents[-1].role != "title" else "other"
        # Under a header of fields, a heading with siblings is only the first section.
        is_section = (
            stated not in section.heading
            if stated
            else after_fields and section.level > 1 and section.passages
        )
        one_of_several = is_section and levels[section.level] > 1
        if section.level and not one_of_several and _may_be_title(section, result):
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
    is_first = len(earlier) < 3 and all(
        not before.level
        or (before.level >= section.level and not before.passages and is_nameless(before.heading))
        for before in earlier
    )
    return is_first and not role_of(section.heading, exact=True)
