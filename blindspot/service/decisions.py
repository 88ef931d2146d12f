"""Decisions on a stored review: a person's, or an agent's where no person has made one.

Each takes the review as its caller last saw it. If that is out of date in a way that matters,
nothing changes, and StaleError says what happened in the meantime.
"""

from collections.abc import Callable
from typing import Any

from blindspot.core.errors import BlindspotError, StaleError
from blindspot.core.report import (
    Acceptance,
    Actor,
    Finding,
    SetAside,
    Severity,
    Wording,
    by_id,
    put_aside,
    with_triage,
)
from blindspot.core.text import digest, one_line
from blindspot.core.words import Words
from blindspot.draft.anchors import find_copied
from blindspot.service.documents import free_key
from blindspot.store.database import open_history
from blindspot.store.history import History
from blindspot.triage import decisions as rules
from blindspot.triage.decisions import Action, Decision, Verb
from blindspot.triage.review import Review


def numbered(review: Review, number: int) -> Finding:
    findings = {finding.number: finding for finding in review.report.findings}
    if number not in findings:
        listed = ", ".join(map(str, sorted(findings))) or "none"
        raise BlindspotError(f"The report lists no finding {number} (it has {listed}).")
    return findings[number]


def decide(
    seen: Review, finding_id: str, verb: Verb, reason: str = "", by: Actor = "person", **terms: Any
) -> Review:
    """`terms` are those of an accepted risk. What is left out stays as it was."""

    def change(finding: Finding, review: Review, history: History) -> Finding:
        if verb == "accept" and finding.triage.state == "open":
            log = history.decisions(review.report.key)
            finding = with_triage(finding, acceptance=_terms_before_reopening(log, finding.id))
        return rules.decided(finding, verb, reason, by, **terms)

    return _apply(seen, finding_id, verb, change, by, reason)


def _terms_before_reopening(log: list[Decision], finding_id: str) -> Acceptance | None:
    """The terms that a finding had when it was last reopened as an accepted risk."""
    for entry in reversed(log):
        reopens = entry.after.triage.state == "open" and entry.action not in ("undo", "conflict")
        if entry.after.id == finding_id and reopens and entry.before.triage.acceptance:
            return entry.before.triage.acceptance
    return None


def rate(seen: Review, finding_id: str, severity: Severity) -> Review:
    return _apply(seen, finding_id, "rate", lambda finding, *_: rules.rated(finding, severity))


def accept(seen: Review, finding_id: str, terms: Acceptance, by: Actor = "person") -> Review:
    """On exactly these terms."""
    return _apply(
        seen, finding_id, "accept", lambda f, *_: rules.accepted(f, terms, by), by, terms.reason
    )


def reword(seen: Review, finding_id: str, words: Wording) -> Review:
    return _apply(seen, finding_id, "reword", lambda finding, *_: rules.reworded(finding, words))


def add(seen: Review, words: Wording, severity: Severity, quote: str = "") -> Review:
    """A finding of the person's own. `quote` is the words of the draft that it is about."""
    words = rules.tidied(words)
    key = digest("own", words.title, words.evidence)[:10]
    with open_history() as history:
        review = latest(history, seen)
        if any(finding.id == key for finding in review.report.findings):
            return review  # A double click.
        anchor = find_copied(review.read(), quote)
        if quote.strip() and not anchor:
            raise BlindspotError(
                "Those words are not in the draft as it was reviewed; copy them from one "
                "paragraph or heading, or leave that field empty."
            )
        withdrawn = by_id(review.report).get(key)
        own = Finding(
            id=key,
            dedupe_group=key,
            number=withdrawn.number if withdrawn else rules.last_number(review.report) + 1,
            sources=[],
            category="own",
            severity=severity,
            anchor=anchor,
            **dict(words),
        )
        own = rules.with_action(own)
        before = put_aside(own, "withdrawn")
        entry = Decision(action="add", before=before, after=own, revision=review.revision)
        history.log(review.report.key, entry)
        return history.put(review.with_finding(own))


def restore(seen: Review, finding_id: str) -> Review:
    return _apply(seen, finding_id, "restore", lambda f, now, _: rules.restored(f, now.report))


def undo(seen: Review, finding_id: str, by: Actor = "person") -> Review:
    """An agent may undo only what an agent did."""

    def step_back(finding: Finding, review: Review, history: History) -> Finding:
        log = history.decisions(review.report.key)
        if not (last := rules.undoable(log, review.report, finding_id)):
            raise BlindspotError(f"Finding {finding.number} has no decision to undo.")
        if by == "agent" and last.by != "agent":
            raise BlindspotError(
                f"The last change to finding {finding.number} was a person's, so it was not undone."
            )
        return rules.undone(finding, last, review.revision)

    return _apply(seen, finding_id, "undo", step_back, by)


def pin(seen: Review, pinned: bool) -> Review:
    with open_history() as history:
        return history.put(current(history, seen).but(pinned=pinned))


def current(history: History, seen: Review) -> Review:
    """The review as it now stands. An example is copied into the history when first touched."""
    if review := history.get(seen.id):
        return review
    if seen.revision:
        raise StaleError("This review is gone. It was deleted, so nothing was changed.")
    if not seen.recording:
        raise BlindspotError("This review was not saved; run it again to work on it.")
    key = free_key(history, seen.report.key)
    history.index(key, seen.read(), "", used=1)
    return history.put(seen.but(report=seen.report.but(key=key), revision=seen.recorded_revision))


def latest(history: History, seen: Review) -> Review:
    """The same, if it is still the revision that holds the document's findings."""
    review = current(history, seen)
    head = history.head(review.report.key)
    if head and head.id != review.id:
        raise StaleError(
            f"The draft was edited elsewhere, so nothing was changed; decide on revision "
            f"{head.revision} instead."
        )
    return review


def _apply(
    seen: Review,
    finding_id: str,
    action: Action,
    change: Callable[[Finding, Review, History], Finding],
    by: Actor = "person",
    reason: str = "",
) -> Review:
    with open_history() as history:
        review = latest(history, seen)
        shown, before = by_id(seen.report).get(finding_id), by_id(review.report).get(finding_id)
        if not (shown and before):
            raise StaleError("A later run replaced that finding, so nothing was changed.")
        if by == "agent" and rules.is_closed_to_agents(
            before, history.decisions(review.report.key)
        ):
            raise BlindspotError(
                f"A person has decided on finding {before.number} (it is now "
                f"{Words('en').state(before).lower()}), so nothing was changed. Tell the user what "
                "you would change and why; they can do it in the dashboard."
            )
        if rules.position(shown) != rules.position(before):
            if action != "undo" and rules.position(change(shown, seen, history)) == rules.position(
                before
            ):
                return review  # A double click.
            raise StaleError(_what_changed(before))
        after = change(before, review, history)
        if after == before:
            return review
        entry = Decision(
            action=action,
            before=before,
            after=after,
            revision=review.revision,
            by=by,
            reason=one_line(reason),
        )
        history.log(review.report.key, entry)
        return history.put(review.with_finding(after))


def _what_changed(finding: Finding) -> str:
    t, reason = Words("en"), finding.triage.reason
    state = "Set aside" if isinstance(finding, SetAside) else t.state(finding)
    return (
        f"“{finding.title}” was changed elsewhere, so nothing was done here. It is now "
        f"{t.severity(finding)} and {state}{f': {reason}' if reason else '.'}"
    )
