"""Where an accepted risk goes in a draft, as a list item in the draft's own style."""

import re
from itertools import takewhile

from blindspot.core.words import Words
from blindspot.draft.model import Draft, Passage, Section

_BULLET = re.compile(r" {0,3}([-*+] +|・|• )")
_UNDERLINE = re.compile(r"([^\w\s`])\1{2,}\s*")
_UNFIT = re.compile(r"positive|good|question|open issues|compatib|肯定|ポジティブ|未解決", re.I)
_BAD = r"negative|bad|risks?|cons|drawbacks|デメリット|リスク"
_BAD_LABEL = re.compile(rf"\W*(?:{_BAD})(?: consequences)?\W*", re.I)
_BACK_MATTER = re.compile(
    r"copyright|licen[cs]e|references|links|footnotes|more information|change ?(log|history)"
    r"|acknowledge?ments|参考|参照|変更履歴",
    re.I,
)


def last_line(passage: Passage) -> int:
    return passage.line + passage.text.count("\n")


def with_item(draft: Draft, item: str, beside: Passage | None) -> str:
    """The draft's text with one more list item.

    It goes in the list that holds `beside`; else in the risks or consequences; else in a new
    section.
    """
    lines, bullet = draft.text.split("\n"), "* " if draft.markup == "asciidoc" else "- "
    holding = (section for section in draft.sections if beside in section.passages)
    if section := next(holding, None) or _home(draft):
        above = _up_to_the_list(section, beside)
        end, items = _end(section, above, lines), [p for p in above if p.kind == "item"]
        in_list = items and above[-1].kind in ("item", "subitem")
        found = _BULLET.match(lines[items[-1].line - 1]) if in_list else None
        added = [found[0] + item] if found else ["", bullet + item]
    else:
        end, heading = _new_section(draft, lines)
        added = ["", *heading, "", bullet + item]
    if end >= len(lines) or lines[end].strip():
        added.append("")
    lines[end:end] = added
    return "\n".join(lines)


def _home(draft: Draft) -> Section | None:
    """The section for a risk: the risks, or else any consequences but the good ones."""

    def fit(section: Section) -> tuple[bool, ...]:
        named = bool(re.search("risk|リスク", section.heading, re.I))
        return named, section.role == "risks", bool(_BAD_LABEL.fullmatch(section.heading))

    fitting = (s for s in draft.sections if s.role in ("risks", "consequences"))
    return max((s for s in fitting if not _UNFIT.search(s.heading)), key=fit, default=None)


def _up_to_the_list(section: Section, beside: Passage | None) -> list[Passage]:
    """A section's passages up to the end of the list that takes the item.

    It may hold several lists, under labels such as "Negative:" and "Neutral:".
    """
    passages = section.passages
    if start := beside or next((p for p in passages if _BAD_LABEL.fullmatch(p.text)), None):
        at = passages.index(start) + 1
        if items := list(takewhile(lambda p: p.kind in ("item", "subitem"), passages[at:])):
            return passages[:at] + items
        if start.kind == "item":
            return passages[:at]
    return passages


def _end(section: Section, passages: list[Passage], lines: list[str]) -> int:
    """The last line of their prose. A link target or an anchor belongs to what follows it."""
    prose = [p for p in passages if not re.match(r"\.\. _|\[\[|\[#", p.text)]
    if prose:
        return last_line(prose[-1])
    is_underlined = section.line < len(lines) and _UNDERLINE.fullmatch(lines[section.line])
    return section.line + 1 if is_underlined else section.line


def _new_section(draft: Draft, lines: list[str]) -> tuple[int, list[str]]:
    """The line to follow, above any references or copyright, and a heading like the others."""
    t = Words(draft.language)
    name = t("Risks")
    own = [s for s in draft.sections if s.level and s.role != "title"]
    like = min(own, key=lambda section: section.level, default=None)
    end = len(draft.text.rstrip("\n").split("\n"))
    if not like:
        marks = {"markdown": "## ", "asciidoc": "== "}.get(draft.markup, "")
        return end, [name, "------"] if draft.markup == "rst" else [marks + name]
    main = [s for s in own if s.level == like.level]
    if back := list(takewhile(lambda s: _BACK_MATTER.match(s.heading), main[:0:-1])):
        above = draft.sections[draft.sections.index(back[-1]) - 1]
        end = _end(above, above.passages, lines)
    over, line, under = ["", *lines, ""][like.line - 1 : like.line + 2]
    if _UNDERLINE.fullmatch(under) and draft.markup != "asciidoc" and not line.startswith("#"):
        rule = under[0] * len(name.encode())
        return end, [rule, name, rule] if over == under else [name, rule]
    marked = re.match(r"#+|=+", line)
    return end, [f"{marked[0]} {name}" if marked else name]
