"""Records that give a known state, for a document whose own records are not at hand.

A pull request's report, a shipped example and an older history each hold only a state.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from blindspot.core.finding_text import own_words
from blindspot.core.report import Acceptance, Actor, Finding, Triage, by_id
from blindspot.triage.records import LogEntry, Record, RunRecord
from blindspot.triage.state import DocumentState, state_of

_AnyFinding = TypeVar("_AnyFinding", bound=Finding)


def records_for(state: DocumentState, log: Sequence[LogEntry] = ()) -> list[Record]:
    """One run that holds the findings as they were raised, and entries for what was decided.

    `log` is what is known of the real entries. Those that are made up account for the rest.
    """
    report = state.report
    run = RunRecord(
        report=report.but(
            findings=[as_raised(finding) for finding in report.findings],
            set_aside=[as_raised(finding) for finding in report.set_aside],
        ),
        outline=state.outline,
        takes_over=state.coverage,
        last_number=max([state.last_number, *(f.number for f in by_id(report).values())]),
    )
    records: list[Record] = [run, *log]
    so_far = by_id(state_of(records).report)
    for finding in by_id(report).values():
        records += _entries_towards(finding, so_far[finding.id], state)
    return records


def with_entries(state: DocumentState, entries: Sequence[LogEntry]) -> DocumentState:
    """The state after a few more entries."""
    if not entries:
        return state
    return state_of([*records_for(state), *entries]).but(shortened=state.shortened)


def as_raised(finding: _AnyFinding) -> _AnyFinding:
    """The finding without anything that was decided about it."""
    triage = finding.triage
    return finding.but(
        **dict(finding.original or ()),
        original=None,
        severity=triage.judged_severity or finding.severity,
        rated=finding.rated and triage.judged_severity != finding.severity,
        exchanges=[],
        triage=Triage(change=triage.change),
    )


def state_change(wanted: Triage) -> dict[str, Any]:
    """The fields of an entry that puts a finding into this state."""
    if wanted.state == "accepted":
        return {"action": "accept", "terms": wanted.acceptance or Acceptance(reason=wanted.reason)}
    if wanted.state == "open":
        return {"action": "reopen"}
    return {
        "action": "dismiss" if wanted.state == "dismissed" else "fixed",
        "reason": wanted.reason,
    }


def _entries_towards(wanted: Finding, now: Finding, state: DocumentState) -> Iterator[LogEntry]:
    """The entries that turn a finding from what it is `now` into what is `wanted`."""
    triage, entry_hash = wanted.triage, state.recorded.get(wanted.id, "")
    by: Actor = triage.by or "person"

    def entry(**fields: Any) -> LogEntry:
        return LogEntry(finding=wanted.id, **fields)

    if triage.restored and not now.triage.restored:
        yield entry(action="restore", by="draft" if entry_hash else "person")
    if (wanted.severity, wanted.rated) != (now.severity, now.rated):
        yield entry(action="rate", severity=wanted.severity)
    if (own_words(wanted), bool(wanted.original)) != (own_words(now), bool(now.original)):
        yield entry(action="reword", wording=own_words(wanted))
    for exchange in wanted.exchanges:
        yield entry(action="reply", by=exchange.by, exchange=exchange)

    is_accepted = triage.state == "accepted"
    if entry_hash and not is_accepted:
        yield entry(action="risk_written", by="draft", entry_hash=entry_hash)
    if not is_accepted and triage.acceptance and triage.acceptance != now.triage.acceptance:
        yield entry(action="accept", terms=triage.acceptance)
        now = now.but(triage=Triage(state="accepted"))
    said = {"state", "reason", "acceptance", "by"}
    differs = triage.model_dump(include=said) != now.triage.model_dump(include=said)
    is_by_text = is_accepted and by in ("model", "draft")  # The entries below accept it.
    if (differs and not is_by_text) or wanted.id in state.taken_back:
        proof = triage.addressed_by if triage.state == "addressed" else None
        yield entry(**state_change(triage), by=by, proof=proof)
    if is_accepted and (entry_hash or by == "draft"):
        terms = (triage.acceptance or Acceptance()) if by == "draft" else None
        proof = triage.addressed_by
        yield entry(
            action="risk_written", by="draft", terms=terms, proof=proof, entry_hash=entry_hash
        )
    elif is_accepted and (triage.resolution or by == "model"):
        yield entry(action="admit", by="model", proof=triage.addressed_by)
