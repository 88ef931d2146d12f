"""Documents, their revisions and their records, as queries within one transaction."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath

from pydantic import ValidationError

from blindspot.core.errors import BlindspotError
from blindspot.core.finding_text import searched_text
from blindspot.core.messages import WITH_IDS, Message
from blindspot.core.report import Frozen, Status, is_accepted, is_open
from blindspot.core.text import folded
from blindspot.draft.model import Draft
from blindspot.store.cache import owner_tag
from blindspot.triage.identity import sketch
from blindspot.triage.records import LogEntry, Record, RunRecord
from blindspot.triage.review import Review, Revision

# `records` holds the runs and the log in one sequence, since their order matters. In `revisions`,
# the columns between `key` and `search` are derived, so that lists need no replay. A `sign` is
# something by which a draft's document is found: its path, its title, or a sample of its text.
SCHEMA = [
    """CREATE TABLE revisions (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, key TEXT NOT NULL,
        revision INTEGER NOT NULL, title TEXT, created TEXT NOT NULL, status TEXT NOT NULL,
        open_at_first INTEGER NOT NULL, open INTEGER NOT NULL, accepted INTEGER NOT NULL,
        pinned INTEGER NOT NULL, draft_hash TEXT NOT NULL, search TEXT NOT NULL, json TEXT NOT NULL,
        UNIQUE (key, revision))""",
    "CREATE INDEX pinned_revisions ON revisions (pinned) WHERE pinned",
    "CREATE INDEX revisions_by_text ON revisions (draft_hash)",
    """CREATE TABLE records (
        position INTEGER PRIMARY KEY, key TEXT NOT NULL, revision INTEGER NOT NULL,
        is_run INTEGER NOT NULL, json TEXT NOT NULL)""",
    "CREATE INDEX records_of_document ON records (key)",
    """CREATE TABLE documents (
        key TEXT PRIMARY KEY, path TEXT NOT NULL DEFAULT '', used REAL NOT NULL DEFAULT 0,
        search TEXT NOT NULL DEFAULT '')""",
    "CREATE TABLE signs (sign, key TEXT, PRIMARY KEY (sign, key)) WITHOUT ROWID",
    "CREATE INDEX signs_of_document ON signs (key)",
]
# A sign that more documents than this share comes from a template.
_COMMON = 40
_BY_SKETCH = 4


class HistoryError(BlindspotError):
    """The history cannot be used. A review that has just run is still shown."""


class Summary(Frozen):
    """A revision, as lists show it. `open_at_first` is what was open after its first full run."""

    id: str
    key: str
    revision: int
    title: str | None
    created: str
    status: Status
    open_at_first: int
    open: int
    pinned: bool
    accepted: int


@dataclass(frozen=True)
class Found:
    """A document's revisions, newest first, and the numbers of those that match a search."""

    revisions: list[Summary]
    matching: list[int]


@dataclass(frozen=True)
class Document:
    """A document's row: where its file was last seen, and when it was last reviewed."""

    key: str
    path: str
    used: float


@dataclass(frozen=True)
class History:
    """The queries of the history. `open_history` gives one, inside a transaction."""

    db: sqlite3.Connection

    def get(self, review_id: str) -> Review | None:
        return self._review(self._revision("id = ?", review_id))

    def newest(self, key: str) -> Review | None:
        """The document's latest revision, even if its review was skipped."""
        return self._review(self.newest_revision(key))

    def newest_revision(self, key: str) -> Revision | None:
        """The document's latest revision without its findings, which is quicker to get."""
        return self._revision("key = ? ORDER BY revision DESC", key)

    def newest_reviewed(self, key: str) -> Review | None:
        """The latest revision that was reviewed. Decisions are made on this one."""
        where = "key = ? AND status != 'skipped' ORDER BY revision DESC"
        return self._review(self._revision(where, key))

    def keys_with_text(self, draft_hash: str) -> list[str]:
        """The documents that have had this text, the latest first."""
        query = "SELECT key FROM revisions WHERE draft_hash = ? ORDER BY position DESC"
        return list(dict.fromkeys(key for (key,) in self.db.execute(query, (draft_hash,))))

    def keys_with_title(self, title: str | None) -> list[str]:
        """The documents that have had this title, the latest first."""
        query = "SELECT key FROM revisions WHERE title IS ? ORDER BY position DESC"
        return list(dict.fromkeys(key for (key,) in self.db.execute(query, (title,))))

    def key_of(self, review_id: str) -> str | None:
        """The key of a revision's document, even if the revision is damaged."""
        row = self.db.execute("SELECT key FROM revisions WHERE id = ?", (review_id,)).fetchone()
        return row[0] if row else None

    def records(self, key: str, up_to: int = 2**31) -> list[Record]:
        """A document's runs and log entries, oldest first, as far as the revision `up_to`."""
        query = "SELECT is_run, json FROM records WHERE key = ? AND revision <= ? ORDER BY position"
        with _damage_explained():
            return [
                (RunRecord if is_run else LogEntry).model_validate_json(text)
                for is_run, text in self.db.execute(query, (key, up_to))
            ]

    def log(self, key: str) -> list[LogEntry]:
        """A document's log entries, oldest first."""
        query = "SELECT json FROM records WHERE key = ? AND NOT is_run ORDER BY position"
        with _damage_explained():
            return [LogEntry.model_validate_json(text) for (text,) in self.db.execute(query, [key])]

    def search(self, text: str = "", limit: int = -1, offset: int = 0) -> list[Summary]:
        """Newest first. Every word must stand in the draft, or in a finding of its document."""
        where, words = _matching(text)
        order = "ORDER BY position DESC LIMIT ? OFFSET ?"
        return self._summaries(f"{where} {order}", *words, limit, offset)

    def search_documents(self, text: str, limit: int, offset: int) -> list[Found]:
        """The documents that have a revision which `search` finds, the last reviewed first."""
        where, words = _matching(text)
        query = f"""SELECT key, json_group_array(revision) FROM revisions WHERE {where} GROUP BY key
            ORDER BY (SELECT max(position) FROM revisions AS own WHERE own.key = revisions.key) DESC
            LIMIT ? OFFSET ?"""
        return [
            Found(self.revisions(key)[::-1], sorted(json.loads(numbers)))
            for key, numbers in self.db.execute(query, (*words, limit, offset)).fetchall()
        ]

    def latest_by_path(self) -> dict[str, Summary]:
        """For each document that has a file, its latest revision that was reviewed."""
        columns = ", ".join(f"revisions.{name}" for name in Summary.model_fields)
        query = f"""SELECT path, max(revision), {columns} FROM revisions JOIN documents USING (key)
            WHERE path != '' AND status != 'skipped' GROUP BY key ORDER BY used"""
        return {row["path"]: Summary(**row) for row in self.db.execute(query)}

    def revisions(self, key: str) -> list[Summary]:
        return self._summaries("key = ? ORDER BY revision", key)

    def pinned(self) -> list[Summary]:
        return self._summaries("pinned")

    def keys_with_accepted(self) -> list[str]:
        rows = self.db.execute("SELECT DISTINCT key FROM revisions WHERE accepted")
        return [key for (key,) in rows]

    def save(self, revision: Revision, records: Sequence[Record] = ()) -> Review:
        """Store a revision, append `records` to it, and give the review that results.

        A revision with no number becomes its document's next.
        """
        key = revision.key
        if not revision.revision:
            last = self.db.execute("SELECT max(revision) FROM revisions WHERE key = ?", (key,))
            revision = revision.but(revision=(last.fetchone()[0] or 0) + 1)
        self.db.executemany(
            "INSERT INTO records (key, revision, is_run, json) VALUES (?, ?, ?, ?)",
            [(key, revision.revision, isinstance(one, RunRecord), _json(one)) for one in records],
        )
        review = Review.of(revision, self.records(key, revision.revision))
        self._summarise(review)
        if records and review.report.status != "skipped":
            text = folded(" ".join(map(searched_text, review.report.findings)))
            self._upsert_document(key, search=text)
        return review

    def cache_owners(self) -> list[str]:
        """The tags of the cache entries that were made for a stored revision."""
        return [owner_tag(*row) for row in self.db.execute("SELECT key, draft_hash FROM revisions")]

    def delete(self, key: str) -> None:
        """Remove a document's rows. `delete_document` removes it from the other files too."""
        for table in ("revisions", "records", "signs", "documents"):
            self.db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))

    def index(self, key: str, draft: Draft, path: str, used: float) -> None:
        """Note the signs by which the document is found again."""
        self._upsert_document(key, path=path, used=used)
        self.db.execute("DELETE FROM signs WHERE key = ?", (key,))
        signs = {*_names(draft, path), *sketch(draft)}
        self.db.executemany("INSERT INTO signs VALUES (?, ?)", [(sign, key) for sign in signs])

    def document(self, key: str) -> Document | None:
        query = "SELECT key, path, used FROM documents WHERE key = ?"
        row = self.db.execute(query, (key,)).fetchone()
        return Document(**row) if row else None

    def resembling(self, draft: Draft, path: str) -> list[Document]:
        """The few documents that this draft might be, by its text, its title or its file."""

        def having(sign: object) -> list[str]:
            query = "SELECT key FROM signs WHERE sign = ? LIMIT ?"
            return [key for (key,) in self.db.execute(query, (sign, _COMMON + 1))]

        def documents(keys: Iterable[str]) -> list[Document]:
            return [document for document in map(self.document, keys) if document]

        shared = Counter(
            key for keys in map(having, sketch(draft)) if len(keys) <= _COMMON for key in keys
        )
        found = documents(key for key, _ in shared.most_common(_BY_SKETCH))
        for name in _names(draft, path):
            named = documents(having(name))
            found += sorted(named, key=lambda one: (shared[one.key], one.used))[-3:]
        return list(dict.fromkeys(found))

    def _summarise(self, review: Review) -> None:
        report = review.report
        row = {
            **review.model_dump(include={"id", "key", "revision", "created", "pinned"}),
            **report.model_dump(include={"title", "status", "draft_hash"}),
            "open_at_first": sum(map(is_open, report.findings)),
            "open": sum(map(is_open, report.findings)),
            "accepted": sum(map(is_accepted, report.findings)),
            "search": folded(f"{review.key} {review.draft}"),
            "json": review.model_dump_json(include=set(Revision.model_fields)),
        }
        updates = [f"{name} = excluded.{name}" for name in row if name != "open_at_first"]
        self.db.execute(
            f"""INSERT INTO revisions ({", ".join(row)}) VALUES (:{", :".join(row)})
            ON CONFLICT (id) DO UPDATE SET {", ".join(updates)}, open_at_first =
                iif(status IN ('complete', excluded.status), open_at_first, excluded.open)""",
            row,
        )

    def _upsert_document(self, key: str, **columns: object) -> None:
        self.db.execute("INSERT OR IGNORE INTO documents (key) VALUES (?)", (key,))
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        query = f"UPDATE documents SET {assignments} WHERE key = :key"
        self.db.execute(query, {"key": key, **columns})

    def _summaries(self, where: str, *values: object) -> list[Summary]:
        query = f"SELECT {', '.join(Summary.model_fields)} FROM revisions WHERE {where}"
        return [Summary(**row) for row in self.db.execute(query, values)]

    def _revision(self, where: str, value: str) -> Revision | None:
        query = f"SELECT json FROM revisions WHERE {where} LIMIT 1"
        row = self.db.execute(query, (value,)).fetchone()
        with _damage_explained():
            return Revision.model_validate_json(row[0]) if row else None

    def _review(self, revision: Revision | None) -> Review | None:
        if revision is None:
            return None
        return Review.of(revision, self.records(revision.key, revision.revision))


def _matching(text: str) -> tuple[str, list[str]]:
    """The condition that a revision holds every word of `text`, and its parameters."""
    words = folded(text).split()[:20]
    findings = "(SELECT search FROM documents WHERE documents.key = revisions.key)"
    where = " AND ".join(["1", *(f"(instr(search, ?) OR instr({findings}, ?))" for _ in words)])
    return where, [word for word in words for _ in range(2)]


def _json(record: Record) -> str:
    # A log entry is written whole: its time would pass for a default within the same second.
    is_run = isinstance(record, RunRecord)
    return record.model_dump_json(exclude_defaults=is_run, context=WITH_IDS)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except ValidationError:
        raise HistoryError(
            Message("A stored review is damaged; delete it on the History page.")
        ) from None


def _names(draft: Draft, path: str) -> list[str]:
    places = [f"path {path}", f"file {PurePath(path).name}"] if path else []
    return [f"text {draft.hash}", f"title {draft.default_key}", *places]
