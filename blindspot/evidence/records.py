"""The team's own decisions and post-mortems, in a full-text index that follows the folder."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import private_folder
from blindspot.core.report import Citation
from blindspot.core.text import digest, one_line, shorten, similarity, terms
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.discovery import drafts_in
from blindspot.draft.files import read_file
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.evidence.precedent import (
    ArchiveError,
    Precedent,
    any_of,
    body_of,
    for_index,
    keywords,
)
from blindspot.evidence.repository.files import readable_in
from blindspot.evidence.repository.masking import masked

_MOST = 3
_MIN_SHARED = 3
# The index holds nothing that the folder does not, so a new layout just takes a new name.
_LAYOUT = "2"
# This layout held words that were not masked.
_UNMASKED_LAYOUT = "1"
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS records USING fts5(title, body, tokenize=porter);
"""


@dataclass(frozen=True)
class Records:
    """Searches the precedents folder. `own_path`, the file under review, is left out."""

    folder: Path
    own_path: str = ""

    async def find(self, draft: Draft) -> list[Precedent]:
        return await asyncio.to_thread(self._find, draft)

    def _find(self, draft: Draft) -> list[Precedent]:
        wanted = keywords(draft)
        try:
            names = self._search_on_disk(wanted)
        except (OSError, sqlite3.Error) as error:
            raise ArchiveError(
                Message(
                    "The precedents folder could not be indexed ({error}); check the data folder.",
                    error=error,
                )
            ) from None
        found = []
        for name in names:
            record = _read(self.folder / name)
            if record and not self._is_the_draft(name, record, draft) and _related(record, wanted):
                found.append(_precedent(name, record, draft))
            if len(found) == _MOST:
                break
        return found

    def _index_file(self, layout: str) -> Path:
        return private_folder("index") / f"{digest(layout, str(self.folder.resolve()))[:16]}.db"

    def _search_on_disk(self, wanted: list[str]) -> list[str]:
        index = self._index_file(_LAYOUT)
        self._index_file(_UNMASKED_LAYOUT).unlink(missing_ok=True)
        with FileLock(index.with_suffix(".lock"), timeout=120):
            try:
                return self._search(index, wanted)
            except sqlite3.DatabaseError:  # Damaged, so it is built again.
                index.unlink(missing_ok=True)
                return self._search(index, wanted)

    def _search(self, index: Path, wanted: list[str]) -> list[str]:
        with closing(sqlite3.connect(index)) as db, db:
            db.executescript(_SCHEMA)
            self._refresh(db)
            rows = db.execute(
                "SELECT path FROM records JOIN files ON files.id = records.rowid "
                "WHERE records MATCH ? ORDER BY bm25(records, 4, 1), path LIMIT 8",
                (any_of(wanted),),
            )
            return [path for (path,) in rows]

    def _names(self) -> list[str]:
        """The folder's documents that may be read, by the same rules as a repository's files."""
        documents = [path.relative_to(self.folder).as_posix() for path in drafts_in(self.folder)]
        try:
            readable = set(readable_in(self.folder.resolve()))
        except BlindspotError as error:
            raise ArchiveError(str(error)) from None
        if documents and readable.isdisjoint(documents):
            raise ArchiveError(
                Message(
                    "No document in the precedents folder may be read; "
                    "check .gitignore and .blindspotignore."
                )
            )
        return [name for name in documents if name in readable]

    def _refresh(self, db: sqlite3.Connection) -> None:
        """Read only the files that were added or changed since the last search."""
        stamps = {}
        for name in self._names():
            status = (self.folder / name).stat()
            stamps[name] = f"{status.st_mtime_ns} {status.st_size}"
        for row, name, stamp in db.execute("SELECT id, path, stamp FROM files").fetchall():
            if stamps.get(name) == stamp:
                del stamps[name]
            else:
                db.execute("DELETE FROM files WHERE id = ?", (row,))
                db.execute("DELETE FROM records WHERE rowid = ?", (row,))
        for name, stamp in stamps.items():
            row = db.execute("INSERT INTO files VALUES (NULL, ?, ?)", (name, stamp)).lastrowid
            if record := _read(self.folder / name):
                values = row, for_index(record.title or ""), for_index(body_of(record))
                db.execute("INSERT INTO records (rowid, title, body) VALUES (?, ?, ?)", values)

    def _is_the_draft(self, name: str, record: Draft, draft: Draft) -> bool:
        same_file = (
            self.own_path and (self.folder / name).resolve() == Path(self.own_path).resolve()
        )
        if same_file or record.hash == draft.hash:
            return True
        if record.is_retired and not draft.is_retired:
            return False  # Proposing a retired decision again is just what should be found.
        same_title = record.default_key == draft.default_key
        return same_title or similarity(body_of(record), body_of(draft)) > 0.9


def _read(path: Path) -> Draft | None:
    """A record with its credentials masked, as a repository's file is."""
    try:
        return read_draft(masked(read_file(path), path.name), str(path))
    except BlindspotError:
        return None


def _related(record: Draft, wanted: list[str]) -> bool:
    topic = terms(" ".join(wanted))
    in_title, in_body = topic & terms(record.title or ""), topic & terms(" ".join(keywords(record)))
    return len(in_title) + len(in_body) >= _MIN_SHARED


def _precedent(name: str, record: Draft, draft: Draft) -> Precedent:
    about = " ".join(keywords(draft))
    closest = sorted(record.passages, key=lambda passage: -similarity(passage.text, about))
    decision = record.passages_in("decision")
    cited = next((passage for passage in closest if passage in decision), None)
    status = record.passages_in("metadata")[:1] if record.is_retired else []
    shown = dict.fromkeys(filter(None, [*status, cited, *closest[:2]]))
    text = " ".join(shorten(one_line(passage.text), 400) for passage in shown)
    passage = cited or next(iter(closest), None)
    anchor = closest_sentence(passage, about) if passage else None
    citation = Citation(title=record.title or name, link=name, passage=anchor)
    return Precedent(
        citation,
        f"(This team's own record; status: {record.status or 'unknown'}.) {text}",
        "own_record",
    )
