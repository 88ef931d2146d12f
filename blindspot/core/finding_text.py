"""The words of findings: taken out to be compared or searched, or rewritten throughout a report."""

from collections.abc import Callable

from blindspot.core.report import Finding, Report, Wording, wording_of
from blindspot.core.text import one_line


def own_words(finding: Finding) -> Wording:
    """A finding's title, evidence and next step."""
    return Wording(**finding.model_dump(include=set(Wording.model_fields)))


def plain_words(finding: Finding) -> str:
    """The title and evidence without case or line breaks, for telling identical findings."""
    return one_line(wording_of(finding)).casefold()


def searched_text(finding: Finding) -> str:
    """Every word that is shown with a finding, as one text for a search to match."""
    anchors = filter(None, (finding.anchor, finding.triage.addressed_by))
    parts = [wording_of(finding), finding.suggested_action, finding.triage.reason]
    parts += [*(anchor.quote for anchor in anchors), *(one.title for one in finding.citations)]
    parts += [f"{one.place} {one.quote}" for one in finding.references]
    parts += [f"{one.reply} {one.answer}" for one in finding.exchanges]
    if terms := finding.triage.acceptance:
        parts += [terms.owner, terms.warning_sign]
    return " ".join([*parts, finding.former_quote])


def with_prose_changed(report: Report, change: Callable[[str], str]) -> Report:
    """The report with `change` applied to its summary and to the wording of each finding."""

    def changed(words: Finding | Wording) -> dict[str, str]:
        return {name: change(getattr(words, name)) for name in Wording.model_fields}

    def reworded(finding: Finding) -> Finding:
        original = finding.original and Wording(**changed(finding.original))
        exchanges = [one.but(answer=change(one.answer)) for one in finding.exchanges]
        return finding.but(**changed(finding), original=original, exchanges=exchanges)

    return report.but(
        summary=change(report.summary),
        findings=[reworded(finding) for finding in report.findings],
        set_aside=[reworded(finding) for finding in report.set_aside],
    )
