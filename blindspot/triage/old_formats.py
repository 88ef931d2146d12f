"""Reading a document's state as formats 1 and 2 wrote it, in a history or in a pasted report."""

import re

from blindspot.core.finding_text import with_prose_changed
from blindspot.core.report import Finding, Frozen, Report, Triage, by_id
from blindspot.triage.outline import Outline
from blindspot.triage.records import Coverage
from blindspot.triage.state import DocumentState

_LINE_NUMBER = re.compile(r"^ *\d+  ", re.M)


class _OldTriage(Triage):
    entry: str = ""  # The hash of its risk entry in the draft.


class _OldFinding(Finding):
    triage: _OldTriage = _OldTriage()


class _OldReport(Report):
    findings: list[_OldFinding]  # type: ignore[assignment]


class OldState(Frozen):
    """Format 1 has only `report` and `passages`."""

    report: _OldReport
    passages: list[str] = []
    lines: list[int] = []
    baseline: list[str] | None = None
    settled: bool = True
    provisional: list[str] = []
    shortened_for: int = 0

    def upgraded(self, version: int) -> DocumentState:
        """The same state in today's terms."""
        report = _masked(Report.model_validate(self.report.model_dump()))
        settled, provisional = self.settled, self.provisional
        if version == 1:  # It did not say who had fixed a finding, nor which were provisional.
            report = report.but(findings=[_with_decider(finding) for finding in report.findings])
            settled = report.status == "complete"
            provisional = [f.id for f in report.findings if f.triage.change != "still_open"]
        if report.status == "unjudged":
            findings = [f.but(judged=f.id not in provisional) for f in report.findings]
            report = report.but(findings=findings)
        elif version == 1 and settled:
            provisional = []
        return DocumentState(
            report=report,
            outline=Outline(hashes=self.passages, lines=self.lines),
            coverage=Coverage(
                baseline=self.passages if self.baseline is None else self.baseline,
                seen_in_full=settled,
                provisional=provisional,
            ),
            last_number=max((finding.number for finding in by_id(report).values()), default=0),
            recorded={f.id: f.triage.entry for f in self.report.findings if f.triage.entry},
            shortened=self.shortened_for > 0,
        )


def _with_decider(finding: Finding) -> Finding:
    if finding.triage.addressed_by:
        return finding.but(triage=finding.triage.but(by="model"))
    return finding


def _masked(report: Report) -> Report:
    """The report without the credentials that those releases failed to mask in cited code."""
    cited = [
        (reference.path, text)
        for finding in by_id(report).values()
        for reference in finding.references
        for text in (
            reference.quote,
            _LINE_NUMBER.sub("", finding.excerpts.get(reference.place, "")),
        )
    ]
    if not cited:
        return report
    from blindspot.evidence.repository.masking import MASK, credentials_in  # It is slow to load.

    found = {one for path, text in cited for one in credentials_in(text, path) if len(one) > 3}

    def hidden(text: str) -> str:
        for credential in sorted(found, key=len, reverse=True):
            text = text.replace(credential, MASK)
        return text

    def with_code_masked(finding: Finding) -> Finding:
        return finding.but(
            references=[one.but(quote=hidden(one.quote)) for one in finding.references],
            excerpts={place: hidden(text) for place, text in finding.excerpts.items()},
        )

    report = with_prose_changed(report, hidden)
    return report.but(
        findings=[with_code_masked(finding) for finding in report.findings],
        set_aside=[with_code_masked(finding) for finding in report.set_aside],
    )
