"""The history's file: opening it, bringing it up to date, and setting a damaged one aside."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from blindspot.core import log
from blindspot.core.messages import Message
from blindspot.core.paths import data_folder, private_folder
from blindspot.store.erasing import (
    damaged_files,
    erase_cache_except,
    erase_from_backups_except,
    erase_from_copies,
    erase_verdicts_on,
    is_damage,
)
from blindspot.store.history import History, HistoryError
from blindspot.store.migrations import VERSION, migrate


@contextmanager
def open_history() -> Iterator[History]:
    """One transaction, with no other process or thread in between."""
    try:
        with FileLock(private_folder() / "history.lock", timeout=120):
            try:
                db = _connect()
            except sqlite3.DatabaseError as error:
                _set_aside_if_damaged(error)
                db = _connect()
            try:
                with closing(db), db:
                    db.execute("BEGIN")
                    yield History(db)
            except sqlite3.DatabaseError as error:
                kept = _set_aside_if_damaged(error)
                raise HistoryError(
                    Message(
                        "The history was damaged, and is set aside as {kept}; try again.",
                        kept=kept.name,
                    )
                ) from None
    except (OSError, sqlite3.Error) as error:
        raise HistoryError(
            Message(
                "The history cannot be used ({error}); "
                "free some disk space or point BLINDSPOT_HOME at a writable folder.",
                error=error,
            )
        ) from None


def delete_document(key: str) -> None:
    """Remove a document from every file in the data folder.

    The history gives it up last, so a deletion that fails can be tried again.
    """
    with open_history() as history:
        erase_from_copies(key, [revision.id for revision in history.revisions(key)])
        erase_verdicts_on(history.db, key)
        history.delete(key)
        erase_cache_except(history.cache_owners())
        # The index of a precedents folder may hold the draft too. It is rebuilt when next needed.
        shutil.rmtree(data_folder() / "index", ignore_errors=True)
        history.db.commit()
        history.db.execute("VACUUM")


def _connect() -> sqlite3.Connection:
    path = data_folder() / "history.db"
    if not path.exists():
        path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=30, isolation_level=None)
    try:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA secure_delete = ON")
        _migrate(db, path)
    except BaseException:
        db.close()
        raise
    return db


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    """Bring the file to today's format, leaving a backup of an older one beside it."""
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version == VERSION:
        return
    if version > VERSION:
        raise HistoryError(
            Message(
                "The history was written by a newer Blindspot (format {version}) and is left "
                "untouched; upgrade Blindspot, or point BLINDSPOT_HOME at another folder.",
                version=version,
            )
        )
    if version:
        # Older releases deleted a review from this file only. After damage, though, a backup may
        # be all that is left of one.
        erase_cache_except([])
        if not damaged_files():
            erase_from_backups_except(key for (key,) in db.execute("SELECT id FROM reviews"))
        partial = Path(shutil.copy(path, path.with_suffix(".partial")))
        partial.replace(path.with_name(f"history.version-{version}.db"))
    with db:
        db.execute("BEGIN IMMEDIATE")
        migrate(db, version)
        db.execute(f"PRAGMA user_version = {VERSION}")
    db.execute("VACUUM")


def _set_aside_if_damaged(error: sqlite3.DatabaseError) -> Path:
    """Raises the error again unless the file itself is at fault."""
    if not is_damage(error):
        raise error
    kept = data_folder() / f"history.damaged-{time.time_ns()}.db"
    (data_folder() / "history.db").rename(kept)
    log.warning("blindspot_history_damaged", message=f"It was set aside as {kept}.")
    return kept
