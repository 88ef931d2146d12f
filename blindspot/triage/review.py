"""A revision of a document: one text, and the state of its findings, as front ends get them."""

import functools
import secrets
from collections.abc import Sequence
from typing import Self

from pydantic import Field

from blindspot.core.report import Frozen
from blindspot.core.text import digest
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.triage.records import Record, RunRecord, now
from blindspot.triage.remarks import Remark
from blindspot.triage.state import DocumentState, placed_in, state_of

# Every request derives its review afresh, and each of those reads the draft.
_read = functools.lru_cache(maxsize=16)(read_draft)


def new_id() -> str:
    """An id for a revision, or for anything else that a page's address names."""
    return secrets.token_hex(6)


class Revision(Frozen):
    """One text of a document, and where it came from."""

    id: str = Field(default_factory=new_id)
    key: str  # Of its document.
    revision: int = 0  # Its number, from 1. It is 0 until the revision is stored.
    created: str = Field(default_factory=now)
    draft: str
    name: str = ""  # The file name under which the draft is read, which suggests its markup.
    path: str = ""  # The draft's file, if it has one.
    asked: float = 0  # When the text was handed in, so that a slow run cannot overtake an edit.
    on_disk: str = ""  # A hash of the text that its file held then, if that was another.
    saved_edit: str = ""  # A hash of an edit of it that the dashboard saved to its file.
    pinned: bool = False
    # A shipped example is a `recording`. It is stored, under this number, when first touched.
    recording: bool = False
    recorded_revision: int = 0

    def read(self, text: str | None = None) -> Draft:
        """Its draft, or an edit of it, parsed."""
        return _read(self.draft if text is None else text, self.name)

    @property
    def file_hash(self) -> str:
        """A hash of the text that its file is thought to hold."""
        return self.on_disk or digest(self.draft)


class Review(Revision, DocumentState):
    """A revision together with the state that the document's records give it."""

    repo: str = ""  # The folder that its last run read.
    heard: list[Remark] = []  # What its last run was told about earlier findings.

    @classmethod
    def of(cls, revision: Revision, records: Sequence[Record]) -> Self:
        """Derive it from the records of its document, up to its own last one."""
        last = [record for record in records if isinstance(record, RunRecord)][-1]
        if last.report.status == "skipped":
            state = DocumentState(report=last.report, outline=last.outline)
        else:
            state = placed_in(state_of(records), revision.read())
        fields = {name: getattr(revision, name) for name in Revision.model_fields}
        state = state.but(report=state.report.but(key=revision.key))
        return cls(**fields, **dict(state), repo=last.repo, heard=last.heard)
