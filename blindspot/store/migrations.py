"""The history's formats. Migration N takes a file from version N - 1 to N, in one transaction.

For a new format, add the next one. tests/released holds the files that each must go on opening.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath

from blindspot.core.report import Finding
from blindspot.draft.reader import read_draft
from blindspot.store.erasing import damaged_files, erase_cache_except, erase_from_backups_except
from blindspot.store.history import History
from blindspot.triage.decisions import Action, Decision, is_touched, rated, reopened
from blindspot.triage.identity import Candidate, identify
from blindspot.triage.review import Review
from blindspot.triage.standing import first_standing, from_version_1

_VERBS: dict[str, Action] = {"accepted": "accept", "dismissed": "dismiss", "addressed": "fixed"}


def _reviews(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE reviews (
        id TEXT PRIMARY KEY, key TEXT NOT NULL, revision INTEGER NOT NULL, title TEXT,
        created TEXT NOT NULL, status TEXT NOT NULL, open_at_first INTEGER NOT NULL,
        open INTEGER NOT NULL, pinned INTEGER NOT NULL, search TEXT NOT NULL, review TEXT NOT NULL,
        UNIQUE (key, revision))"""
    )
    db.execute("CREATE INDEX pinned_reviews ON reviews (pinned) WHERE pinned")


def _documents_and_decisions(db: sqlite3.Connection) -> None:
    for statement in (
        "ALTER TABLE reviews ADD accepted INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE documents (key TEXT PRIMARY KEY, path TEXT NOT NULL, used REAL NOT NULL)",
        "CREATE TABLE signs (sign, key TEXT, PRIMARY KEY (sign, key)) WITHOUT ROWID",
        "CREATE INDEX signs_of_document ON signs (key)",
        "CREATE TABLE decisions (key TEXT NOT NULL, revision INTEGER, decision TEXT NOT NULL)",
        "CREATE INDEX decisions_of_document ON decisions (key)",
    ):
        db.execute(statement)
    for (key,) in db.execute("SELECT DISTINCT key FROM reviews").fetchall():
        reviews = []
        for row in db.execute("SELECT review FROM reviews WHERE key = ? ORDER BY revision", (key,)):
            with suppress(ValueError):  # A damaged row stays as it is.
                reviews.append(Review.model_validate_json(row[0]))
        for chain in reversed(_chains(key, reviews)):  # The latest keeps the key.
            own = key if chain[-1] is reviews[-1] else f"{key} ({chain[0].id[:4]})"
            db.executemany("UPDATE reviews SET key = ? WHERE id = ?", [(own, r.id) for r in chain])
            _upgrade_document(History(db), own, chain)


def _chains(key: str, reviews: list[Review]) -> list[list[Review]]:
    """Version 1 joined any two drafts with one title. Each chain is the reviews of one draft."""
    chains: dict[str, list[Review]] = {}
    latest: dict[str, Candidate] = {}
    for review in reviews:
        draft = read_draft(review.draft)
        if draft.default_key != key:  # It was named, or kept by its path.
            return [reviews]
        name = identify(draft, list(latest.values())).key or review.id
        chains[name] = [*chains.pop(name, []), review]
        latest[name] = Candidate(name, draft, same_place=True)
    return list(chains.values())


def _upgrade_document(history: History, key: str, reviews: list[Review]) -> None:
    path = key if PurePath(key).is_absolute() else ""  # A folder run's key was the file's path.
    numbers: dict[str, int] = {}
    for review in reversed(reviews):  # Findings keep the numbers that the latest report showed.
        for finding in review.report.findings:
            numbers.setdefault(finding.id, len(numbers) + 1)
    logged: dict[str, object] = {}
    for review in reviews:
        report = review.report
        report = report.but(
            key=key,
            findings=[finding.but(number=numbers[finding.id]) for finding in report.findings],
            set_aside=[
                finding.but(number=numbers.get(finding.id, 0)) for finding in report.set_aside
            ],
        )
        draft = read_draft(review.draft)
        standing = from_version_1(first_standing(report, draft))
        history.put(review.but(**dict(standing), path=path))
        for finding in filter(is_touched, standing.report.findings):
            said = finding.triage.state, finding.triage.reason, finding.severity
            if logged.get(finding.id) != said:
                history.log(key, _decision_behind(finding, review))
            logged[finding.id] = said
    # One draft could be known by its title and by its path. The one with decisions carries on.
    history.index(key, draft, path, used=bool(logged))


def _decision_behind(finding: Finding, review: Review) -> Decision:
    """That version kept the outcome only, so the entry bears the review's time."""
    action = _VERBS.get(finding.triage.state, "rate")
    judged = finding.triage.judged_severity or finding.severity
    before = rated(finding, judged) if action == "rate" else reopened(finding)
    return Decision(
        action=action, before=before, after=finding, revision=review.revision, when=review.created
    )


def _erasable(db: sqlite3.Connection) -> None:
    """Earlier cache entries did not know their document, and backups kept deleted reviews."""
    erase_cache_except([])
    if not damaged_files():  # After damage, a backup may be all that is left of a review.
        erase_from_backups_except(
            review_id for (review_id,) in db.execute("SELECT id FROM reviews")
        )


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [
    _reviews,
    _documents_and_decisions,
    _erasable,
]
