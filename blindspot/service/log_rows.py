"""A log as a table: each decision with its last verdict, its review and its risks that are due.

No model is called.
"""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from blindspot.core.audit import AuditedDecision, AuditReport
from blindspot.core.errors import BlindspotError
from blindspot.core.paths import data_folder, path_in_repository, work_tree
from blindspot.core.settings import Settings, repository_folder
from blindspot.core.text import digest, folded
from blindspot.draft.dates import first_date
from blindspot.draft.files import read_file
from blindspot.draft.model import Draft
from blindspot.evidence.repository.git import GitError, in_work_tree
from blindspot.export.csv import spreadsheet
from blindspot.export.risks import Risk
from blindspot.service import audits, stored
from blindspot.service.decision_logs import OpenLog, open_log
from blindspot.service.documents import place_of
from blindspot.service.risks import all_risks
from blindspot.store.database import open_history
from blindspot.store.history import HistoryError, Summary

_COLUMNS = (
    "number", "title", "date", "status", "verdict", "why", "audited_on", "open_findings",
    "risks_due", "path",
)  # fmt: skip
_CHANGES = re.compile(
    r"[\W\d]*(change ?log|(change|revision|document|version) history|revisions"
    r"|(変更|改訂|改定|更新)履歴)\W*"
)


@dataclass(frozen=True)
class Place:
    """A repository's top, and the folder of its decisions if that was named."""

    repository: Path
    folder: Path | None = None

    def open(self) -> OpenLog:
        return open_log(self.folder, self.repository)


@dataclass(frozen=True)
class LogRow:
    """`audited` is the last verdict on this wording, and `review` the file's latest review."""

    path: str
    draft: Draft
    audited: AuditedDecision | None
    review: Summary | None = None
    risks_due: list[Risk] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.draft.title or PurePosixPath(self.path).stem

    @cached_property
    def made_on(self) -> date | None:
        """The date in its header, or else the earliest in its own list of changes."""
        lists = (one for one in self.draft.sections if _CHANGES.fullmatch(folded(one.heading)))
        lines = (line for one in lists for part in one.passages for line in part.text.split("\n"))
        return self.draft.date or min(filter(None, map(first_date, lines)), default=None)

    @property
    def status(self) -> str:
        return self.draft.status or "none"

    @property
    def state(self) -> str:
        """Its verdict, or `not_audited`."""
        if not self.draft.stands:
            return "retired"
        return self.audited.verdict if self.audited else "not_audited"

    @cached_property
    def searched(self) -> str:
        return folded(f"{self.path} {self.draft.text}")


@dataclass(frozen=True)
class LogTable:
    """`rows` begin with what has drifted or failed. A recorded log has no `root`.

    `unread` gives a key of WHY_LEFT_OUT for each decision that has no row.
    """

    name: str
    root: Path | None
    rows: list[LogRow]
    unread: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def place_of_log(repository: str, folder: str) -> Place:
    """Takes both folders as a person typed them. Raises if the repository is no folder."""
    start = repository_folder(Settings(repo=repository), "")
    assert start
    named = start / os.path.expanduser(folder) if folder else None  # noqa: PTH111
    return Place(work_tree(start) or start, named)


def read_table(place: Place, today: date, last_audit: AuditReport | None = None) -> LogTable:
    """Reads the log. No cache holds a failure, so those of `last_audit` are added.

    A failure takes the place of an earlier verdict, but never hides a drift.
    """
    opened = place.open()
    verdicts = asyncio.run(audits.last_verdicts(opened))
    for one in last_audit.decisions if last_audit else []:
        had_drifted = one.path in verdicts and verdicts[one.path].verdict == "drifted"
        if one.verdict == "failed" and not had_drifted:
            verdicts[one.path] = one
    drafts = {one.path: one.draft for one in opened.log.decisions}
    root = opened.checkout.folder
    table = LogTable(opened.checkout.name, root, _rows(drafts, verdicts), opened.log.unread)
    try:
        reviews, due = _reviews(root, drafts), _risks_due(root, drafts, today)
    except HistoryError as error:
        return replace(table, warnings=[str(error)])
    rows = [replace(r, review=reviews.get(r.path), risks_due=due[r.path]) for r in table.rows]
    return replace(table, rows=rows)


def recorded_table(
    root: Path, drafts: Mapping[str, Draft], audit: AuditReport, today: date
) -> LogTable:
    """The table of an example, from its files and its stored audit."""
    due = _risks_due(root, drafts, today)
    rows = _rows(drafts, {one.path: one for one in audit.decisions})
    return LogTable(audit.repository, None, [replace(r, risks_due=due[r.path]) for r in rows])


def edited_since_review(table: LogTable, row: LogRow) -> bool:
    with suppress(BlindspotError):
        if table.root and row.review and (review := stored.get(row.review.id)):
            return review.read(read_file(table.root / row.path)).hash != review.read().hash
    return False


def to_csv(table: LogTable) -> str:
    def cells(row: LogRow) -> list[object]:
        draft, audited = row.draft, row.audited
        verdict = [row.state, audited and audited.why, audited and audited.audited_on]
        counts = [row.review and row.review.open, len(row.risks_due)]
        values = [draft.number, row.title, row.made_on, draft.status, *verdict, *counts, row.path]
        return ["" if value is None else value for value in values]

    return spreadsheet(_COLUMNS, (dict(zip(_COLUMNS, cells(r), strict=True)) for r in table.rows))


def branches_of(place: Place) -> list[str]:
    """The local branches, then the remote ones, each with the last changed first."""
    root, names = place.repository, []
    with suppress(GitError):  # A check says what is wrong with the repository.
        for kind in ("refs/heads", "refs/remotes"):
            options = "--sort=-committerdate", "--count=200", "--format=%(refname:lstrip=2)"
            listed = in_work_tree(root, root, "for-each-ref", *options, kind)
            names += listed.decode("utf-8", "replace").split()
    return [name for name in dict.fromkeys(names) if not name.endswith("/HEAD")]


def _rows(drafts: Mapping[str, Draft], verdicts: Mapping[str, AuditedDecision]) -> list[LogRow]:
    def order(row: LogRow) -> tuple[bool, bool, bool, int]:
        number = row.draft.number
        return row.state != "drifted", row.state != "failed", number is None, number or 0

    return sorted((LogRow(path, drafts[path], verdicts.get(path)) for path in drafts), key=order)


def _reviews(root: Path, drafts: Mapping[str, Draft]) -> dict[str, Summary]:
    """Each decision's latest review: that of its file, or else of a document with its text."""
    found = {}
    with open_history() as history:
        by_path = history.latest_by_path()
        for path, draft in drafts.items():
            if review := by_path.get(place_of(str(root / path))):
                found[path] = review
                continue
            for key in history.keys_with_text(draft.hash)[:1]:
                if reviewed := [one for one in history.revisions(key) if one.status != "skipped"]:
                    found[path] = reviewed[-1]
    return found


def _risks_due(root: Path, drafts: Mapping[str, Draft], today: date) -> dict[str, list[Risk]]:
    """Each decision's risks. They are slow to read, so they are kept until a source changes."""
    history = data_folder() / "history.db"
    written = history.stat().st_mtime_ns if history.exists() else 0
    texts = digest(*(draft.text for draft in drafts.values()))
    return _read_risks(root, tuple(drafts), today, f"{texts} {written}")


@lru_cache(maxsize=4)
def _read_risks(root: Path, paths: tuple[str, ...], today: date, _: str) -> dict[str, list[Risk]]:
    """Looks only in the folders that hold decisions, so that the code is not walked."""
    by_name = {path_in_repository(str(root / path)): path for path in paths}
    folders: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in by_name.values():
        folders[PurePosixPath(path).parent.parts[:2]].append((root / path).parent)
    due: dict[str, list[Risk]] = defaultdict(list)
    for together in folders.values():
        for risk in all_risks(Path(os.path.commonpath(together)), today, whole_history=False)[0]:
            if risk.due and risk.path in by_name and risk not in due[by_name[risk.path]]:
                due[by_name[risk.path]].append(risk)
    return due
