"""Decisions on a stored review: a person's, or an agent's where no person has made one.

Each takes the review as its caller last saw it. If that is out of date in a way that matters,
nothing changes, and StaleError says what happened in the meantime.
"""

from collections.abc import Callable
from typing import Any

from blindspot.core.errors import BlindspotError, StaleError
from blindspot.core.finding_text import own_words
from blindspot.core.messages import Message
from blindspot.core.report import (
    Acceptance,
    Actor,
    Finding,
    SetAside,
    Severity,
    Wording,
    by_id,
    is_closed,
    is_persons,
)
from blindspot.core.text import digest, one_line, shorten
from blindspot.core.words import Words, severity_name, state_name
from blindspot.draft.anchors import find_copied
from blindspot.service.documents import free_key
from blindspot.store.database import open_history
from blindspot.store.history import History
from blindspot.triage.decisions import action_for, is_closed_to_agents, last_terms
from blindspot.triage.records import Decision, LogEntry
from blindspot.triage.review import Review
from blindspot.triage.takeover import records_for

# Given a finding and its document's log, the fields of the entry to add; None if it is so already.
_Change = Callable[[Finding, list[LogEntry]], dict[str, Any] | None]


def numbered(review: Review, number: int) -> Finding:
    """The listed finding with this number."""
    findings = {finding.number: finding for finding in review.report.findings}
    if number not in findings:
        listed = ", ".join(map(str, sorted(findings))) or "none"
        raise BlindspotError(
            Message(
                "The report lists no finding {number} (it has {listed}).",
                number=number,
                listed=listed,
            )
        )
    return findings[number]


def decide(
    seen: Review,
    finding_id: str,
    decision: Decision,
    reason: str = "",
    by: Actor = "person",
    **terms: Any,
) -> Review:
    """Accept, dismiss, reopen or mark as fixed. Any `terms` of a risk that are left out stay."""
    reason = one_line(reason)

    def change(finding: Finding, log: list[LogEntry]) -> dict[str, Any] | None:
        triage = finding.triage
        if decision == "accept":
            known = triage.acceptance or last_terms(log, finding.id) or Acceptance()
            return _acceptance(finding, known.but(**terms, reason=reason or known.reason), by)
        if decision == "reopen":
            if is_closed(finding) and triage.acceptance:  # It goes back to what it was.
                return {"action": "accept", "terms": triage.acceptance}
            return None if triage.state == "open" else {"action": "reopen"}
        state = "dismissed" if decision == "dismiss" else "addressed"
        if triage.state == state and reason in ("", triage.reason):
            return None
        return {"action": decision, "reason": reason}

    return _append_change(seen, finding_id, change, by)


def accept(seen: Review, finding_id: str, terms: Acceptance) -> Review:
    """Accept a risk on exactly these terms."""
    return _append_change(
        seen, finding_id, lambda finding, _: _acceptance(finding, terms, "person")
    )


def _acceptance(finding: Finding, terms: Acceptance, by: Actor) -> dict[str, Any] | None:
    terms = terms.but(**{name: one_line(text) for name, text in terms if isinstance(text, str)})
    triage = finding.triage
    if (triage.state, triage.acceptance, triage.by) == ("accepted", terms, by):
        return None
    return {"action": "accept", "terms": terms}


def rate(seen: Review, finding_id: str, severity: Severity) -> Review:
    """Change a finding's severity."""

    def change(finding: Finding, _: object) -> dict[str, Any] | None:
        is_so = finding.rated and finding.severity == severity
        return None if is_so else {"action": "rate", "severity": severity}

    return _append_change(seen, finding_id, change)


def reword(seen: Review, finding_id: str, words: Wording) -> Review:
    """Put a finding in a person's own words."""
    words = _tidied(words)

    def change(finding: Finding, _: object) -> dict[str, Any] | None:
        return None if own_words(finding) == words else {"action": "reword", "wording": words}

    return _append_change(seen, finding_id, change)


def restore(seen: Review, finding_id: str) -> Review:
    """List a finding that was set aside."""

    def change(finding: Finding, _: object) -> dict[str, Any] | None:
        if not isinstance(finding, SetAside):
            return None
        return {"action": "restore", "was_aside": finding.reason, "proof": finding.covered_by}

    return _append_change(seen, finding_id, change)


def add(seen: Review, words: Wording, severity: Severity, quote: str = "") -> Review:
    """Add a person's own finding. `quote` is the words of the draft that it is about."""
    words = _tidied(words)
    key = digest("own", words.title, words.evidence)[:10]
    with open_history() as history:
        review = decidable(history, seen)
        if any(finding.id == key for finding in review.report.findings):
            return review  # A double click.
        anchor = find_copied(review.read(), quote)
        if quote.strip() and not anchor:
            raise BlindspotError(
                Message(
                    "Those words are not in the draft as it was reviewed; "
                    "copy them from one paragraph or heading, or leave that field empty."
                )
            )
        own = Finding(
            id=key,
            dedupe_group=key,
            sources=[],
            category="own",
            severity=severity,
            actionability=action_for(severity),
            anchor=anchor,
            **dict(words),
        )
        return history.save(review, [LogEntry(finding=key, action="add", added=own)])


def undo(seen: Review, finding_id: str, by: Actor = "person") -> Review:
    """Take back the last change to a finding. An agent may undo only what an agent did."""
    with open_history() as history:
        review = decidable(history, seen)
        finding = _require_unchanged(seen, review, finding_id)
        last = next((entry for entry in review.undoable if entry.finding == finding_id), None)
        if last is None:
            raise BlindspotError(
                Message("Finding {number} has no decision to undo.", number=finding.number)
            )
        if by == "agent":
            _require_open_to_agents(finding, history.log(review.key))
            if last.by != "agent":
                raise BlindspotError(
                    Message(
                        "The last change to finding {number} was a person's, so it was not undone.",
                        number=finding.number,
                    )
                )
        return history.save(review, [LogEntry(finding=finding_id, action="undo", by=by)])


def pin(seen: Review, pinned: bool) -> Review:
    """Show a review on the start page, or stop showing it."""
    with open_history() as history:
        return history.save(reloaded(history, seen).but(pinned=pinned))


def reloaded(history: History, seen: Review) -> Review:
    """The review as it now stands. An example is copied into the history when first touched."""
    if review := history.get(seen.id):
        return review
    if seen.revision:
        raise StaleError(Message("This review is gone. It was deleted, so nothing was changed."))
    if not seen.recording:
        raise BlindspotError(Message("This review was not saved; run it again to work on it."))
    key = free_key(history, seen.key)
    history.index(key, seen.read(), "", used=1)
    return history.save(seen.but(key=key, revision=seen.recorded_revision), records_for(seen))


def decidable(history: History, seen: Review) -> Review:
    """The review as it now stands, provided that no later revision has been reviewed."""
    review = reloaded(history, seen)
    reviewed = [one.revision for one in history.revisions(review.key) if one.status != "skipped"]
    if not reviewed:
        raise BlindspotError("This draft has not been reviewed yet; run the review again first.")
    if reviewed[-1] != review.revision:
        raise StaleError(
            Message(
                "The draft was edited elsewhere, so nothing was changed; "
                "decide on revision {number} instead.",
                number=reviewed[-1],
            )
        )
    return review


def finding_in(review: Review, finding_id: str) -> Finding:
    """The finding with this id, listed or set aside."""
    if finding := by_id(review.report).get(finding_id):
        return finding
    raise StaleError(Message("A later run replaced that finding, so nothing was changed."))


def _append_change(seen: Review, finding_id: str, change: _Change, by: Actor = "person") -> Review:
    """Add the entry that `change` asks for to the log."""
    with open_history() as history:
        review = decidable(history, seen)
        finding, log = finding_in(review, finding_id), history.log(review.key)
        if by == "agent":
            _require_open_to_agents(finding, log)
        if (fields := change(finding, log)) is None:  # It is so already, as after a double click.
            return review
        is_stale = _as_decided(finding_in(seen, finding_id)) != _as_decided(finding)
        if is_stale and _is_last_entry(change(finding_in(seen, finding_id), log), log, finding_id):
            return review  # A double click on Reopen, which must not go back two steps.
        _require_unchanged(seen, review, finding_id)
        return history.save(review, [LogEntry(finding=finding_id, by=by, **fields)])


def _is_last_entry(fields: dict[str, Any] | None, log: list[LogEntry], finding_id: str) -> bool:
    last = [entry for entry in log if entry.finding == finding_id][-1:]
    return fields is not None and any(entry.but(**fields) == entry for entry in last)


def _as_decided(finding: Finding) -> object:
    """What people have made of a finding. Two tabs that agree on this are in step."""
    triage = finding.triage.model_dump(exclude={"change", "addressed_by"})
    words = own_words(finding) if is_persons(finding) else None
    return isinstance(finding, SetAside), finding.severity, finding.rated, triage, words


def _require_unchanged(seen: Review, review: Review, finding_id: str) -> Finding:
    """The finding, provided that nobody has changed it since the caller saw it."""
    finding = finding_in(review, finding_id)
    if _as_decided(finding_in(seen, finding_id)) != _as_decided(finding):
        state: str = Message("Set aside") if isinstance(finding, SetAside) else state_name(finding)
        if reason := finding.triage.reason:
            state = Message("{state} ({reason})", state=state, reason=reason)
        raise StaleError(
            Message(
                "“{title}” was changed elsewhere, so nothing was done here. It is now "
                "{severity} and {state}.",
                title=finding.title,
                severity=severity_name(finding),
                state=state,
            )
        )
    return finding


def _require_open_to_agents(finding: Finding, log: list[LogEntry]) -> None:
    if is_closed_to_agents(log, finding.id):
        raise BlindspotError(
            Message(
                "A person has decided on finding {number} (it is now {state}), so nothing was "
                "changed. Tell the user what you would change and why; they can do it in the "
                "dashboard.",
                number=finding.number,
                state=Words("en").state(finding).lower(),
            )
        )


def _tidied(words: Wording) -> Wording:
    if not one_line(words.title):
        raise BlindspotError(
            Message("A finding needs a title; say in a few words what could go wrong.")
        )
    limits = {"title": 160, "evidence": 2000, "suggested_action": 2000}
    return Wording(**{name: shorten(one_line(text), limits[name]) for name, text in words})
