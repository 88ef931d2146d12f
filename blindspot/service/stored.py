"""Looking stored reviews up, and deleting them. No model is called."""

import shlex

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import Report
from blindspot.core.text import encodable
from blindspot.draft.reader import read_draft
from blindspot.service.documents import find_document, place_of
from blindspot.service.scope import Scope
from blindspot.store.database import delete_document, open_history
from blindspot.store.erasing import damaged_files as damaged_files
from blindspot.store.history import Found as Found
from blindspot.store.history import HistoryError as HistoryError
from blindspot.store.history import Summary as Summary
from blindspot.triage.records import LogEntry, RunRecord
from blindspot.triage.review import Review
from blindspot.triage.state import placed_in


def review_of(text: str, path: str = "", key: str | None = None) -> tuple[Review, bool]:
    """The review of this draft's document, and whether the draft has been edited since."""
    draft, candidate = read_draft(text, path), None
    with open_history() as history:
        if not key:
            identity = find_document(history, draft, place_of(path))
            key, candidate = identity.key or "", identity.candidate
        review = history.newest_reviewed(encodable(key)) or history.newest(encodable(key))
    if review is None:
        if key:
            problem = Message(
                "No document has the key '{key}'; run `blindspot review` on it first.", key=key
            )
        elif candidate:
            problem = Message(
                "This draft has no stored review; run `blindspot review` on it first, or pass "
                "--key {key} if it is that document.",
                key=shlex.quote(candidate),
            )
        else:
            problem = Message(
                "This draft has no stored review; run `blindspot review` on it first."
            )
        raise BlindspotError(problem)
    edited = review.draft != draft.text and review.read().hash != draft.hash
    return review if edited else placed_in(review, draft), edited


def as_edited(review: Review, text: str) -> Review:
    """The review as it may be passed on while its draft reads `text`.

    If that is an edit, the report says so, and no longer quotes the words that were removed.
    """
    draft = review.read(text)
    if draft.hash == review.read().hash:
        return review
    moved = placed_in(review, draft)
    note = Message("The draft was edited after this review, so some findings may be out of date.")
    return moved.but(report=moved.report.but(warnings=[*moved.report.warnings, note]))


def key_of(text: str, path: str, scope: Scope) -> str | None:
    """The key of this draft's document, if the scope holds one."""
    draft = read_draft(text, path)
    with open_history() as history:
        return find_document(history, draft, place_of(path), scope=scope).key


def newest(key: str) -> Review | None:
    """The latest revision of the document with this key."""
    with open_history() as history:
        return history.newest(encodable(key))


def get(review_id: str) -> Review | None:
    with open_history() as history:
        return history.get(review_id)


def search(text: str = "", limit: int = -1, offset: int = 0) -> list[Summary]:
    with open_history() as history:
        return history.search(text, limit, offset)


def search_documents(text: str = "", limit: int = -1, offset: int = 0) -> list[Found]:
    with open_history() as history:
        return history.search_documents(text, limit, offset)


def revisions(key: str) -> list[Summary]:
    with open_history() as history:
        return history.revisions(key)


def log(key: str) -> list[LogEntry]:
    with open_history() as history:
        return history.log(key)


def last_run(review: Review) -> Report | None:
    """What the revision's last run alone reported. An imported list or an example has no run."""
    with open_history() as history:
        records = history.records(review.key, review.revision)
    runs = [record for record in records if isinstance(record, RunRecord)]
    return runs[-1].report if runs and not runs[-1].takes_over else None


def pinned() -> list[Review]:
    with open_history() as history:
        return [review for one in history.pinned() if (review := history.get(one.id))]


def delete(review_id: str) -> None:
    """Delete the whole document that this revision belongs to."""
    with open_history() as history:
        key = history.key_of(review_id)
    if key is not None:
        delete_document(key)
