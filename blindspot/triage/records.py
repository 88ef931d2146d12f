"""The two things that are stored about a document's findings: its runs, and its log."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from blindspot.core.report import (
    Acceptance,
    Actor,
    Anchor,
    Exchange,
    Finding,
    Frozen,
    Reason,
    Reference,
    Report,
    Severity,
    Wording,
)
from blindspot.triage.outline import Outline
from blindspot.triage.remarks import Remark

# What a person or an agent may decide about a finding.
Decision = Literal["accept", "dismiss", "fixed", "reopen"]
Action = Literal[
    Decision,
    "rate",
    "reword",
    "add",  # Brings in a finding that no run of this document raised.
    "restore",  # Lists a finding that was set aside.
    "reply",
    "undo",
    "admit",  # The model saw that the draft now states the risk.
    "risk_written",  # The draft has a new or changed "Accepted risk" entry for the finding.
    "risk_removed",  # The draft no longer has that entry.
    "conflict",  # An import asked for a change that was not made. It has no effect.
]


def now() -> str:
    """The present time, as records hold it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Resolution(Frozen):
    """What the model says that an edit did to a finding. A deletion has no `proof`."""

    outcome: Literal["fixed", "admitted"]
    proof: Anchor | None


class Support(Frozen):
    """What the repository shows for a finding: lines, and searches that matched nothing."""

    references: list[Reference]
    searches: list[str]


class Links(BaseModel):
    """How a run relates to the document's earlier findings. Findings go by their ids."""

    # For a new finding, the earlier one that it repeats.
    repeats: dict[str, str] = {}
    # New findings that are slight, and about text that the edit left alone.
    beside_the_edit: list[str] = []
    # Earlier findings that the edit fixed or admitted.
    resolved: dict[str, Resolution] = {}
    # Earlier findings whose resolution the edit has undone, as by removing its proof.
    unresolved: list[str] = []
    # Earlier findings that have no quote in this text. A repeat may give them one.
    unquoted: list[str] = []
    # New words for earlier findings: a translation, or the whole of what a report had cut.
    reworded: dict[str, Wording] = {}
    # For earlier findings that the repository no longer bears out in full, what is left.
    weakened: dict[str, Support] = {}
    # Whether the model was asked to compare the findings, and gave no answer.
    failed: bool = False


class Coverage(Frozen):
    """How much of a document full runs have seen. In a full run no model call failed."""

    # The passage hashes of the text against which the next edit is measured.
    baseline: list[str] = []
    # Whether a full run saw that text. If not, it is merely the document's first.
    seen_in_full: bool = True
    # The findings that were brought by a run in which a call failed. A retry replaces them.
    provisional: list[str] = []


class RunRecord(Frozen):
    """What the models said about one text. It is never changed.

    `repo` is the folder that the run read, and `heard` is what it was told about earlier findings.
    A record with `takes_over` is not one run's answer: its report is a document's whole list,
    already merged and numbered, and replaces whatever came before it. See takeover.py.
    """

    report: Report
    outline: Outline
    links: Links = Field(default_factory=Links)
    repo: str = ""
    heard: list[Remark] = []
    takes_over: Coverage | None = None
    last_number: int = 0  # With `takes_over`: numbers up to this one have been given out.


class LogEntry(Frozen):
    """One thing that was done to a finding. The log is only ever appended to.

    Whatever its action, an entry also applies the `severity` and the `wording` that it holds.
    So an import, or an entry in the draft, can change several things in one step.
    """

    finding: str
    action: Action
    by: Actor = "person"
    when: str = Field(default_factory=now)
    severity: Severity | None = None
    wording: Wording | None = None
    reason: str = ""  # For dismiss and fixed.
    terms: Acceptance | None = None  # For accept, and for a risk_written that accepts the finding.
    proof: Anchor | None = None  # The words of the draft that the entry rests on.
    added: Finding | None = None  # For add.
    was_aside: Reason | None = None  # For restore: where undoing it puts the finding back.
    exchange: Exchange | None = None  # For reply.
    entry_hash: str = ""  # For risk_written: tells later whether the draft's entry has changed.


Record = RunRecord | LogEntry
