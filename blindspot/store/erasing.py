"""Removing what a deleted document leaves in the data folder beside the history itself."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from blindspot.core.audit import VERDICT_KEY, Sources
from blindspot.core.paths import data_folder
from blindspot.core.text import folded
from blindspot.triage.review import Revision

_IS_VERDICT = f"key LIKE '{VERDICT_KEY}%'"
# Two unrelated documents often share fewer letters in a row than this.
_LEAST_QUOTE = 12


def damaged_files() -> list[Path]:
    """Histories that could not be opened, and were set aside."""
    return sorted(data_folder().glob("history.damaged-*.db"))


def erase_cache_except(owners: Iterable[str]) -> None:
    """Remove every cache entry but an audit's verdicts and those with one of these tags.

    What `pr` or the library cached belongs to no stored document, and may quote the deleted one.
    """
    for cache in data_folder().glob("cache/cache.db"):
        with _rewritten(cache, owners) as db:
            is_unowned = "tag IS NULL OR tag NOT IN given"
            db.execute(f"DELETE FROM Cache WHERE ({is_unowned}) AND NOT {_IS_VERDICT}")


def erase_verdicts_on(history: sqlite3.Connection, key: str) -> None:
    """Remove the audit's verdicts that are about a document of the history, or may quote it."""
    traces = _traces(history, key)
    for cache in data_folder().glob("cache/cache.db"):
        with _rewritten(cache, []) as db:
            rows = db.execute(f"SELECT key, value FROM Cache WHERE {_IS_VERDICT}").fetchall()
            gone = [(name,) for name, entry in rows if _rests_on(entry, traces)]
            db.executemany("DELETE FROM Cache WHERE key = ?", gone)


def _traces(history: sqlite3.Connection, key: str) -> Sources | None:
    """A document's files, hashes and whole texts, or None if a revision of it is damaged."""
    rows = history.execute(
        "SELECT draft_hash, json FROM revisions WHERE key = ?", (key,)
    ).fetchall()
    last_seen = history.execute("SELECT path FROM documents WHERE key = ?", (key,))
    try:
        revisions = [Revision.model_validate_json(stored) for _, stored in rows]
    except ValueError:
        return None
    return Sources(
        files=[*(one.path for one in revisions), *(path for (path,) in last_seen)],
        hashes=[draft_hash for draft_hash, _ in rows],
        quotes=[_letters(one.draft) for one in revisions],
    )


def _rests_on(entry: str, document: Sources | None) -> bool:
    """Quotes find a document that was pasted, or whose file has moved. In doubt, it is True."""
    try:
        sources = Sources.model_validate(json.loads(entry)["sources"])
    except (ValueError, TypeError, KeyError):
        return True
    if document is None or {*sources.files, *sources.hashes} & {*document.files, *document.hashes}:
        return True
    quotes = [quote for quote in map(_letters, sources.quotes) if len(quote) >= _LEAST_QUOTE]
    return any(quote in text for quote in quotes for text in document.quotes)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", folded(text))


def erase_from_copies(key: str, revision_ids: Iterable[str]) -> None:
    """Remove a document from the backups that migrations made, and from damaged histories.

    A damaged file cannot be edited, so one that mentions the document goes whole.
    """
    _erase_from_backups("id IN given OR key IN given", [key, *revision_ids])
    for file in [*damaged_files(), *data_folder().glob("history.partial")]:
        if key.encode() in file.read_bytes():
            file.unlink()


def erase_from_backups_except(revision_ids: Iterable[str]) -> None:
    """Remove from the backups every revision but these."""
    _erase_from_backups("id NOT IN given", list(revision_ids))


def is_damage(error: sqlite3.DatabaseError) -> bool:
    """Whether the file itself is at fault, and not a query or a lock."""
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _erase_from_backups(condition: str, given: list[str]) -> None:
    for backup in data_folder().glob("history.version-*.db"):
        with _rewritten(backup, given) as db:
            db.execute(f"DELETE FROM reviews WHERE {condition}")
            tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            for (table,) in tables:
                db.execute(f"DELETE FROM {table} WHERE key NOT IN (SELECT key FROM reviews)")


@contextmanager
def _rewritten(file: Path, given: Iterable[str]) -> Iterator[sqlite3.Connection]:
    """The database in `file`, with a table `given`. Rows deleted from it leave no bytes behind."""
    try:
        with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as db:
            db.execute("CREATE TEMP TABLE given (value TEXT)")
            db.executemany("INSERT INTO given VALUES (?)", ((value,) for value in given))
            yield db
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        for part in file.parent.glob(f"{file.name}*"):
            part.unlink()
