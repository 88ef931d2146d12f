"""Writing the state that a Markdown report carries, and reading it back with the report's ticks.

The state lets triage go on elsewhere. It is JSON, compressed, in a hidden comment, and
carried_fields.py lists what it may hold. Anyone who can edit the report can forge it, so what is
read back is size-limited, validated, and only ever shown as untrusted text.
"""

import base64
import re
import zlib
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from blindspot.core.report import (
    Finding,
    Frozen,
    Report,
    SetAside,
)
from blindspot.draft.exclusions import report_spans
from blindspot.export.carried_fields import Entry, Shown, hashed, short_hash
from blindspot.triage.old_formats import OldState
from blindspot.triage.records import LogEntry
from blindspot.triage.state import DocumentState
from blindspot.triage.takeover import with_entries

_STATE = re.compile(r"^<!-- blindspot:state ([A-Za-z0-9+/=]+) -->", re.M)
_TICK = re.compile(r"^[-*] \[([ xX])\] .*<!-- blindspot:finding (\w+) -->", re.M)
_MOST_BYTES = 2_000_000
# Among a report's entries, the name of the check against the decision log. No draft's path is so.
CHECK = "/check"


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
    """The findings that are set aside but were listed once, and so may return."""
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
    """The document's state that an entry holds.

    A reworded finding has its own words as the `original`, since the model's do not travel.
    """
    findings = [f.model_dump() for f in entry.findings]
    findings = [f | {"original": f} if f["reworded"] else f for f in findings]
    lists = {
        "findings": [f for f in findings if not f["reason"]],
        "set_aside": [f for f in findings if f["reason"]],
    }
    fields = entry.model_dump()
    return DocumentState.model_validate(fields | {"report": fields | lists})


def state_comment(entries: list[Entry]) -> str:
    """The hidden comment that holds these entries."""
    check = next((one for one in entries if one.path == CHECK), None)
    drafts = [one for one in entries if one is not check]
    state = _State.model_construct(version=3, drafts=drafts, check=check and check.but(path=""))
    data = state.model_dump_json(exclude_defaults=True).encode()
    packed = base64.b64encode(zlib.compress(data, 9)).decode()
    return f"<!-- blindspot:state {packed} -->"


def tick_comment(report: Report, finding: Finding) -> str:
    """The hidden comment that says which finding a box belongs to."""
    return f"<!-- blindspot:finding {short_hash(hashed(report.key), hashed(finding.id))} -->"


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
            tags = (
                short_hash(hashed(key), hashed(finding.id)),
                short_hash(key, finding.id),
                short_hash(finding.id),
            )
            if next((ticks[tag] for tag in tags if tag in ticks), dismissed) != dismissed:
                changes.append(_toggled(finding))
        result[path] = with_entries(entry, changes)
    return result


def _toggled(finding: Finding) -> LogEntry:
    """The log entry for a changed box. A tick dismisses; taking it away undoes that."""
    entry = LogEntry(finding=finding.id, action="dismiss", by="pull_request")
    if finding.triage.state != "dismissed":
        return entry
    terms = finding.triage.acceptance
    return entry.but(action="accept", terms=terms) if terms else entry.but(action="reopen")


def _is_sound(path: str, report: Report) -> bool:
    """Whether a state is one that Blindspot could have written, and not one edited by hand."""
    ids = [finding.id for finding in (*report.findings, *report.set_aside)]
    if path == CHECK and not all(one.citations and one.references for one in report.findings):
        return False
    return bool(report.nodes) and report.status != "skipped" and len(set(ids)) == len(ids)
