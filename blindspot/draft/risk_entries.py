"""Accepted risks as entries of the draft itself, so that they travel with its file.

An entry is one list item: "Accepted risk: TITLE (SEVERITY). EVIDENCE Owner: … Look again: …".
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import SEVERITIES, Acceptance, Finding, Severity
from blindspot.core.text import digest, folded, one_line, sentences
from blindspot.core.words import Words
from blindspot.draft.model import Draft, Markup, Passage
from blindspot.draft.placing import last_line, with_item
from blindspot.draft.reader import read_draft


def _labels(t: Words) -> dict[str, str]:
    return {
        "reason": t("Reason"),
        "owner": t("Owner"),
        "look_again": t("Look again"),
        "warning_sign": t("Early warning"),
    }


# The labels that are read, in both languages. Drafts hold them, so they outlive any translation.
_FIELDS = {
    **dict.fromkeys(("reason", "理由"), "reason"),
    **dict.fromkeys(("owner", "担当"), "owner"),
    **dict.fromkeys(("look again", "見直し日"), "look_again"),
    **dict.fromkeys(("early warning", "早期の兆候"), "warning_sign"),
}
_SEVERITIES: dict[str, Severity | None] = {
    **{severity: severity for severity in SEVERITIES},
    **dict(zip(("致命的", "高", "中", "低"), SEVERITIES, strict=True)),
    **dict.fromkeys(("not rated", "未評価")),
}
_LEADS = "Accepted risk|受け入れたリスク"
LEAD = re.compile(rf"\**(?:{_LEADS})\**\s?[:：]\**\s*", re.I)
_FIELD = re.compile(rf"(?<![^\s。*])\**({'|'.join(_FIELDS)})\**\s?[:：]\**\s*", re.I)
_RATING = re.compile(rf"\s?[(（]({'|'.join(_SEVERITIES)})[)）][.。]", re.I)
_LABEL = re.compile(rf"({'|'.join(_FIELDS)}|{_LEADS})\**\s?[:：]\s*", re.I)
# A word that some markup would act on is written as code.
_LIVE = re.compile(
    r"<[\w/!?]|\][(\[:]|!\[|[*|\\]|://|www\.|~~|\w::?\S*\[|\{\w|(?<!\w)_|_(?!\w)|&#?\w+;"
)
# AsciiDoc passes these through as HTML, even inside code.
_PASSTHROUGH = re.compile(r"(?<=\+\+)(?=\+)|(?<=pass:)(?=[\w,-]*\[)")
_CODE: dict[Markup, str] = {
    "markdown": "`{}`",
    "rst": "``{}``",
    "asciidoc": "`+{}+`",
    "plain": "`{}`",  # It may be Markdown with no heading.
}
_BOLD: dict[Markup, str] = {"markdown": "**", "rst": "**", "asciidoc": "*", "plain": ""}


@dataclass(frozen=True)
class RiskEntry:
    """An accepted risk as the draft states it. `passage` is where it starts."""

    title: str
    severity: Severity | None
    evidence: str
    terms: Acceptance
    passage: Passage
    last_line: int

    @property
    def hash(self) -> str:
        return digest(self.title, self.severity or "", self.terms.model_dump_json())[:8]


def name_of(title: str) -> str:
    """A title's letters and digits alone, by which an entry is matched to its finding."""
    return "".join(re.findall(r"[^\W_]", folded(title)))


def read_entries(draft: Draft) -> list[RiskEntry]:
    """The accepted risks that the draft lists. Of two with one title, the first counts."""
    entries: dict[str, RiskEntry] = {}
    lines = draft.text.split("\n")
    for section in draft.sections:
        groups: list[list[Passage]] = [[]]
        for passage in section.passages:
            if passage.kind != "code" and LEAD.match(passage.text):
                groups.append([passage])
            elif groups[-1] and _continues(groups[-1][-1], passage, lines):
                groups[-1].append(passage)
            elif groups[-1]:
                groups.append([])
        for parts in filter(None, groups):
            if (entry := entry_from(parts, draft.markup, lines)).title:
                entries.setdefault(name_of(entry.title), entry)
    return list(entries.values())


def _continues(last: Passage, more: Passage, lines: list[str]) -> bool:
    """A long item is several passages. Of the items nested in it, only its terms belong to it."""
    if more.kind == "subitem" and _FIELD.match(more.text):
        return True
    wrapped = lines[more.line - 1].lstrip().startswith(more.text.split("\n")[0])
    reach = last_line(last) + 1 if wrapped else last_line(last)
    return more.line <= reach and more.kind in ("text", "subitem")


def entry_from(parts: list[Passage], markup: Markup, lines: list[str]) -> RiskEntry:
    """Reads one entry's title, severity, evidence and terms from its passages."""
    text = parts[0].text
    for last, part in pairwise(parts):
        joint = last.text[-20:] + part.text[:1]  # Japanese has no space between sentences.
        text += part.text if joint in lines[part.line - 1] else f" {part.text}"
    code = r"`\+|\+`|`" if markup == "asciidoc" else "`"
    text = re.sub(code, "", LEAD.sub("", one_line(text), count=1))
    head, *fields = _FIELD.split(text)
    said = {
        _FIELDS[label.lower()]: value.strip().removesuffix(".").removesuffix("。")
        for label, value in zip(fields[::2], fields[1::2], strict=True)
    }
    if rating := _RATING.search(head):
        title, evidence = head[: rating.start()], head[rating.end() :]
    else:  # Someone typed it.
        title = next((sentence for _, sentence in sentences(head)), "")
        title, evidence = title.rstrip(".。*"), head[len(title) :]
    return RiskEntry(
        title.strip()[:160],
        _SEVERITIES[rating[1].lower()] if rating else None,
        evidence.strip(),
        Acceptance(look_again=_date(said.pop("look_again", "")), **said),
        parts[0],
        last_line(parts[-1]),
    )


def _date(text: str) -> date | None:
    with suppress(ValueError):
        if found := re.match(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)", folded(text)):
            return date(*map(int, found.groups()))
    return None


def with_entry(draft: Draft, finding: Finding, old: RiskEntry | None = None) -> str:
    """The draft's text with this accepted risk in it, in place of `old` or one of its title."""
    known, language = read_entries(draft), draft.language
    if known:  # Their own words may have tipped a short draft into another language.
        language = "en" if known[0].passage.text.lstrip("*")[0].isascii() else "ja"
    entry = _written(finding, draft.markup, Words(language))
    names = {name_of(words.title) for words in (finding, finding.original) if words}
    old = old or next((one for one in known if name_of(one.title) in names), None)
    if old:
        lines = draft.text.split("\n")
        first = lines[old.passage.line - 1]
        lead = LEAD.search(first)
        lines[old.passage.line - 1 : old.last_line] = [first[: lead.start() if lead else 0] + entry]
        text = "\n".join(lines)
    else:
        text = with_item(draft, entry, known[-1].passage if known else None)
    if not any(name_of(one.title) in names for one in read_entries(read_draft(text, draft.name))):
        raise BlindspotError(
            Message(
                "The risk cannot be written into the draft; "
                "close any code block or comment that is left open in it."
            )
        )
    return text


def _written(finding: Finding, markup: Markup, t: Words) -> str:
    stop, bold = "。" if t.language == "ja" else ".", _BOLD[markup]

    def clean(text: str) -> str:
        text = _LABEL.sub(r"\1 - ", one_line(text.replace("`", "").replace("\u200b", ""))).strip()
        if markup == "asciidoc":  # A plus would end the code.
            return re.sub(r"[!-*,-~]+", as_code, _PASSTHROUGH.sub(" ", text))
        return re.sub(r"[!-~]+", as_code, text)

    def as_code(found: re.Match[str]) -> str:
        word = found[0].rstrip(".,")
        if not _LIVE.search(word):
            return found[0]
        code = _CODE[markup].format(word)
        if markup in ("rst", "asciidoc"):  # These see code only between spaces or punctuation.
            if found.string[: found.start()][-1:].strip():
                code = f" {code}"
            if found.string[found.start() + len(word) :][:1].strip(" .,"):
                code = f"{code} "
        return code + found[0][len(word) :]

    def sentence(text: str) -> str:
        return text if text.endswith((".", "。", "!", "?", "！", "？")) else text + stop

    terms = finding.triage.acceptance or Acceptance(reason=finding.triage.reason)
    title = _RATING.sub(r" (\1),", clean(finding.title).rstrip(".。"))
    parts = [f"{bold}{t('Accepted risk')}:{bold} {title} ({t.severity(finding)}){stop}"]
    # A small model's finding may be one sentence, which then stands as its title too.
    repeats = not finding.rated and name_of(finding.evidence) == name_of(finding.title)
    if finding.evidence and not repeats:
        parts.append(sentence(clean(finding.evidence)))
    for name, label in _labels(t).items():
        if value := getattr(terms, name):
            parts.append(sentence(f"{label}: {clean(str(value))}"))
    return "".join(part if part.endswith("。") else f"{part} " for part in parts).rstrip()
