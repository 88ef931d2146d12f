"""A draft's title, wherever its template puts it."""

import re
from collections.abc import Iterator

from blindspot.draft.header import labelled
from blindspot.draft.headings import as_shown, role_of
from blindspot.draft.model import Section

_NUMBERING = re.compile(
    r"^(?:\[?(?:ADR|RFC|[KPJ]EP)[-\s_]?(?:[A-Z]+-)?\d+\]?\s*[-:：.–—]?|\d+[.:]\s|0\d+\s+-?)\s*",
    re.I,
)
_NO_NAME = re.compile(
    r"(drafts?|untitled( document)?|adrs?|rfcs?|notes?|doc(s|ument)?|readme|index|test|te?mp"
    r"|[!-~]{1,2})[ \d]*",
    re.I,
)
# What stands where a title would, but names nothing. Google Docs heads an export with its tab.
_NO_TITLE = re.compile(
    r"\W*+(?:n/?a|none|not applicable|tbd|todo|adr|rfc|[kpj]ep|(?:tab|タブ) ?\d+"
    r"|architect(?:ure|ural) decision record|)\W*+",
    re.I,
)


def find_title(front_fields: dict[str, str], sections: list[Section]) -> str | None:
    """The title in the front matter, the top heading, a field or the first line, in that order."""
    names = [front_fields.get("title", "")]
    for section in sections:
        if section.role == "title":
            named = role_of(section.heading, exact=True) and section.passages
            names.append(section.passages[0].text if named else section.heading)
    for label, value in _labelled_lines(sections):
        # A feature name may be a remark or a list instead, such as `(none for now)`.
        is_remark = "feature" in label.lower() and not re.fullmatch(r"[\w `.-]+", as_shown(value))
        if role_of(label, exact=True) == "title" and not is_remark:
            names.append(value)
    if sections and not sections[0].level:  # Plain text: a short first line that is no sentence.
        first = sections[0].passages[0]
        line = first.text.split("\n")[0]
        alone = line == first.text or labelled(first.text.split("\n")[1])
        field = labelled(line) and not _NUMBERING.match(line)
        in_contents = first.kind != "text" and "](#" in line
        if alone and not (field or in_contents) and len(line) <= 120 and line[-1:] not in ".。:`|":
            names.append(line)
    titles = (_NUMBERING.sub("", as_shown(name))[:300] for name in names if not is_nameless(name))
    return next(titles, None)


def stated_title(front_fields: dict[str, str], sections: list[Section]) -> str:
    """The title that is given in the front matter, or in a field above all headings."""
    above = _fields_above_headings(sections)
    own = (value for label, value in above if role_of(label, exact=True) == "title")
    return front_fields.get("title") or next(own, "")


def title_from_name(name: str) -> str | None:
    """A title made of a file's name, unless that is one such as `draft.md`."""
    words = re.sub(
        r"^(?:\d{4}-\d\d-\d\d|(?:adr|rfc)?[-_]?\d+)[-_ .]*", "", name.rpartition(".")[0], flags=re.I
    )
    words = " ".join(re.sub(r"[-_]| [0-9a-f]{32}$", " ", words).split())  # Notion adds an id.
    return None if not words or _NO_NAME.fullmatch(words) else words[0].upper() + words[1:300]


def is_nameless(heading: str) -> bool:
    """Whether a heading stands where a title would, but names nothing."""
    return bool(_NO_TITLE.fullmatch(_NUMBERING.sub("", as_shown(heading))))


def starts_with_fields(sections: list[Section]) -> bool:
    """Whether several `Label: value` lines stand above all headings, as in a PEP."""
    return len(_fields_above_headings(sections)) > 1


def _labelled_lines(sections: list[Section]) -> Iterator[tuple[str, str]]:
    """`Label: value` lines above and just under the title. Only these can give a title."""
    for section in sections[:2]:
        if section.role == "title" or not section.level:
            for passage in section.passages[:20]:
                yield from filter(None, map(labelled, passage.text.split("\n")))


def _fields_above_headings(sections: list[Section]) -> list[tuple[str, str]]:
    return list(_labelled_lines([section for section in sections[:1] if not section.level]))
