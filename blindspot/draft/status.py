"""A decision's status, read as a person would read it."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date

from blindspot.draft.dates import DATE, first_date
from blindspot.draft.header import Field, opening_sections
from blindspot.draft.headings import without_links
from blindspot.draft.model import Section, Status

# The order matters where one word starts another, as 採用 (adopted) starts 採用見送り (declined).
_WORDS: dict[Status, str] = {
    "superseded": r"super[sc]e+ded|replaced|obsoleted by|remplacée?"
    r"|置換|置き?換え(?:済|られ|$)|差し替え済",
    "deprecated": r"deprecated|obsoleted?|retired|archived|outdated|reverted|revoked|inactive"
    r"|no longer (?:valid|relevant|applies|applicable|in use)|廃止|非推奨|廃案|失効|無効",
    "rejected": r"rejected|withdrawn|declined|abandoned|cancell?ed"
    r"|not (?:accepted|adopted|approved)|won['’]?t (?:do|fix|implement)"
    r"|rejetée?|却下|棄却|否決|否認|不採用|不承認|撤回|取り?下げ|見送り"
    r"|(?:承認|採用)(?:見送|しない|せず|取り?消)",
    "proposed": r"propos(?:ed|al|ée?)|draft(?:ed)?|pending"
    r"|(?:(?:in|under|(?:ready )?for|needs|final|active) )?(?:review|discussion|comment period)"
    r"|under consideration|to be (?:accepted|approved|decided)|approval pending|open"
    r"|awaiting|not yet|wip|work in progress|deferred|postponed|on hold|provisional"
    r"|提案|提議|検討中|下書き|草案|ドラフト|保留|レビュー中|議論中"
    r"|(?:承認|採用|決定|確定|合意)(?:待ち|前|予定|依頼|申請|されていない)|未(?:承認|決定|確定)",
    "accepted": r"accepted|approved|adopted|agreed|decided|active|final|implemented|implementable"
    r"|done|merged|completed?|amended|part(?:ly|ially) super[sc]eded|acceptée?"
    r"|承認|採用|採択|受理|受け?入れ?|承諾|確定|決定|合意|有効"
    r"|実装(?:済|完了)",
}
_STATUS = re.compile(
    "(?:{})(?![a-z])".format("|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()))
)
_STATUS_LABEL = re.compile(
    r"(?:(?:adr|rfc|decision|current|document) )?(?:status|state)|statut|état"
    r"|ステータス|ステイタス|状態|状況"
)
_SUCCESSOR_LABEL = re.compile(r"(?:super[sc]eded|replaced|obsoleted) by")
# A number or a link, as against "N/A" or a template's "ADR-0000".
_NAMES_A_DECISION = re.compile(r"[1-9]|\]\((?!.*(?:xxx|nnn))|https?://|\.md\b", re.I)
_STRUCK = re.compile(r"~~.{1,500}?~~|<(s|del|strike)>.{1,500}?</\1>|\[\.?line-through\]#.*?#", re.S)
_BADGE = re.compile(r"!\[[^\]]{0,200}\]\(\S{0,200}?/badge/\w{1,20}-(\w{1,40})-[^)]{0,200}\)")
_TAG = re.compile(r"</?(?:span|font|b|strong|em|mark|p|div)\b[^<>]{0,500}>|:[a-z_]{1,30}:")
_UNTICKED = re.compile(r"\W*(?:\[ \]|☐)")
# What may stand before the status: a tick, a note's label, or the subject of a sentence.
_LEAD = re.compile(
    r"(?:[\W_]|x\]|(?:note|warning|important|caution|update|status|ステータス|注意?|追記)(?=\W)"
    r'(?: "[^"]{0,80}")?)*+'  # MkDocs puts a note's title after its label.
    r"(?:(?:this|the)(?: \w+){0,3}? (?:is|was|has been)(?: now| since)? |now |then |later )?"
)
_NEXT_STATEMENT = re.compile(r"→|-+>|=>|⇒| & |[.;,] |[。、|(]| [-–—] ")
_IN_PART = re.compile(r"\bpart(?:s|ly|ial|ially)?\b|一部|部分")
_REPLACED_IN_JAPANESE = re.compile(
    r"(?:adr\W{0,2}\d.{0,60}?|^\W*\d+ ?)(?:により|によって|で|に)\s*"
    r"(?:置換|置き?換え|supersede)(?:され|られ|済|\W*$)"
)
# After these, a status word is only the start of a sentence, as in "Open questions remain".
_GOES_ON = re.compile(
    r" +(?!(?:by|on|in|as|at|with|since|after|for|and)\b)[a-z]|(?![済中さら])[ぁ-鿿]"
)
_RETIRED_IN_JAPANESE = re.compile(r"(?:この|本)\s*(?:adr|決定)\s*は.{0,80}廃止(?:され|済|とな)")
# The choices that a template lists after the status.
_HINT = re.compile(r"(?<=\w) ?[(\[{](?:[\w ]{1,20}[,|/] ?){3}[^()\[\]{}]{0,200}[)\]}]")
_CHOICES = re.compile(r"[|/]|, | or ")


def find_status(fields: list[Field], sections: list[Section]) -> Status | None:
    """The status that the draft states last, unless a note at its top retires it."""
    notes = [_note_status(remark) for remark in _opening_remarks(sections)]
    if retired := next(filter(None, notes), None):
        return retired
    stated = [_last_status(value) for label, value in fields if _STATUS_LABEL.fullmatch(label)]
    status = next(filter(None, reversed(stated)), None)
    successors = [value for label, value in fields if _SUCCESSOR_LABEL.fullmatch(label)]
    replaced = any(
        _NAMES_A_DECISION.search(s) and not _IN_PART.search(s.lower()) for s in successors
    )
    return "superseded" if replaced and status != "rejected" else status


def _plain(text: str) -> str:
    """The text in lower case, without links, tags, emphasis or anything struck through."""
    text = _BADGE.sub(r"\1", _STRUCK.sub("", text[:5000]))
    text = unicodedata.normalize("NFKC", _TAG.sub("", without_links(text)))
    text = re.sub(r"[*`]", "", text).lower()
    return re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", text)  # As in `on-hold` and `in_review`.


def _last_status(text: str) -> Status | None:
    """The last status in a field or section. In a dated history, it is the newest."""
    history: list[tuple[date | None, Status]] = []
    above = ""
    for line in _plain(text).split("\n"):
        is_remark = _continues(above, line) or (history and _is_sentence(line))
        if not is_remark and (status := _line_status(line)):
            history.append((first_date(line), status))
        above = line
    if not history:
        return None
    if all(day for day, _ in history):
        history.sort(key=lambda entry: entry[0] or date.min)
    elif len({status for _, status in history}) > 3:  # A template's list of the choices.
        return None
    return history[-1][1]


def _continues(above: str, line: str) -> bool:
    """Whether a line only goes on with a sentence that was wrapped."""
    return len(above.split()) > 2 and above[-1:].isalpha() and line[:1].isalpha()


def _is_sentence(line: str) -> bool:
    """Whether a line only happens to start with a status word."""
    found = _first_word(DATE.sub(" ", line))
    return bool(found and _GOES_ON.match(found.string, found.end()))


def _first_word(statement: str) -> re.Match[str] | None:
    """The status word that a statement opens with, after any tick, label or subject."""
    lead = _LEAD.match(statement)
    return _STATUS.match(statement, lead.end() if lead else 0)


def _line_status(line: str) -> Status | None:
    """The status with which a line starts, or a later one that the same line moves on to."""
    line = _HINT.sub("", line)
    choices = {_leading_status(part) for part in _CHOICES.split(line)} - {None}
    if _UNTICKED.match(line) or (len(choices) > 2 and not DATE.search(line)):
        return None
    if choices == {"proposed", "accepted"} and re.search(r"\w ?[|/] ?[^\W\d]", line):
        return None
    first, *later = _NEXT_STATEMENT.split(DATE.sub(" ", line).lstrip("|( "))
    status = _leading_status(first)
    # After an arrow, or in a row of a history, each status replaces the one before.
    is_sequence = (
        not first.strip(" -:") or re.search(r"→|-+>|=>|⇒| & ", line) or line.startswith("|")
    )
    for statement in later:
        found = _leading_status(statement)
        if status:
            overrides = _retires(statement)
        else:
            overrides = len(first.split()) <= 3 and not _is_sentence(statement)
        if found and (is_sequence or overrides):
            status = found
    return status


def _retires(remark: str) -> bool:
    """Whether a remark after a status ends the decision, as in `Accepted, now deprecated`."""
    if re.match(r" *(?:now|then|later) ", remark) and not _is_sentence(remark):
        return _leading_status(remark) in ("superseded", "deprecated", "rejected")
    return _note_status(remark) in ("superseded", "deprecated")


def _leading_status(statement: str) -> Status | None:
    """The status that a statement opens with. To be replaced in part is no status."""
    found = _first_word(statement)
    status = next((name for name in _WORDS if found and found[name]), None)
    if not status and _REPLACED_IN_JAPANESE.search(statement):
        status = "superseded"
    if status in ("superseded", "deprecated") and _IN_PART.search(statement):
        return None
    return status


def _note_status(line: str) -> Status | None:
    """The status in a note such as `This decision was replaced by ADR 9`, if it retires one."""
    if _RETIRED_IN_JAPANESE.search(line):
        return "deprecated"
    status = _leading_status(line)
    names_successor = re.search(r"\b(?:by|with) +(?!n/?a|none)\S|により|によって", line)
    about_itself = re.search(r"\bthis (?:\w+ ){0,2}(?:adr|rfc|decision|record|doc|proposal)", line)
    alone = len(re.findall(r"\w+", line)) == 1
    if status == "superseded" and names_successor:
        return status
    if status in ("superseded", "deprecated", "rejected") and (about_itself or alone):
        return status
    return None


def _opening_remarks(sections: list[Section]) -> Iterable[str]:
    """Each paragraph above the body, on one line, and any bracketed remark in the title."""
    for section in opening_sections(sections):
        yield from re.findall(r"[(\[]([^()\[\]]+)", _plain(section.heading))
        for passage in section.passages[:20]:
            if passage.kind != "code":
                yield " ".join(_plain(passage.text).replace(">", " ").split())
