"""Bringing a history of format 1 or 2 to today's format, in the caller's one transaction.

Those formats stored each revision as one record of its findings with their decisions. Each becomes
a run that takes that list over, and log entries. tests/released holds files that must still open.
"""

import json
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from blindspot.core.finding_text import own_words
from blindspot.core.report import Actor, Finding, Frozen, SetAside, by_id, is_accepted
from blindspot.store.history import SCHEMA, History
from blindspot.triage.identity import Candidate, identify
from blindspot.triage.old_formats import OldState
from blindspot.triage.outline import Outline
from blindspot.triage.records import LogEntry, Record, RunRecord
from blindspot.triage.review import Review
from blindspot.triage.takeover import records_for, state_change

VERSION = 3


class _OldDecision(Frozen):
    """An entry of format 2's log: a finding as it was before and after."""

    action: str
    before: SetAside | Finding
    after: SetAside | Finding
    by: Actor = "person"
    when: str


@dataclass
class _OldDocument:
    """A document as an older format held it.

    `used` is 0 for a document of format 1 that nobody has decided on, or reviewed since.
    """

    key: str
    reviews: list[Review]
    path: str = ""
    used: float = 0
    decisions: list[_OldDecision] = field(default_factory=list)


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Rewrite the file's tables. A new file has version 0. A damaged row stays in the backup."""
    rows = db.execute("SELECT * FROM reviews ORDER BY rowid").fetchall() if version else []
    by_key: dict[str, list[Review]] = defaultdict(list)
    for row in rows:
        with suppress(ValueError, TypeError):
            by_key[row["key"]].append(_review(row, version))
    if version == 1:
        documents = [one for key, own in by_key.items() for one in _from_version_1(key, own)]
    else:
        documents = [_from_version_2(db, key, own) for key, own in by_key.items()]

    for table in ("reviews", "documents", "signs", "decisions"):
        db.execute(f"DROP TABLE IF EXISTS {table}")
    for statement in SCHEMA:
        db.execute(statement)
    history = History(db)
    records = {key: own for one in documents for key, own in _records(one).items()}
    reviews = {review.id: review for one in documents for review in one.reviews}
    for row in rows:  # In their old order, which is that of the History page.
        if review := reviews.get(row["id"]):
            history.save(review, records[review.id])
            first = max(row["open_at_first"] - _accepted_at_first(review, by_key[row["key"]]), 0)
            db.execute("UPDATE revisions SET open_at_first = ? WHERE id = ?", (first, review.id))
    for one in documents:
        if not _is_spare_twin(one, documents):
            history.index(one.key, one.reviews[-1].read(), one.path, one.used)


def _review(row: sqlite3.Row, version: int) -> Review:
    old = json.loads(row["review"])
    state = OldState.model_validate(old).upgraded(version)
    review = Review.model_validate(old | dict(state) | {"key": row["key"]})
    outline = Outline.of(review.read())
    if review.coverage.baseline == review.outline.hashes:
        review = review.but(coverage=review.coverage.but(baseline=outline.hashes))
    return review.but(outline=outline)


def _from_version_2(db: sqlite3.Connection, key: str, reviews: list[Review]) -> _OldDocument:
    place = db.execute("SELECT path, used FROM documents WHERE key = ?", (key,)).fetchone()
    document = _OldDocument(key, sorted(reviews, key=lambda one: one.revision), *place or ())
    for (text,) in db.execute("SELECT decision FROM decisions WHERE key = ? ORDER BY rowid", [key]):
        with suppress(ValueError):
            document.decisions.append(_OldDecision.model_validate_json(text))
    return document


def _from_version_1(key: str, reviews: list[Review]) -> list[_OldDocument]:
    """Format 1 joined any two drafts with one title, so one key may be several documents."""
    documents = []
    path = key if PurePath(key).is_absolute() else ""  # A folder run's key was the file's path.
    for chain in _chains(key, reviews):
        own_key = key if chain[-1] is reviews[-1] else f"{key} ({chain[0].id[:4]})"
        numbered = [one.but(key=own_key, path=path) for one in _numbered_alike(chain)]
        triages = (f.triage for review in chain for f in review.report.findings)
        was_decided = any(
            (one.state != "open" and one.by != "model") or one.judged_severity for one in triages
        )
        documents.append(_OldDocument(own_key, numbered, path, used=1 if was_decided else 0))
    return documents


def _chains(key: str, reviews: list[Review]) -> list[list[Review]]:
    """The reviews, grouped by the draft that they are really of."""
    chains: dict[str, list[Review]] = {}
    latest: dict[str, Candidate] = {}
    for review in reviews:
        draft = review.read()
        if draft.default_key != key:  # It was named, or kept by its path.
            return [reviews]
        name = identify(draft, list(latest.values())).key or review.id
        chains.setdefault(name, []).append(review)
        latest[name] = Candidate(name, draft, same_place=True)
    return list(chains.values())


def _numbered_alike(reviews: list[Review]) -> list[Review]:
    """Format 1 numbered each report afresh. Findings keep the numbers that the latest showed."""
    numbers: dict[str, int] = {}
    for review in reversed(reviews):
        for finding in review.report.findings:
            numbers.setdefault(finding.id, len(numbers) + 1)
    return [
        review.but(
            last_number=len(numbers),
            report=review.report.but(
                findings=[f.but(number=numbers[f.id]) for f in review.report.findings],
                set_aside=[f.but(number=numbers.get(f.id, 0)) for f in review.report.set_aside],
            ),
        )
        for review in reviews
    ]


def _is_spare_twin(document: _OldDocument, documents: list[_OldDocument]) -> bool:
    """Format 1 could know one draft by its title and by its path. The one with decisions goes on.

    The other stays in the history, but no draft leads to it.
    """
    if document.used:
        return False
    title = document.reviews[-1].report.title
    twins = [
        Candidate(other.key, other.reviews[-1].read())
        for other in documents
        if other.used and other.reviews[-1].report.title == title
    ]
    return identify(document.reviews[-1].read(), twins).key is not None


def _accepted_at_first(review: Review, others: list[Review]) -> int:
    """The old `open_at_first` counted accepted risks too: those that the revision began with."""
    earlier = [one for one in others if one.revision < review.revision and one.report.findings]
    carried = {f.id for one in earlier[-1:] for f in one.report.findings if is_accepted(f)}
    accepted = filter(is_accepted, review.report.findings)
    return sum(f.id in carried or f.triage.by in ("model", "draft") for f in accepted)


def _records(document: _OldDocument) -> dict[str, list[Record]]:
    """The records of each revision, by its id. The old log goes with the one that is decided on."""
    reviewed = [one for one in document.reviews if one.report.status != "skipped"]
    records: dict[str, list[Record]] = {}
    for review in document.reviews:
        if review.report.status == "skipped":
            own: list[Record] = [RunRecord(report=review.report, outline=review.outline)]
        elif review is reviewed[-1]:
            past, in_force = _split_log(document.decisions, review)
            own = [*past, *records_for(review, in_force)]
        else:
            own = records_for(review)
        of_run = {"repo": review.repo, "heard": review.heard}
        records[review.id] = [r.but(**of_run) if isinstance(r, RunRecord) else r for r in own]
    return records


def _split_log(log: list[_OldDecision], head: Review) -> tuple[list[LogEntry], list[LogEntry]]:
    """The entries that are only history, and those that are replayed so that they can be undone."""
    listed = {key for key, one in by_id(head.report).items() if not isinstance(one, SetAside)}
    in_force: dict[str, list[int]] = defaultdict(list)
    for index, decision in enumerate(log):
        own = in_force[decision.after.id]
        if decision.action == "undo":
            del own[-1:]
        elif decision.action != "conflict" and decision.after.id in listed:
            own.append(index)
    replayed = {index for own in in_force.values() for index in own}
    entries = [_entry(decision) for decision in log]
    return (
        [entry for index, entry in enumerate(entries) if index not in replayed],
        [entry for index, entry in enumerate(entries) if index in replayed],
    )


def _entry(decision: _OldDecision) -> LogEntry:
    before, after = decision.before, decision.after
    fields: dict[str, Any] = {"action": decision.action}
    if decision.action in ("accept", "dismiss", "fixed", "reopen", "import"):
        is_only_rated = state_change(before.triage) == state_change(after.triage)
        fields = {"action": "rate"} if is_only_rated else state_change(after.triage)
    if decision.action not in ("undo", "conflict"):
        if (before.severity, before.rated) != (after.severity, after.rated):
            fields["severity"] = after.severity
        if decision.action == "add" or own_words(before) != own_words(after):
            fields["wording"] = own_words(after)
        if isinstance(before, SetAside) and decision.action != "add":
            fields |= {"was_aside": before.reason, "proof": before.covered_by}
    return LogEntry(finding=after.id, by=decision.by, when=decision.when, **fields)
