"""What each entry of the log does, and the finding that the entries in force add up to."""

from typing import get_args

from blindspot.core.finding_text import own_words
from blindspot.core.report import Acceptance, Actionability, Finding, Severity, Triage, Wording
from blindspot.triage.ledger import Ledger, Tracked
from blindspot.triage.records import Decision, LogEntry

DECISIONS: tuple[Decision, ...] = get_args(Decision)
_ACTIONS: dict[Severity, Actionability] = {"critical": "revise_adr", "high": "add_to_risks"}


def apply_entry(ledger: Ledger, entry: LogEntry) -> None:
    """Change the ledger by one entry of the log."""
    if entry.added:
        withdrawn = ledger.findings.get(entry.finding)  # It may be added a second time.
        added = entry.added.but(number=withdrawn.raised.number) if withdrawn else entry.added
        ledger.findings[entry.finding] = Tracked(added, ledger.run.outline)
    one = ledger.findings.get(entry.finding)
    if one is None or entry.action == "conflict":
        return
    if entry.action == "undo":
        _undo(ledger, one)
    elif entry.action == "risk_removed":
        one.entries = [kept for kept in one.entries if kept.by != "draft"]
        if one.raised.category == "recorded" and not one.entries:
            _withdraw(ledger, one)
    else:
        one.entries.append(entry)
        if entry.action in DECISIONS:
            one.taken_back = entry.action == "reopen"
        if entry.action in ("add", "restore") or (one.aside and entry.action != "reply"):
            ledger.put_on_list(one)
            ledger.give_number(one)


def _undo(ledger: Ledger, one: Tracked) -> None:
    if not (last := undoable(one)):
        return
    one.entries = [entry for entry in one.entries if entry is not last]
    one.taken_back = one.taken_back or last.action in DECISIONS
    if last.action == "add":
        _withdraw(ledger, one)
    elif last.was_aside:
        ledger.set_aside(one, last.was_aside, last.proof)


def _withdraw(ledger: Ledger, one: Tracked) -> None:
    """Take back a finding that no model raised. What was merged into it now stands alone."""
    ledger.set_aside(one, "withdrawn")
    for other in ledger.findings.values():
        if other.aside == "duplicate" and other.raised.dedupe_group == one.raised.dedupe_group:
            other.raised = other.raised.but(dedupe_group=other.raised.id)
            ledger.put_on_list(other)
            ledger.give_number(other)


def undoable(one: Tracked) -> LogEntry | None:
    """The entry that an undo would take back: the last change, if a person or an agent made it.

    Replies are never undone, and neither is the arrival of an imported finding.
    """
    for entry in reversed(one.entries):
        changes_nothing = entry.action in ("reply", "admit") or (
            entry.action == "risk_written" and not (entry.terms or entry.severity or entry.wording)
        )
        if not changes_nothing:
            is_arrival = entry.action == "add" and entry.by == "pull_request"
            return None if is_arrival or entry.by in ("model", "draft") else entry
    return None


def with_decisions(one: Tracked) -> Finding:
    """The finding as people see it: what was raised, with each entry in force applied in turn."""
    finding, triage = one.raised, triage_of(one)
    for entry in one.entries:
        if entry.severity:
            finding = finding.but(severity=entry.severity, rated=True)
        if entry.wording:
            finding = _reworded(finding, entry.wording, one.raised)
        if entry.exchange:
            finding = finding.but(exchanges=[*finding.exchanges, entry.exchange])
    if (finding.severity, finding.rated) != (one.raised.severity, one.raised.rated):
        # Where no model had rated it, the field only shows that the severity is a person's.
        judged = one.raised.severity if one.raised.rated else finding.severity
        triage = triage.but(judged_severity=judged)
    if any(entry.was_aside == "duplicate" for entry in one.entries):  # It stands alone now.
        finding = finding.but(dedupe_group=finding.id)
    if triage.restored and finding.actionability == "monitor":
        finding = finding.but(actionability=action_for(one.raised.severity))
    return finding.but(triage=triage)


def action_for(severity: Severity) -> Actionability:
    """The advice on a finding for which the Judge gave none. Nothing serious is merely watched."""
    return _ACTIONS.get(severity, "monitor")


def _reworded(finding: Finding, words: Wording, raised: Finding) -> Finding:
    is_models = bool(raised.sources) and words != own_words(raised)
    return finding.but(**dict(words), original=own_words(raised) if is_models else None)


def triage_of(one: Tracked) -> Triage:
    """The finding's state, and who gave it that state. This is the only place that derives them."""
    triage = Triage()
    for entry in one.entries:
        triage = _after(triage, entry)
    change = one.change
    if triage.state == "addressed" and triage.by == "model":
        change = "addressed"
    elif triage.state != "addressed" and change == "addressed":  # It has been reopened since.
        change = "still_open"
    restored = any(entry.action == "restore" for entry in one.entries)
    return triage.but(change=change, restored=restored)


def _after(triage: Triage, entry: LogEntry) -> Triage:
    """The triage after one more entry. A closed finding keeps the terms of its acceptance."""
    if entry.action == "reopen":
        return Triage(by="agent" if entry.by == "agent" else None)
    if entry.action == "dismiss":
        return Triage(
            state="dismissed", reason=entry.reason, by=entry.by, acceptance=triage.acceptance
        )
    if entry.action == "fixed":
        return Triage(
            state="addressed",
            resolution="fixed",
            reason=entry.reason,
            by=entry.by,
            addressed_by=entry.proof,
            acceptance=triage.acceptance,
        )
    if entry.terms:
        triage = _accepted(triage, entry.terms, entry)
    elif entry.action == "admit" and triage.state == "open":
        triage = Triage(state="accepted", by="model")
    if entry.action in ("admit", "risk_written") and triage.state == "accepted":
        return triage.but(resolution="admitted", addressed_by=entry.proof)
    return triage


def _accepted(triage: Triage, terms: Acceptance, entry: LogEntry) -> Triage:
    if triage.state != "accepted":
        return Triage(state="accepted", reason=terms.reason, acceptance=terms, by=entry.by)
    # New terms in the draft take the risk away from nobody who had accepted it.
    stays_theirs = entry.by == "draft" and triage.by != "model"
    return triage.but(
        reason=terms.reason, acceptance=terms, by=triage.by if stays_theirs else entry.by
    )


def last_terms(log: list[LogEntry], finding_id: str) -> Acceptance | None:
    """The terms on which a finding was last accepted, even if it has been reopened since."""
    own = [entry for entry in log if entry.finding == finding_id and entry.action != "conflict"]
    given = [entry.terms for entry in own if entry.terms]
    return given[-1] if given else None


def is_closed_to_agents(log: list[LogEntry], finding_id: str) -> bool:
    """Whether a person, a pull request or the draft has ever decided on this finding."""
    return any(
        entry.finding == finding_id
        and entry.by not in ("agent", "model")
        and entry.action not in ("rate", "reword", "reply")
        and not (entry.action == "add" and entry.by == "pull_request")
        for entry in log
    )
