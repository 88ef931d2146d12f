"""The fields of a draft's header, such as its number and date, however they are laid out."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from blindspot.core.text import folded
from blindspot.draft.dates import DATE, first_date
from blindspot.draft.model import Section

_NUMBER = re.compile(
    r"\W{0,3}(?:(?:ADR|RFC|[KPJ]EP|Decision)[-\s_#:]{0,3}(?:[A-Z]+-)?(\d{1,6})(?!\d)"
    r"|(\d{1,5})(?:[.:]\s|\s+[-–—]\s)|(0\d{1,5})\b)",
    re.I,
)
_NUMBER_IN_NAME = re.compile(
    r"(?:(?:[a-z]{1,9}-)?(?:[a-z]{0,2}dr|rfc|[kpj]ep|decision)[-_ ]?(?:[a-z]{1,12}-)?)?"
    r"(\d{1,5})(?:[-_ .]|$)",
    re.I,
)
_DATE_LABEL = re.compile(r"(?:decision )?date|decided(?: on)?|日付|決定日|日時")
_OTHER_DATE_LABEL = re.compile(r".*\bdate\b.*|created|(?:last )?updated|status|ステータス|.{1,4}日")
_TABLE_RULE = re.compile(r"[\s|:+=-]*")
# Between several fields on one line, as in `Status: Accepted | Date: 2026-01-01`.
_NEXT_FIELD = re.compile(r"(?: [|·•/]|[,;]) (?=\**[^\W\d][\w ]{0,20}\**[:：])")
_LABEL_AND_VALUE = re.compile(r"([^:：]{1,60})[:：]\**\s*(\S.*)")
_HTML_CELL_EDGE = re.compile(r"</t[hd]>\s*<t[hd]\b[^<>]{0,500}>")
_HTML_TAG = re.compile(r"</?(?:table|thead|tbody|t[rhd]|b|strong|i|em|code|p)\b[^<>]{0,500}>")
# A usual label that is set off in another way than by a colon on its value's line: by emphasis,
# a dash, brackets, the columns of a plain table, or a line of its own.
_LOOSE_LABEL = re.compile(
    r"^[-*>【 ]{0,9}(status|date|ステータス|日付)"
    r"(?:[*:：】 ]{0,9}\n(?::? *+)(?!.*[:：])|\*\* | [-–—=] |】| {2,}+)(?![:：| ])",
    re.I | re.M,
)

# A label in lower case, without its markup, and what stands beside or under it.
Field = tuple[str, str]


def labelled(line: str) -> tuple[str, str] | None:
    """A line such as `Status: accepted`, split into its label and value."""
    if len(cells := line.strip().split("|")) == 4 and not cells[0] and cells[1].strip(" -:"):
        line = f"{cells[1].strip(' *')}: {cells[2].strip(' *')}"  # A row of a table of properties.
    found = _LABEL_AND_VALUE.match(line.strip().lstrip("-*: "))
    return (found[1], found[2].strip()) if found else None


def opening_sections(sections: list[Section]) -> list[Section]:
    """The text above all headings, and the text just under the title."""
    return [section for section in sections[:3] if section.role == "title" or not section.level]


def all_fields(front_fields: dict[str, str], sections: list[Section]) -> list[Field]:
    """Every labelled value about the draft itself, in the order in which they are written."""
    fields = list(front_fields.items())
    opening = opening_sections(sections)
    top_level = min((s.level for s in sections if s not in opening), default=0)
    for at, section in enumerate(sections):
        # A deeper "Status" further down is that of an option or a task.
        if section.level > top_level and at > 2:
            continue
        texts = [passage.text for passage in section.passages[:20]]
        fields.append(labelled(section.heading) or (section.heading, "\n\n".join(texts)))
        if section in opening or (at < 4 and section.role in ("metadata", "other")):
            fields += [field for text in texts for field in _fields_in(text)]
    return [(_plain_label(label), value) for label, value in fields]


def _plain_label(label: str) -> str:
    """`1. **Status** (ステータス)` becomes `status`."""
    return " ".join(re.findall(r"[^\W\d_]+", re.split(r"\(| / ", folded(label))[0]))


def _fields_in(text: str) -> Iterator[Field]:
    """`Label: value` lines, and the cells of a table with the labels above or beside them."""
    text = _LOOSE_LABEL.sub(r"\1: ", _without_html(text))
    lines = [line for line in text.split("\n") if not _TABLE_RULE.fullmatch(line)]
    rows = [line.strip().strip("|").split("|") for line in lines if "|" in line]
    if len(rows) == 2 and len(rows[0]) == len(rows[1]):
        yield from zip(rows[0], rows[1], strict=True)
    yield from ((row[0], row[1]) for row in rows if len(row) == 2)
    if text.startswith("|==="):  # AsciiDoc may give each cell a line of its own.
        yield from pairwise(row[0] for row in rows if len(row) == 1)
    for line in lines:
        parts = [line] if line.startswith("|") else _NEXT_FIELD.split(line)
        yield from filter(None, map(labelled, parts))


def _without_html(text: str) -> str:
    """The text with HTML's tables and line breaks written as in Markdown, and without emphasis."""
    if not text.startswith("|"):  # In a Markdown table, a line break does not end the row.
        text = re.sub(r"<br ?/?>|</tr>", "\n", text)
    return _HTML_TAG.sub("", _HTML_CELL_EDGE.sub(" | ", text))


def find_date(fields: list[Field], name: str) -> date | None:
    """The date of the decision; else another date in its header; else that in its file's name."""
    values = [value for label, value in fields if _DATE_LABEL.fullmatch(label)]
    values += [value for label, value in fields if _OTHER_DATE_LABEL.fullmatch(label)]
    values.append(re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", name))
    return next(filter(None, map(first_date, values)), None)


def find_number(fields: list[Field], sections: list[Section], name: str) -> int | None:
    """The decision's number in its log.

    The file's name comes first: links use it, and a title is often left as it was copied.
    """
    if not DATE.match(name) and (found := _NUMBER_IN_NAME.match(name)):
        return int(found[1])
    titles = [section.heading for section in sections if section.role == "title"]
    titles += [value for label, value in fields if label == "title"]
    titles += [f"{label} {value}" for label, value in fields if label in ("adr", "pep", "jep")]
    for title in titles:
        if found := _NUMBER.match(title):
            return int(found[1] or found[2] or found[3])
    return None
