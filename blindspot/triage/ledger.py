"""The working data of a replay. Nothing here is stored: state.py rebuilds it from the records."""

from dataclasses import dataclass, field
from typing import Literal

from blindspot.core.report import Anchor, Finding, Reason
from blindspot.triage.outline import Outline
from blindspot.triage.records import Coverage, LogEntry, RunRecord


@dataclass(eq=False)
class Tracked:
    """One finding, as the records so far leave it."""

    # As it was raised, with no decision applied. Later runs may change its rating or its quote.
    raised: Finding
    # The text in which the lines of `raised` are counted.
    outline: Outline
    # Why it is set aside, if it is; and for `already_covered`, by which words of the draft.
    aside: Reason | None = None
    covered_by: Anchor | None = None
    # The label that the last edit gave it, for the report.
    change: Literal["new", "still_open", "addressed"] | None = None
    # Whether it was listed before the last edit.
    carried: bool = False
    # The log entries that are in force, oldest first: undoing one removes it from here. A run's
    # word that an edit fixed or admitted the finding stands among them, though it is not logged.
    entries: list[LogEntry] = field(default_factory=list)
    # Whether the last thing that anyone did to its state was to take a decision back.
    taken_back: bool = False

    @property
    def is_touched(self) -> bool:
        """Whether anyone but the model has done something to it, and not undone that."""
        return any(entry.by != "model" for entry in self.entries) or not self.raised.sources


@dataclass
class Ledger:
    """All of a document's findings, by id, with the latest run that reviewed it."""

    run: RunRecord
    coverage: Coverage
    findings: dict[str, Tracked] = field(default_factory=dict)
    # The ids of the listed findings, in the order in which they are shown.
    order: list[str] = field(default_factory=list)
    last_number: int = 0
    was_edited: bool = False

    def listed(self) -> list[Tracked]:
        return [self.findings[key] for key in self.order]

    def put_on_list(self, one: Tracked) -> None:
        """List a finding last, unless it is listed already."""
        one.aside = one.covered_by = None
        if one.raised.id not in self.order:
            self.order.append(one.raised.id)

    def give_number(self, one: Tracked) -> None:
        """Give a finding the next number, unless it has one."""
        if not one.raised.number:
            one.raised = one.raised.but(number=self.last_number + 1)
        self.last_number = max(self.last_number, one.raised.number)

    def set_aside(self, one: Tracked, reason: Reason, covered_by: Anchor | None = None) -> None:
        one.aside, one.covered_by = reason, covered_by
        if one.raised.id in self.order:
            self.order.remove(one.raised.id)
