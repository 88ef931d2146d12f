"""A document's present state, as one pure function of its records."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from blindspot.core.finding_text import with_prose_changed
from blindspot.core.report import Anchor, Finding, Frozen, Report, SetAside, by_id, put_aside
from blindspot.draft.anchors import find_again
from blindspot.draft.model import Draft
from blindspot.triage.carry import apply_run
from blindspot.triage.decisions import apply_entry, undoable, with_decisions
from blindspot.triage.ledger import Ledger, Tracked
from blindspot.triage.outline import Outline
from blindspot.triage.records import Coverage, LogEntry, Record, RunRecord

_AnyFinding = TypeVar("_AnyFinding", bound=Finding)
_AnyState = TypeVar("_AnyState", bound="DocumentState")
_QUOTED = re.compile(r"""([“"「])([^“”"「」]{6,})([”"」])""")
_A_SENTENCE = 30  # Characters.


class DocumentState(Frozen):
    """A document's findings with their decisions, and what its next run needs to know.

    It is derived, and never stored in the history. A pull request's report carries a copy of it.
    """

    report: Report
    outline: Outline = Outline()
    coverage: Coverage = Coverage()
    last_number: int = 0
    # For each finding that the draft lists as an accepted risk, a hash of that entry.
    recorded: dict[str, str] = {}
    # The open findings on which someone has taken a decision back.
    taken_back: list[str] = []
    # The entries that an undo would take back, one for each finding, the latest last.
    undoable: list[LogEntry] = []
    # Whether it was read from a report in which its words had been cut to fit.
    shortened: bool = False


def state_of(records: Iterable[Record]) -> DocumentState:
    """Replay a document's records, oldest first. They must hold a run that was not skipped.

    Findings get their numbers during the replay, so a change to the rules needs a migration.
    """
    ledger: Ledger | None = None
    log: list[LogEntry] = []
    for record in records:
        if isinstance(record, LogEntry):
            log.append(record)
            if ledger:
                apply_entry(ledger, record)
        elif record.report.status == "skipped":
            continue
        elif ledger and not record.takes_over:
            apply_run(ledger, record)
        else:
            ledger = _started(record)
    assert ledger
    return _state(ledger, log)


def _started(run: RunRecord) -> Ledger:
    """The ledger after a document's first run, or after a record that takes a whole list over."""
    if not run.takes_over:
        ledger = Ledger(run, Coverage(baseline=run.outline.hashes, seen_in_full=False))
        apply_run(ledger, run)
        return ledger
    provisional = [key for key in run.takes_over.provisional if key in by_id(run.report)]
    ledger = Ledger(run, run.takes_over.but(provisional=provisional), last_number=run.last_number)
    for finding in (*run.report.findings, *run.report.set_aside):
        change = finding.triage.change
        ledger.was_edited = ledger.was_edited or change is not None
        one = Tracked(Finding.model_validate(dict(finding)), run.outline, change=change)
        one.carried = change in ("still_open", "addressed")
        ledger.findings[finding.id] = one
        if isinstance(finding, SetAside):
            ledger.set_aside(one, finding.reason, finding.covered_by)
        else:
            ledger.put_on_list(one)
    return ledger


def _state(ledger: Ledger, log: list[LogEntry]) -> DocumentState:
    outline, every = ledger.run.outline, ledger.findings.values()
    outlines = {id(one.outline): one.outline for one in every}
    line_now = {key: earlier.lines_in(outline) for key, earlier in outlines.items()}

    def shown(one: Tracked) -> Finding:
        finding = with_decisions(one)
        return finding.but(anchor=_shifted(finding.anchor, line_now[id(one.outline)]))

    listed = [shown(one) for one in ledger.listed()]
    aside = [put_aside(shown(one), one.aside, one.covered_by) for one in every if one.aside]
    untouched = [k for k in ledger.coverage.provisional if not ledger.findings[k].is_touched]
    last_changes = {id(undoable(one)) for one in every}
    return DocumentState(
        report=ledger.run.report.but(findings=listed, set_aside=aside),
        outline=outline,
        coverage=ledger.coverage.but(provisional=untouched),
        last_number=ledger.last_number,
        recorded={e.finding: e.entry_hash for one in every for e in one.entries if e.entry_hash},
        taken_back=[
            f.id for f in listed if ledger.findings[f.id].taken_back and f.triage.state == "open"
        ],
        undoable=[entry for entry in log if id(entry) in last_changes],
    )


def _shifted(anchor: Anchor | None, line_now: Callable[[int], int]) -> Anchor | None:
    return anchor and anchor.but(line=line_now(anchor.line))


def placed_in(state: _AnyState, draft: Draft) -> _AnyState:
    """The state with each quote found again in this text, and none that the text lacks.

    The words of a finding's quote that has gone become its `former_quote`.
    """
    outline = Outline.of(draft)
    line_now = state.outline.lines_in(outline)

    def found(anchor: Anchor | None) -> Anchor | None:
        moved = _shifted(anchor, line_now)
        return moved and find_again(draft, moved, outline.passage_at(moved.line))

    def placed(finding: _AnyFinding) -> _AnyFinding:
        former = Anchor(line=0, quote=finding.former_quote) if finding.former_quote else None
        quoted = finding.anchor or former
        anchor = found(quoted)
        return finding.but(
            anchor=anchor,
            former_quote=quoted.quote if quoted and not anchor else "",
            triage=finding.triage.but(addressed_by=found(finding.triage.addressed_by)),
        )

    def placed_aside(finding: SetAside) -> SetAside:
        cover = found(finding.covered_by)
        lost_cover = finding.covered_by and not cover
        return placed(finding).but(
            covered_by=cover, reason="replaced" if lost_cover else finding.reason
        )

    report = state.report.but(
        findings=[placed(finding) for finding in state.report.findings],
        set_aside=[placed_aside(finding) for finding in state.report.set_aside],
    )
    if removed := {finding.former_quote for finding in by_id(report).values()} - {""}:
        report = with_prose_changed(report, lambda prose: _without(removed, prose, draft))
    return state.but(report=report, outline=outline)


def _without(removed: set[str], prose: str, draft: Draft) -> str:
    """A model's prose without the words that the author has taken out of the draft.

    A short phrase counts only in quotation marks, since it may be the model's own words too.
    """

    def blanked(quoted: re.Match[str]) -> str:
        words = quoted[2].strip(" .,。")
        is_removed = any(words in quote or quote in words for quote in removed)
        return f"{quoted[1]}…{quoted[3]}" if is_removed and words not in draft.text else quoted[0]

    prose = _QUOTED.sub(blanked, prose)
    for quote in sorted(removed):
        if len(quote) >= _A_SENTENCE:
            prose = prose.replace(quote.rstrip(".。"), "“…”")
    return prose
