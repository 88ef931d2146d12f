"""The risks that a draft's own Risks sections state, in whatever words and layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from blindspot.core.report import Acceptance
from blindspot.core.text import folded, one_line, shorten
from blindspot.draft.headings import as_shown
from blindspot.draft.model import Draft, Passage, Section
from blindspot.draft.placing import last_line
from blindspot.draft.risk_entries import LEAD, entry_from

MENTION = re.compile(r"risk|リスク|懸念", re.I)
_NAMES_RISKS = re.compile(
    r"\brisks\b|^[\W\d]*risk( assessment| analysis| register| (and|&) mitigations?)?\W*$"
    r"|(リスク|懸念事項|懸念点)($|[\s・/(:と]|および|及び|評価|分析|一覧)"
)
_NAMES_REMEDIES = re.compile(
    r"[\W\d]*((risk )?mitigat|countermeasure|(リスク)?(対策|緩和策|軽減策))"
)
# A paragraph that stands for a heading, such as **Negative / Risks:**.
_LABEL = re.compile(r"\*+[^*\n.。]{1,90}\*+\s?[:：]?|[^\n.。]{1,30}[:：]")
_SAYS_NOTHING = re.compile(
    r"\W*(|tbd|todo|none( \w+){0,3}|no( \w+){0,2} risks?( \w+){0,3}"
    r"|(n/a|optional section)\b[^.]*(\. talk about any risks here)?"
    r"|(特に)?(なし|無し|ありません))\W*"
)
# Markdown takes a list whose bullets are dots for a paragraph.
_DOTTED_ITEM = re.compile(r"^[・•●](.+(?:\n(?![・•●]).+)*)", re.M)
_TABLE_RULE = re.compile(r"[\s|:=+-]+")
_TERMS_COLUMN = re.compile(r"owner|look again|担当|見直し日")
_MOST_CHARS = 300


@dataclass(frozen=True)
class StatedRisk:
    """`terms` are empty unless it gives them as an accepted risk's entry would."""

    text: str
    line: int
    terms: Acceptance


def stated_risks(draft: Draft) -> list[StatedRisk]:
    """Each item, table row or paragraph under a heading that names risks, but no accepted risk."""
    found, lines = [], draft.text.split("\n")
    for passage in _risk_passages(draft):
        text = as_shown(passage.text).replace("`", "")
        says = folded(text)
        if not (LEAD.search(text) or _SAYS_NOTHING.fullmatch(says) or _NAMES_REMEDIES.match(says)):
            terms = entry_from([passage], draft.markup, lines).terms
            found.append(StatedRisk(shorten(text, _MOST_CHARS), passage.line, terms))
    return found


def _names_risks(name: str) -> bool:
    name = folded(name).strip("* ")
    return bool(_NAMES_RISKS.search(name)) and not _NAMES_REMEDIES.match(name)


def _is_about_risks(section: Section) -> bool:
    return section.role != "title" and _names_risks(section.heading)


def _risk_passages(draft: Draft) -> Iterator[Passage]:
    """One passage for each risk. The risks of an option that was only weighed are left out."""
    above: list[Section] = []
    for section in draft.sections:
        parents = [one for one in above if one.level < section.level]
        above = [*parents, section]
        if section.role == "options":
            continue
        passages = _whole(section.passages)
        if _is_about_risks(section):
            yield from _under_labels(passages, True)
        elif not any(map(_is_about_risks, parents)):
            yield from _under_labels(passages, False)
        elif _is_about_risks(parents[-1]):  # Each risk has a heading of its own.
            text = " ".join(passage.text for passage in passages)
            title = f"{section.heading.rstrip(':：')}: {text}" if text else section.heading
            yield Passage(0, section.line, one_line(title), "text")


def _whole(passages: list[Passage]) -> list[Passage]:
    """Each item with what is nested in it, and each long paragraph in one piece."""
    whole: list[Passage] = []
    end = 0
    for passage in passages:
        if passage.kind == "code":
            continue
        runs_on = whole and passage.kind == whole[-1].kind == "text" and passage.line <= end + 1
        if whole and (passage.kind == "subitem" or (runs_on and not passage.text.startswith("|"))):
            joint = "\n" if passage.line > end else " "
            whole[-1] = replace(whole[-1], text=f"{whole[-1].text}{joint}{passage.text}")
        else:
            whole.append(passage)
        end = last_line(passage)
    return whole


def _under_labels(passages: list[Passage], in_risks: bool) -> Iterator[Passage]:
    """The risks among a section's passages. A label starts a part, of risks or otherwise."""
    parts: list[tuple[bool, list[Passage]]] = [(in_risks, [])]
    for passage in passages:
        if passage.kind == "text" and _LABEL.fullmatch(passage.text):
            goes_on = in_risks and not _NAMES_REMEDIES.match(folded(passage.text))
            parts.append((goes_on or _names_risks(passage.text), []))
        elif not in_risks and passage.kind == "text" and parts[-1][1]:
            parts.append((False, []))  # Prose ends the list under a label.
        else:
            parts[-1][1].append(passage)
    for holds_risks, part in parts:
        if holds_risks:
            listed = [row for passage in part for row in _rows(passage)]
            yield from listed or part  # Beside a list, prose only leads in or comments.


def _rows(passage: Passage) -> Iterator[Passage]:
    """A list's item, or each row of a table with its cells named by their columns."""
    if passage.kind == "item":
        yield passage
        return
    for item in _DOTTED_ITEM.finditer(passage.text):
        line = passage.line + passage.text.count("\n", 0, item.start())
        yield replace(passage, line=line, text=item[1])
    lines = enumerate(passage.text.split("\n"), passage.line)
    rows = [
        (number, [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))])
        for number, line in lines
        if "|" in line and not _TABLE_RULE.fullmatch(line)
    ]
    if passage.kind != "text" or len(rows) < 2:
        return
    names = [as_shown(name) for name in rows[0][1]]
    main = next((at for at, name in enumerate(names) if MENTION.search(name)), 0)
    for number, cells in rows[1:]:
        named = [
            cell if at == main else f"{name}: {cell}"
            for at, (name, cell) in enumerate(zip(names, cells, strict=False))
            if at >= main and cell.strip("-— ")
        ]
        # An entry's terms run to its end, so they go last.
        named.sort(key=lambda cell: bool(_TERMS_COLUMN.match(folded(cell))))
        yield replace(passage, line=number, text=". ".join(cell.rstrip(".。") for cell in named))
