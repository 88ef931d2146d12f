"""From the text of a numbered list to its items, each with a title."""

import re
from dataclasses import dataclass

from blindspot.core.text import one_line, sentences

_MARKER = re.compile(r"[#*\s]{0,6}\d{1,2}(?:[.):](?!\d)|[．、）：])\s*")
_BULLET = re.compile(r"\s*(?:[-*•]\s+|・)")
_NAME_END = re.compile(r":\s+|：\s*|(?<=[^\x00-\x7f]):|\s[-–—]\s")
_BOLD_NAME = re.compile(r"\A\*\*([^*]+?)[.。:：]?\*\*[:：]?\s+(?=[^a-z\s])")
_LABEL = re.compile(r"\A(?:name|title|description|explanation|見出し|説明)\s*[:：]\s*", re.I)
_CLAUSE_END = re.compile(r"[,;] | \(| (?:because|when|which|since|due to|leading to|so that) |、")
_CLOSED = re.compile(r"[.!?。！？][\"'”’)）」`]*\Z")
_IN_QUOTES = re.compile(r'\A["“「]([^"“”「」]+)["”」]\Z')
_OPENERS = {")": "(", "）": "（", "」": "「", "”": "“", '"': '"'}
_SHORTEST_CLAUSE, _LONGEST_TITLE = 25, 100
_MOST = 10


@dataclass(frozen=True)
class Item:
    """One entry of the list. It is `cut_off` if the reply stopped before its sentence did."""

    title: str
    evidence: str
    cut_off: bool = False

    @property
    def text(self) -> str:
        own_title = not self.evidence.startswith(self.title.removesuffix("…"))
        return f"{self.title}: {self.evidence}" if own_title else self.evidence


def read_items(text: str) -> list[Item]:
    """The items of a numbered list, or else of a bulleted one. Text around it is left out."""
    lines = text.splitlines()
    marker = _MARKER if any(map(_MARKER.match, lines)) else _BULLET
    entries: list[str] = []
    for line in filter(str.strip, lines):
        if found := marker.match(line):
            entry = _LABEL.sub("", line[found.end() :].strip())
            # In `**1. Name**`, the marker has taken the stars that open the name.
            entries.append(f"**{entry}" if "**" in found[0] else entry)
        elif entries and not _CLOSED.search(entries[-1]):
            # The name stood on a line of its own, or the sentence was wrapped.
            named = _NAME_END.search(f"{_plain(entries[-1])} ")
            if not named or line[0].isspace() or _plain(entries[-1]).endswith((":", "：")):
                rest = _LABEL.sub("", _plain(_BULLET.sub("", line, count=1)))
                entries[-1] += f" {rest}" if named else f": {rest}"
    entries = [entry for entry in entries if _plain(entry)]
    closed = [bool(_CLOSED.search(_plain(entry))) for entry in entries]
    # Some models end no line with a full stop, and then its absence says nothing.
    uses_stops = len(closed) < 2 or any(closed)
    return [
        _item(entry, cut_off=uses_stops and not closed[at] and at == len(entries) - 1)
        for at, entry in enumerate(entries[:_MOST])
    ]


def _plain(text: str) -> str:
    return one_line(text.replace("**", ""))


def _item(entry: str, cut_off: bool) -> Item:
    text = _LABEL.sub("", _plain(_BOLD_NAME.sub(r"\1: ", entry))) or _plain(entry)
    name, *rest = _NAME_END.split(text, maxsplit=1)
    name = _IN_QUOTES.sub(r"\1", name.strip(" *"))
    evidence = _without_stray_closer(_LABEL.sub("", "".join(rest)))
    if name and evidence and len(name) <= _LONGEST_TITLE:
        return Item(_capitalised(name.rstrip(".。")), _capitalised(evidence), cut_off)
    return Item(_title_from(text), text, cut_off)


def _without_stray_closer(text: str) -> str:
    """Drops a last bracket or quotation mark that nothing opened."""
    opener = _OPENERS.get(text[-1:])
    return text[:-1] if opener and opener not in text[:-1] else text


def _capitalised(text: str) -> str:
    """Capitalises the first word, unless it is a name from code such as `max_age` or `iOS`."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+,? ", text) else text


def _title_from(text: str) -> str:
    """A title for an item that has no name: the first clause that can stand as one."""
    first = sentences(text)[0][1].rstrip(".。")
    ends = (found.start() for found in _CLAUSE_END.finditer(first))
    end = next((at for at in ends if _SHORTEST_CLAUSE <= at <= _LONGEST_TITLE), None)
    if end or len(first) <= _LONGEST_TITLE:
        return first[:end]
    return f"{first[:_LONGEST_TITLE].rsplit(' ', 1)[0]}…"
