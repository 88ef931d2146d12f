"""The options that a draft says it considered."""

import re

from blindspot.draft.header import labelled
from blindspot.draft.headings import as_shown, plain_name, role_of
from blindspot.draft.model import Section

_NUMBERED = re.compile(
    r"(?:option|alternative|solution|possibilité|選択肢|オプション|案) ?"
    r"(?:\d+|(?<![a-z])(?-i:[A-Z]))(?![a-z])"
    r"[\s:：.)\\\-–—]*(.*)",
    re.I,
)
_VERDICT = re.compile(r"\s?[(（](採用|不採用|却下|chosen|selected|rejected)[)）]$", re.I)
_Y_STATEMENT = re.compile(
    r"we decided for (.{1,300}?),? and (?:against|neglected) (.{1,300}?),? to achieve", re.I
)
_CRITERIA = re.compile(r"|criteri(a|on)|aspect|factor|観点|評価軸|評価項目|項目", re.I)
_INTRODUCES = re.compile(r"(options|alternatives|選択肢).{0,40}[:：]$", re.I)


def find_options(sections: list[Section]) -> list[str]:
    """The options' names, from the first way of writing them that yields any."""
    for finder in (_numbered, _listed, _introduced, _y_statement):
        if found := finder(sections):
            names = (_VERDICT.sub("", as_shown(name)) for name in found)
            return list(dict.fromkeys(filter(None, names)))
    return []


def is_numbered_option(heading: str) -> bool:
    return bool(_NUMBERED.match(heading))


def _numbered(sections: list[Section]) -> list[str]:
    """Headings and bold lines such as `Option A: Postgres`."""
    names = []
    for section in sections:
        if found := _NUMBERED.match(section.heading):
            first = section.passages[0].text.split("\n")[0] if section.passages else ""
            names.append(found[1] or re.sub(r" \(.*|\.$", "", first))
    if not names:
        starts = (re.match(r"\*\*(.{1,200}?)\*\*", p.text) for s in sections for p in s.passages)
        names = [found[1] for bold in starts if bold and (found := _NUMBERED.match(bold[1]))]
    return names if len(names) > 1 else []


def _listed(sections: list[Section]) -> list[str]:
    """The list, the subheadings or the table under an options heading."""
    for at, section in enumerate(sections):
        if role_of(section.heading) != "options":
            continue
        if items := [passage.text for passage in section.passages if passage.kind == "item"]:
            return items
        names = []
        for later in sections[at + 1 : at + 100]:
            if later.level <= section.level:
                break
            if later.level == section.level + 1:
                names.append(later.heading)
        lines = [line for passage in section.passages for line in passage.text.split("\n")]
        if found := names or _tabled([line for line in lines if line.startswith("|")]):
            return found
    return []


def _tabled(lines: list[str]) -> list[str]:
    """A table's options. They are its rows, unless they head its columns."""
    rows = [[plain_name(cell) for cell in line.split("|")[1:]] for line in lines]
    rows = [row for row in rows if "".join(row).strip(" -:")]
    if not rows:
        return []
    corner, *heads = rows[0]
    in_columns = any(map(_NUMBERED.match, heads)) or _CRITERIA.fullmatch(corner)
    by_row = any(_NUMBERED.match(row[0]) for row in rows[1:])
    names = heads if in_columns and not by_row else [row[0] for row in rows[1:]]
    return [(found[1] if (found := _NUMBERED.match(name)) else "") or name for name in names]


def _introduced(sections: list[Section]) -> list[str]:
    """A list after a sentence such as `We discussed three options:`, or `Options: a, b`."""
    for section in sections:
        for at, passage in enumerate(section.passages):
            names = []
            if _INTRODUCES.search(passage.text[-100:]):
                for later in section.passages[at + 1 : at + 100]:
                    if later.kind == "item":
                        names.append(later.text)
                    elif later.kind != "subitem":
                        break
            elif (pair := labelled(passage.text)) and role_of(pair[0], exact=True) == "options":
                names = re.split(r"[,;、]", pair[1].rstrip(".。"))
            if len(names) > 1:
                return names
    return []


def _y_statement(sections: list[Section]) -> list[str]:
    for section in sections:
        if found := _Y_STATEMENT.search(plain_name(" ".join(p.text for p in section.passages))):
            return [found[1], *re.split(r", (?:and |or )?| or ", found[2])]
    return []
