"""The state that a Markdown report carries, so that its triage can go on elsewhere.

It is JSON, compressed, in a hidden comment. The classes here list all that it may hold, and none
has a field of plain text: a `_Hash` hides what it is given, and a `_Text` keeps only as much of it
as the visible report has shown. Anyone who can edit the report can forge its state, so what is read
back is size-limited, validated, and only ever shown as untrusted text.
"""

import base64
import re
import zlib
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationInfo

from blindspot.core.constitution import constitution
from blindspot.core.report import (
    Actionability,
    Actor,
    CriticName,
    Finding,
    Frozen,
    NodeName,
    Reason,
    Report,
    SetAside,
    Severity,
    Status,
    TriageState,
)
from blindspot.core.text import digest, printable, shorten
from blindspot.core.words import LABELS
from blindspot.draft.exclusions import report_spans
from blindspot.triage.older import OldState
from blindspot.triage.records import LogEntry
from blindspot.triage.state import DocumentState
from blindspot.triage.takeover import with_entries

_STATE = re.compile(r"^<!-- blindspot:state ([A-Za-z0-9+/=]+) -->", re.M)
_TICK = re.compile(r"^[-*] \[([ xX])\] .*<!-- blindspot:finding (\w+) -->", re.M)
_MOST_BYTES = 2_000_000
# Among a report's entries, the name of the check against the decision log. No draft's path is so.
CHECK = "/check"


class Shown:
    """A record of the texts that a report shows, and of how much of each."""

    def __init__(self) -> None:
        self._parts: dict[str, str] = {}

    def add(self, text: str, length: int | None = None) -> str:
        """The part of `text` that fits `length`, which the caller must then show."""
        part = printable(text) if length is None else shorten(printable(text), length)
        self._parts[text] = max(part, self.part_of(text), key=len)
        return part

    def part_of(self, text: str) -> str:
        return self._parts.get(text, "")


def hashed(text: str) -> str:
    """A hash that stands for `text`. A hash, or nothing, stands for itself."""
    return text if re.fullmatch(r"([0-9a-f]{8,64})?", text) else _tag(text)


def _as_shown(text: str, info: ValidationInfo) -> str:
    """When a state is written, the context is its report's `Shown`. Reading has none."""
    return info.context.part_of(text) if info.context else text


def _if_known(name: str) -> str:
    return name if name in LABELS or name in constitution() else ""


def _if_commit(text: str) -> str | None:
    return text if re.fullmatch(r"[0-9a-f]{3,64}", text) else None


def _without_blanks(items: list[Any]) -> list[Any]:
    return list(filter(None, items))


_Text = Annotated[str, AfterValidator(_as_shown)]
_Texts = Annotated[list[_Text], AfterValidator(_without_blanks)]
_Hash = Annotated[str, AfterValidator(hashed)]
_Label = Annotated[str, AfterValidator(_if_known)]
_Commit = Annotated[str, AfterValidator(_if_commit)]


class _Quote(Frozen):
    line: int
    quote: _Text


_QuoteIfShown = Annotated[_Quote, AfterValidator(lambda one: one if one.quote else None)]


class _Reference(_Quote):
    path: _Text


class _Citation(Frozen):
    title: _Text
    link: _Text
    passage: _QuoteIfShown | None = None


class _Terms(Frozen):
    reason: _Text = ""
    owner: _Text = ""
    look_again: date | None = None
    warning_sign: _Text = ""


class _Triage(Frozen):
    state: TriageState = "open"
    reason: _Text = ""
    judged_severity: Severity | None = None
    change: Literal["new", "still_open", "addressed"] | None = None
    addressed_by: _QuoteIfShown | None = None
    resolution: Literal["fixed", "admitted"] | None = None
    acceptance: _Terms | None = None
    by: Actor | None = None
    restored: bool = False


class _Finding(Frozen):
    """`reason` says why it was set aside, if it was."""

    id: _Hash
    number: int
    sources: list[CriticName]
    category: Literal["added", "removed"] | _Label  # The first two are for a breach's line.
    title: _Text
    evidence: _Text
    suggested_action: _Text
    reworded: bool = False
    severity: Severity
    actionability: Actionability = "monitor"
    rated: bool = True
    judged: bool = True
    dedupe_group: _Hash
    anchor: _QuoteIfShown | None = None
    citations: Annotated[
        list[_Citation], AfterValidator(lambda given: [one for one in given if one.link])
    ] = []
    references: Annotated[
        list[_Reference], AfterValidator(lambda given: [one for one in given if one.path])
    ] = []
    check: Literal["confirmed", "unchecked"] = "unchecked"
    searches: _Texts = []
    commit: _Commit | None = None
    triage: _Triage = _Triage()
    reason: Reason | None = None


class _Node(Frozen):
    state: Literal["done", "cached", "failed", "skipped"]
    model: _Text
    error: _Text | None = None
    notes: _Texts = []


class _Repository(Frozen):
    name: _Text
    folder: _Text = ""
    commit: _Commit | None = None
    files: _Texts = []


class _Outline(Frozen):
    hashes: list[_Hash] = []
    lines: list[int] = []


class _Coverage(Frozen):
    baseline: list[_Hash] = []
    seen_in_full: bool = True
    provisional: list[_Hash] = []


class Entry(Frozen):
    """One draft's state: the fields of `Report` and of `DocumentState` that may travel."""

    path: _Text
    key: _Hash
    draft_hash: _Hash
    title: _Text | None
    status: Status
    language: Literal["en", "ja", "other"]
    summary: _Text = ""
    findings: list[_Finding]
    last_number: int
    nodes: dict[NodeName, _Node]
    perspectives: list[_Label]
    seed: int
    queries: _Texts = []
    repository: _Repository | None = None
    warnings: _Texts = []
    outline: _Outline = _Outline()
    coverage: _Coverage = _Coverage()
    recorded: dict[_Hash, _Hash] = {}
    taken_back: list[_Hash] = []
    shortened: bool = False


class _State(Frozen):
    version: Literal[3]
    drafts: list[Entry]
    check: Entry | None = None


class _OldState(Frozen):
    version: Literal[1, 2] = 1
    drafts: dict[str, OldState]


_ANY_STATE = TypeAdapter[_State | _OldState](
    Annotated[_State | _OldState, Field(union_mode="left_to_right")]
)


def published_aside(report: Report) -> list[SetAside]:
    """The findings that were listed once and may return. A withdrawn one was taken back."""
    return [one for one in report.set_aside if one.number and one.reason != "withdrawn"]


def entry_of(document: DocumentState, path: str, shown: Shown) -> Entry:
    """What a report that has shown `shown` may carry of `document`."""
    report = document.report
    findings = [*report.findings, *published_aside(report)]
    own = {
        "path": path,
        "findings": [f.model_dump() | {"reworded": bool(f.original)} for f in findings],
    }
    fields = document.model_dump(include=set(Entry.model_fields)) | report.model_dump() | own
    return Entry.model_validate(fields, context=shown)


def state_in(entry: Entry) -> DocumentState:
    """A reworded finding has its own words as the `original`, since the model's do not travel."""
    findings = [f.model_dump() for f in entry.findings]
    findings = [f | {"original": f} if f["reworded"] else f for f in findings]
    lists = {
        "findings": [f for f in findings if not f["reason"]],
        "set_aside": [f for f in findings if f["reason"]],
    }
    fields = entry.model_dump()
    return DocumentState.model_validate(fields | {"report": fields | lists})


def state_comment(entries: list[Entry]) -> str:
    check = next((one for one in entries if one.path == CHECK), None)
    drafts = [one for one in entries if one is not check]
    state = _State.model_construct(version=3, drafts=drafts, check=check and check.but(path=""))
    data = state.model_dump_json(exclude_defaults=True).encode()
    packed = base64.b64encode(zlib.compress(data, 9)).decode()
    return f"<!-- blindspot:state {packed} -->"


def tick_comment(report: Report, finding: Finding) -> str:
    return f"<!-- blindspot:finding {_tag(hashed(report.key), hashed(finding.id))} -->"


def read_entries(text: str) -> dict[str, DocumentState]:
    """What each report in the text holds, with its ticks applied. A damaged one holds nothing.

    The entries go by their drafts' paths, or by a hash where a draft had none. The check of a
    pull request goes by `CHECK`.
    """
    lines, entries = text.split("\n"), dict[str, DocumentState]()
    for start, end in report_spans(lines)[:200]:
        if found := _STATE.search("\n".join(lines[start:end])):
            with suppress(ValueError, zlib.error):
                data = zlib.decompressobj().decompress(base64.b64decode(found[1]), _MOST_BYTES)
                held = _documents(_ANY_STATE.validate_json(data))
                entries |= {path: one for path, one in held.items() if _is_sound(path, one.report)}
    return with_ticks(entries, text)


def drafts_among(entries: dict[str, DocumentState]) -> dict[str, DocumentState]:
    """The entries without the check's."""
    return {path: entry for path, entry in entries.items() if path != CHECK}


def _documents(state: _State | _OldState) -> dict[str, DocumentState]:
    if isinstance(state, _State):
        drafts = {one.path or one.draft_hash[:12]: state_in(one) for one in state.drafts}
        return drafts | ({CHECK: state_in(state.check)} if state.check else {})
    return {path: one.upgraded(state.version) for path, one in state.drafts.items()}


def with_ticks(entries: dict[str, DocumentState], text: str) -> dict[str, DocumentState]:
    """The entries, with each finding dismissed or reopened as its box in `text` now says."""
    ticks = {tag: box != " " for box, tag in _TICK.findall(text)}
    result = {}
    for path, entry in entries.items():
        key, changes = entry.report.key, []
        for finding in entry.report.findings:
            dismissed = finding.triage.state == "dismissed"
            # The tags of formats 3, 2 and 1.
            tags = _tag(hashed(key), hashed(finding.id)), _tag(key, finding.id), _tag(finding.id)
            if next((ticks[tag] for tag in tags if tag in ticks), dismissed) != dismissed:
                changes.append(_toggled(finding))
        result[path] = with_entries(entry, changes)
    return result


def _toggled(finding: Finding) -> LogEntry:
    """A tick dismisses a finding. Taking it away makes the finding what it was before."""
    entry = LogEntry(finding=finding.id, action="dismiss", by="pull_request")
    if finding.triage.state != "dismissed":
        return entry
    terms = finding.triage.acceptance
    return entry.but(action="accept", terms=terms) if terms else entry.but(action="reopen")


def _is_sound(path: str, report: Report) -> bool:
    """Only an edit by hand makes a state that is not."""
    ids = [finding.id for finding in (*report.findings, *report.set_aside)]
    if path == CHECK and not all(one.citations and one.references for one in report.findings):
        return False
    return bool(report.nodes) and report.status != "skipped" and len(set(ids)) == len(ids)


def _tag(*names: str) -> str:
    return digest(*names)[:10]
