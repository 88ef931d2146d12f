"""Documents, their revisions and the log of decisions, as queries within one transaction."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from pydantic import ValidationError

from blindspot.core.errors import BlindspotError
from blindspot.core.report import Frozen, Status, is_open, is_undecided, searched_text
from blindspot.core.text import folded
from blindspot.draft.model import Draft
from blindspot.store.cache import owner_tag
from blindspot.triage.decisions import Decision
from blindspot.triage.identity import sketch
from blindspot.triage.review import Review

# A sign that more documents than this share comes from a template.
_COMMON = 40
_BY_SKETCH = 4


class HistoryError(BlindspotError):
    """The history cannot be used. A review that has just run is still shown."""


class Summary(Frozen):
    """A revision. `open` and `open_at_first` include the `accepted` findings."""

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
class Document:
    """`path` is where its file was last seen, and `used` when it was last reviewed."""

    key: str
    path: str
    used: float


@dataclass(frozen=True)
class History:
    db: sqlite3.Connection

    def get(self, review_id: str) -> Review | None:
        return self._one("id = ?", review_id)

    def newest(self, key: str) -> Review | None:
        """The document's present text, reviewed or not."""
        return self._one("key = ? ORDER BY revision DESC", key)

    def head(self, key: str) -> Review | None:
        """The revision that holds the document's findings, so never a skipped one."""
        return self._one("key = ? AND status != 'skipped' ORDER BY revision DESC", key)

    def with_text(self, draft_hash: str) -> Review | None:
        row = self.db.execute("SELECT key FROM signs WHERE sign = ?", (f"text {draft_hash}",))
        return next((self.head(key) for (key,) in row.fetchall()), None)

    def had(self, key: str, draft: Draft) -> bool:
        query = "SELECT 1 FROM reviews WHERE key = ? AND instr(review, ?)"
        return bool(self.db.execute(query, (key, draft.hash)).fetchone())

    def search(self, text: str = "", limit: int = -1, offset: int = 0) -> list[Summary]:
        """Newest first. Every word must stand in the title, the draft or a finding."""
        words = folded(text).split()[:20]
        where = " AND ".join(["1", *("instr(search, ?)" for _ in words)])
        return self._summaries(
            f"{where} ORDER BY rowid DESC LIMIT ? OFFSET ?", *words, limit, offset
        )

    def revisions(self, key: str) -> list[Summary]:
        return self._summaries("key = ? ORDER BY revision", key)

    def pinned(self) -> list[Summary]:
        return self._summaries("pinned")

    def keys_with_accepted(self) -> list[str]:
        rows = self.db.execute("SELECT DISTINCT key FROM reviews WHERE accepted")
        return [key for (key,) in rows]

    def put(self, review: Review) -> Review:
        """Replace the stored revision, or add the next one."""
        report = review.report
        if not review.revision:
            last = self.db.execute("SELECT max(revision) FROM reviews WHERE key = ?", (report.key,))
            review = review.but(revision=(last.fetchone()[0] or 0) + 1)
        still_open = sum(map(is_open, report.findings))
        accepted = still_open - sum(map(is_undecided, report.findings))
        text = folded(" ".join([report.key, review.draft, *map(searched_text, report.findings)]))
        self.db.execute(
            """INSERT INTO reviews (id, key, revision, title, created, status, open_at_first,
                open, pinned, search, review, accepted)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET
                open_at_first = iif(status = 'complete' OR status = excluded.status,
                    open_at_first, excluded.open),
                (title, status, open, pinned, search, review, accepted) = (excluded.title,
                    excluded.status, excluded.open, excluded.pinned, excluded.search,
                    excluded.review, excluded.accepted)""",
            (
                *(review.id, report.key, review.revision, report.title, review.created),
                *(report.status, still_open, still_open, review.pinned, text),
                *(review.model_dump_json(), accepted),
            ),
        )
        return review

    def key_of(self, review_id: str) -> str | None:
        """The key of a revision's document, even if the revision is damaged."""
        row = self.db.execute("SELECT key FROM reviews WHERE id = ?", (review_id,)).fetchone()
        return row[0] if row else None

    def cache_owners(self) -> list[str]:
        """The tags of the cache entries that were made for a stored revision."""
        query = "SELECT key, json_extract(review, '$.report.draft_hash') FROM reviews"
        rows = self.db.execute(f"{query} WHERE json_valid(review)")
        return [owner_tag(key, draft_hash or "") for key, draft_hash in rows]

    def delete(self, key: str) -> None:
        """Remove a document's rows. `delete_document` removes it from the other files too."""
        for table in ("reviews", "decisions", "signs", "documents"):
            self.db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))

    def log(self, key: str, decision: Decision) -> None:
        values = key, decision.revision, decision.model_dump_json()
        self.db.execute("INSERT INTO decisions VALUES (?, ?, ?)", values)

    def decisions(self, key: str) -> list[Decision]:
        rows = self.db.execute(
            "SELECT decision FROM decisions WHERE key = ? ORDER BY rowid", (key,)
        )
        return [Decision.model_validate_json(text) for (text,) in rows]

    def index(self, key: str, draft: Draft, path: str, used: float) -> None:
        """Note the signs by which the document is found again."""
        self.db.execute("REPLACE INTO documents VALUES (?, ?, ?)", (key, path, used))
        self.db.execute("DELETE FROM signs WHERE key = ?", (key,))
        signs = {*_names(draft, path), *sketch(draft)}
        self.db.executemany("INSERT INTO signs VALUES (?, ?)", [(sign, key) for sign in signs])

    def document(self, key: str) -> Document | None:
        row = self.db.execute("SELECT * FROM documents WHERE key = ?", (key,)).fetchone()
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

    def _summaries(self, where: str, *values: object) -> list[Summary]:
        query = f"SELECT {', '.join(Summary.model_fields)} FROM reviews WHERE {where}"
        return [Summary(**row) for row in self.db.execute(query, values)]

    def _one(self, where: str, value: str) -> Review | None:
        query = f"SELECT review FROM reviews WHERE {where} LIMIT 1"
        row = self.db.execute(query, (value,)).fetchone()
        try:
            return Review.model_validate_json(row[0]) if row else None
        except ValidationError:
            raise HistoryError(
                "A stored review is damaged; delete it on the History page."
            ) from None


def _names(draft: Draft, path: str) -> list[str]:
    places = [f"path {path}", f"file {PurePath(path).name}"] if path else []
    return [f"text {draft.hash}", f"title {draft.default_key}", *places]
