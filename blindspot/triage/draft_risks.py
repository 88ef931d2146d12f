"""The accepted risks that the draft itself lists, as entries for the document's log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from blindspot.core.report import (
    SEVERITIES,
    Acceptance,
    Anchor,
    Finding,
    SetAside,
    Wording,
    by_id,
    is_closed,
    wording_of,
)
from blindspot.core.text import digest, similarity
from blindspot.draft.model import Draft
from blindspot.draft.risk_entries import RiskEntry, name_of, read_entries
from blindspot.triage.records import LogEntry, Record, RunRecord
from blindspot.triage.state import DocumentState, placed_in, state_of


def with_recorded_risks(records: Sequence[Record], run: RunRecord, draft: Draft) -> list[Record]:
    """What to add to a document's `records` after a run: the run, and what its draft records."""
    if run.report.status == "skipped":
        return [run]
    state = placed_in(state_of([*records, run]), draft)
    log = [record for record in records if isinstance(record, LogEntry)]
    return [run, *log_for_risks(draft, state, log)]


def log_for_risks(
    draft: Draft, state: DocumentState, log: Sequence[LogEntry]
) -> Iterator[LogEntry]:
    """What to log for each risk entry that has appeared in the draft, changed or gone."""
    matches = matched_risks(draft, state, log)
    for risk, finding in matches:
        if finding is None:
            finding = _as_finding(risk)
            yield LogEntry(finding=finding.id, action="add", by="draft", added=finding)
        own_log = [entry for entry in log if entry.finding == finding.id]
        if entry := _record(risk, finding, own_log, state.recorded.get(finding.id)):
            yield entry
    for key in sorted(state.recorded.keys() - {finding.id for _, finding in matches if finding}):
        yield LogEntry(finding=key, action="risk_removed", by="draft")


def matched_risks(
    draft: Draft, state: DocumentState, log: Sequence[LogEntry]
) -> list[tuple[RiskEntry, Finding | None]]:
    """Each risk entry of the draft, with the finding that it is about, if there is one.

    The surest signs are tried first, and a listed finding comes before one that was set aside.
    """

    def is_unchanged(risk: RiskEntry, finding: Finding) -> bool:
        return state.recorded.get(finding.id) == risk.hash

    def has_its_title(risk: RiskEntry, finding: Finding) -> bool:
        return name_of(risk.title) in _titles(finding, log)

    def has_its_evidence(risk: RiskEntry, finding: Finding) -> bool:
        return bool(risk.evidence) and name_of(risk.evidence) == name_of(finding.evidence)

    def is_its_entry_reworded(risk: RiskEntry, finding: Finding) -> bool:
        has_entry = finding.id in state.recorded or finding.triage.state == "accepted"
        is_particular = bool(risk.terms.reason or risk.terms.warning_sign)  # Unlike an owner.
        same_terms = is_particular and _same(risk.terms, finding.triage.acceptance)
        is_alike = similarity(f"{risk.title} {risk.evidence}", wording_of(finding)) >= 0.5
        return has_entry and (is_alike or (same_terms and finding.id in state.recorded))

    signs: list[Callable[[RiskEntry, Finding], bool]]
    signs = [is_unchanged, has_its_title, has_its_evidence, is_its_entry_reworded]
    risks, free = read_entries(draft), by_id(state.report)
    found: dict[int, Finding] = {}
    for sign in signs:
        for index, risk in enumerate(risks):
            fitting = (finding for finding in free.values() if sign(risk, finding))
            if index not in found and (finding := next(fitting, None)):
                found[index] = free.pop(finding.id)
    return [(risk, found.get(index)) for index, risk in enumerate(risks)]


def risks_by_finding(
    draft: Draft, state: DocumentState, log: Sequence[LogEntry]
) -> dict[str, RiskEntry]:
    """The draft's risk entries, by the id of the finding that each is about."""
    return {finding.id: risk for risk, finding in matched_risks(draft, state, log) if finding}


def _titles(finding: Finding, log: Sequence[LogEntry]) -> set[str]:
    """Every title that a finding has had."""
    wordings: list[Finding | Wording | None] = [finding, finding.original]
    for entry in log:
        if entry.finding == finding.id:
            wordings += [entry.wording, entry.added]
    return {name_of(words.title) for words in wordings if words}


def _record(
    risk: RiskEntry, finding: Finding, log: list[LogEntry], known_hash: str | None
) -> LogEntry | None:
    """The log entry for one risk entry, or None if there is nothing new in it.

    It overrules nobody who has closed the finding. And since the dashboard writes these entries
    from the finding, whatever merely repeats something in its `log` is no new decision.
    """
    triage, proof = finding.triage, Anchor(line=risk.passage.line, quote=risk.passage.text[:400])
    entry = LogEntry(
        finding=finding.id, action="risk_written", by="draft", proof=proof, entry_hash=risk.hash
    )
    if known_hash == risk.hash:
        has_moved = triage.state == "accepted" and triage.addressed_by != proof
        return entry if has_moved else None
    is_first = known_hash is None
    if is_closed(finding) and triage.by != "model":
        return entry
    given = [one.terms for one in log if one.by != "draft"] if is_first else [triage.acceptance]
    if not any(_same(risk.terms, terms) for terms in given) or isinstance(finding, SetAside):
        entry = entry.but(terms=risk.terms)
    severities = {finding.severity if finding.rated else None}
    if known_hash not in {replace(risk, severity=other).hash for other in SEVERITIES}:
        # More than its severity has changed, so that may be left over from an earlier rating.
        severities |= {triage.judged_severity, *(one.severity for one in log)}
    if risk.severity not in severities:
        entry = entry.but(severity=risk.severity)
    if name_of(risk.title) not in _titles(finding, log):
        evidence, step = risk.evidence or finding.evidence, finding.suggested_action
        entry = entry.but(
            wording=Wording(title=risk.title, evidence=evidence, suggested_action=step)
        )
    return entry


def _same(written: Acceptance, given: Acceptance | None) -> bool:
    """Whether two sets of terms differ in punctuation at most."""

    def plain(terms: Acceptance) -> list[str]:
        return [name_of(str(value or "")) for _, value in terms]

    return given is not None and plain(written) == plain(given)


def _as_finding(risk: RiskEntry) -> Finding:
    key = digest("recorded", name_of(risk.title))[:10]
    return Finding(
        id=key,
        dedupe_group=key,
        sources=[],
        category="recorded",
        title=risk.title,
        evidence=risk.evidence,
        suggested_action="",
        severity=risk.severity or "medium",
        rated=risk.severity is not None,
        actionability="add_to_risks",
    )
