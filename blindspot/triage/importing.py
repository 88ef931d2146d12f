"""A pull request's triage, as entries for the log. It may be forged, so it overrules nobody."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

from blindspot.core.finding_text import own_words, plain_words
from blindspot.core.report import Finding, SetAside, by_id, is_serious
from blindspot.triage.decisions import DECISIONS
from blindspot.triage.records import LogEntry
from blindspot.triage.state import DocumentState
from blindspot.triage.takeover import as_raised, state_change

Aspect = Literal["state", "severity", "wording"]


@dataclass(frozen=True)
class Difference:
    """One respect in which their finding differs from ours. In a conflict, ours stands."""

    aspect: Aspect
    ours: Finding
    theirs: Finding
    is_conflict: bool


@dataclass
class Import:
    """The `entries` to log, the `differences` to tell, and how many findings are new here."""

    entries: list[LogEntry] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    added: int = 0


def plan_import(ours: DocumentState, log: Sequence[LogEntry], theirs: DocumentState) -> Import:
    """Work out what taking their triage in would change. Nothing is changed yet."""
    plan, known = Import(), by_id(ours.report)
    by_words = {plain_words(finding): finding for finding in reversed(known.values())}
    spare_numbers = count(max(ours.last_number, theirs.last_number) + 1)
    for their in theirs.report.findings:
        our = known.get(their.id) or by_words.get(plain_words(their))
        if our is None:
            number = their.number
            if any(finding.number == number for finding in known.values()):
                number = next(spare_numbers)
            our = as_raised(their).but(number=number, excerpts={})
            plan.added += 1
            plan.entries.append(
                LogEntry(finding=our.id, action="add", by="pull_request", added=our)
            )
        own_log = [entry for entry in log if entry.finding == our.id]
        differences = [
            Difference(aspect, our, their, _was_decided_here(aspect, own_log))
            for aspect in _differing(our, their, their.id in theirs.taken_back)
        ]
        plan.differences += differences
        for is_conflict in (False, True):
            aspects = [one.aspect for one in differences if one.is_conflict == is_conflict]
            if aspects and (entry := _entry(our, their, aspects, is_conflict, own_log)):
                plan.entries.append(entry)
    return plan


def _differing(our: Finding, their: Finding, was_taken_back: bool) -> list[Aspect]:
    """The aspects that they decided otherwise. Where they decided nothing, none differs."""
    aspects: list[Aspect] = []
    has_decided = their.triage.state != "open" or was_taken_back or our.triage.by == "pull_request"
    if has_decided and state_change(their.triage) != state_change(our.triage):
        aspects.append("state")
    is_hidden_here = isinstance(our, SetAside) and is_serious(their) and not is_serious(our)
    is_rated_otherwise = their.severity != our.severity or not our.rated
    if is_hidden_here or (their.triage.judged_severity and is_rated_otherwise):
        aspects.append("severity")
    if their.original and their.title and own_words(their) != own_words(our):
        aspects.append("wording")
    return aspects


def _was_decided_here(aspect: Aspect, log: list[LogEntry]) -> bool:
    """Whether someone here has decided that aspect of a finding, or undone anything on it."""
    for entry in log:
        if entry.by in ("person", "agent", "draft"):
            touched = {
                "state": entry.action in DECISIONS or entry.terms,
                "severity": entry.severity or entry.added,
                "wording": entry.wording or entry.added,
            }
            if touched[aspect] or entry.action == "undo":
                return True
    return False


def _entry(
    our: Finding, their: Finding, aspects: list[Aspect], is_conflict: bool, log: list[LogEntry]
) -> LogEntry | None:
    """One entry for all these aspects, so that one undo takes them back."""
    fields: dict[str, Any] = {"action": "rate" if "severity" in aspects else "reword"}
    if "state" in aspects:
        fields |= state_change(their.triage)
    if "severity" in aspects:
        fields["severity"] = their.severity
    if "wording" in aspects:
        fields["wording"] = own_words(their)
    if is_conflict:
        fields |= {"action": "conflict", "reason": f"{their.triage.state}: {their.triage.reason}"}
    elif isinstance(our, SetAside):
        fields["was_aside"] = our.reason
    entry = LogEntry(finding=our.id, by="pull_request", **fields)
    is_logged = is_conflict and any(one.but(when=entry.when) == entry for one in log)
    return None if is_logged else entry
