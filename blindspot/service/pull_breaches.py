"""A check's breaches as the findings of a pull request's report, carried from push to push.

A model may word a breach anew, or point to another of its lines, so breaches are told apart by
their decisions and their changed lines, and never by the model's words.
"""

from difflib import SequenceMatcher

from blindspot.core.check import Breach, CheckReport
from blindspot.core.report import Citation, Finding, Reference, is_open
from blindspot.core.text import digest, one_line
from blindspot.pipeline.log.breaches import Claim, verified
from blindspot.service.checks import CheckJob
from blindspot.triage.state import DocumentState

# The state keeps a hash for so many changed lines, at about 7 characters each.
_MOST_REMEMBERED = 1000
_ALIKE = 0.6


def findings_after(earlier: DocumentState, report: CheckReport, job: CheckJob) -> list[Finding]:
    """The report's breaches, each with the id and the tick that it had before, if any.

    An earlier breach that is not reported again stays only while it is unmended, and only if it
    was dismissed or the check was incomplete.
    """
    left = list(earlier.report.findings)
    unmended = {one.id: _found_again(one, job) for one in left}
    lines_then = set(earlier.coverage.baseline)

    def is_same_line(old: Finding, new: Breach) -> bool:
        now = unmended[old.id]
        return new.id == (now.id if now else old.dedupe_group)  # A long report cuts its quotes.

    def is_edited_line(old: Finding, new: Breach) -> bool:
        line = old.references[0]
        likeness = SequenceMatcher(None, line.quote, new.change.quote).ratio()
        return not unmended[old.id] and line.path == new.change.path and likeness >= _ALIKE

    def is_another_of_its_lines(old: Finding, new: Breach) -> bool:
        now = unmended[old.id]
        if not now or _line_hash(new.change.path, new.change.quote) not in lines_then:
            return False
        return now.change.path == new.change.path or now.commitment.line == new.commitment.line

    paired: dict[str, Finding] = {}
    for is_same in (is_same_line, is_edited_line, is_another_of_its_lines):
        for new in (one for one in report.breaches if one.id not in paired):
            own = (one for one in left if _is_about(one, new.decision, new.title))
            if old := next((one for one in own if is_same(one, new)), None):
                paired[new.id] = old
                left.remove(old)

    findings, number = [], earlier.last_number
    for new in report.breaches:
        if old := paired.get(new.id):
            findings.append(_in_place_of(old, new, job))
        else:
            number += 1
            findings.append(_finding(new, number, job))
    gaps = {one.path for one in report.not_checked if one.is_gap}
    amended = {one.decision for one in report.amended}
    listed = {one.id for one in report.breaches}
    for old in left:
        now, decision = unmended[old.id], old.citations[0].link
        is_unchecked = bool(report.errors or gaps & {old.references[0].path, decision})
        stays = (is_unchecked or not is_open(old)) and decision not in amended
        if now and stays and now.id not in listed:
            listed.add(now.id)
            findings.append(_in_place_of(old, now, job))
        elif not now and _is_unread(old, job):
            findings.append(old)
    return sorted(findings, key=lambda one: one.number)


def remembered_lines(findings: list[Finding], job: CheckJob) -> list[str]:
    """Hashes of the changed lines, those near a breach first. A clean check needs none."""
    if not findings:
        return []
    cited = {one.references[0].path for one in findings}
    hashes = (
        _line_hash((one.file.new if line.sign == "+" else one.file.old) or "", line.text)
        for one in sorted(job.change.files, key=lambda one: cited.isdisjoint(one.file.names))
        for hunk in one.hunks
        for line in hunk
        if line.sign != " "
    )
    return list(dict.fromkeys(hashes))[:_MOST_REMEMBERED]


def _line_hash(path: str, text: str) -> str:
    return digest(path, one_line(text))[:8]


def _is_about(finding: Finding, path: str, title: str) -> bool:
    """A decision may have been renamed or retitled on the base branch."""
    return finding.citations[0].link == path or finding.title == title


def _is_unread(finding: Finding, job: CheckJob) -> bool:
    """Whether its file or its decision could not be read, so that nothing is known of it."""
    unread = {one.path for one in job.change.not_checked if one.is_gap}
    return finding.references[0].path in unread or finding.citations[0].link in job.log.unread


def _found_again(finding: Finding, job: CheckJob) -> Breach | None:
    """The breach in today's change and log, or None if its line or its commitment has gone."""
    line, words = finding.references[0], finding.citations[0].passage
    decisions = [one for one in job.log.standing if _is_about(finding, one.path, one.title)]
    for file in sorted(job.change.files, key=lambda one: line.path not in one.file.names):
        claim = Claim.model_construct(
            decision=0,
            commitment=words.quote if words else "",
            path=file.file.path,
            line=line.line,
            quote=line.quote,
            why=finding.evidence,
            keep_to_it=finding.suggested_action,
        )
        for decision in decisions:
            found = verified(claim, decision, [file])
            if found and found.change.side == finding.category and _starts_as(found, line):
                return found
    return None


def _starts_as(breach: Breach, line: Reference) -> bool:
    """A report may have cut the line short. One that was commented out is another line."""
    return one_line(breach.change.quote).startswith(one_line(line.quote).rstrip("…"))


def _in_place_of(old: Finding, breach: Breach, job: CheckJob) -> Finding:
    return _finding(breach, old.number, job).but(id=old.id, triage=old.triage)


def _finding(breach: Breach, number: int, job: CheckJob) -> Finding:
    change = breach.change
    return Finding(
        id=digest(breach.id, str(number))[:12],
        number=number,
        sources=["fact_checker"],
        category=change.side,
        title=breach.title,
        evidence=breach.why,
        suggested_action=breach.suggested_action,
        severity="medium",
        rated=False,
        dedupe_group=breach.id,
        citations=[Citation(title="", link=breach.decision, passage=breach.commitment)],
        references=[Reference(path=change.path, line=change.line, quote=change.quote)],
        commit=job.span.head if change.side == "added" else job.span.merge_base,
    )
