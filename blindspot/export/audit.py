"""An audit of a decision log, as Markdown, JSON or one self-contained page."""

import json
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import jinja2

from blindspot.core.audit import AuditedDecision, AuditReport, Verdict
from blindspot.core.messages import Message, translated, with_values_changed
from blindspot.core.words import Words
from blindspot.export.cleaning import without_folders
from blindspot.export.safe import safe, with_code

VERDICT_NAMES: dict[Verdict, Message] = {
    "drifted": Message("Drifted"),
    "failed": Message("Failed"),
    "unverifiable": Message("Unverifiable"),
    "holds": Message("Holds"),
    "retired": Message("Not in force"),
}
STATUS_NOTES = {
    "partial": Message(
        "This audit is partial: some decisions got no verdict. Run it again to repeat only those."
    ),
    "skipped": Message(
        "This audit was skipped: no decision got a verdict. That says nothing about the log. Mend "
        "the cause below, then run it again."
    ),
}


def tally(report: AuditReport, t: Words) -> str:
    """How many decisions have each verdict."""
    return " · ".join(f"{t(VERDICT_NAMES[name])}: {n}" for name, n in report.counts.items())


def to_json(report: AuditReport) -> str:
    shown = _for_others(report, "en").model_dump(mode="json")
    return json.dumps(shown, ensure_ascii=False, indent=2) + "\n"


def to_markdown(report: AuditReport) -> str:
    report, t = _for_others(report, report.language), Words(report.language)
    parts = [f"# {t('Audit of the decisions in {name}', name=safe(report.repository))}"]
    if report.status in STATUS_NOTES:
        parts.append(f"> **{t(STATUS_NOTES[report.status])}**")
    parts += [f"> **{t('Warning')}:** {safe(warning)}" for warning in report.warnings]
    parts += [f"**{tally(report, t)}**", _table(report, t)]
    if drifted := [row for row in report.decisions if row.verdict == "drifted"]:
        parts += [f"## {t('What has drifted')}", _ways_out(t)]
        parts += [_drift(row, t) for row in drifted]
    commit = report.commit and f"`{report.commit[:12]}`"  # `safe` would break it, to stop a link.
    return "\n\n".join([*parts, _footer(safe(report.model), commit, t)]) + "\n"


def to_html(report: AuditReport) -> str:
    source = Path(__file__).with_name("audit.html.jinja").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    report, t = _for_others(report, report.language), Words(report.language)
    return environment.from_string(source).render(
        report=report,
        t=t,
        names=VERDICT_NAMES,
        status_notes=STATUS_NOTES,
        rows={row.path: (number, row) for number, row in enumerate(report.decisions)},
        ways_out=_ways_out(t),
        footer=_footer(report.model, report.commit and report.commit[:12], t),
        with_code=with_code,
    )


FORMATS: dict[str, Callable[[AuditReport], str]] = {
    "markdown": to_markdown,
    "json": to_json,
    "html": to_html,
}


def _table(report: AuditReport, t: Words) -> str:
    header = [t("Verdict"), t("Decision"), t("Why"), t("Evidence"), t("Contradicted by")]
    rows = [header, ["---"] * len(header)]
    for row in report.decisions:
        name = t(VERDICT_NAMES[row.verdict])
        evidence = [reference.place for reference in row.references]
        evidence += [f"{t('No match in the repository for')}: {asked}" for asked in row.searches]
        texts = [
            f"{row.title} ({row.path})" if row.title else row.path,
            row.why,
            "; ".join(evidence),
            ", ".join(PurePosixPath(path).name for path in row.conflicts_with),
        ]
        verdict = f"**{name}**" if row.verdict == "drifted" else name
        rows.append([verdict, *(safe(text) or "-" for text in texts)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _drift(row: AuditedDecision, t: Words) -> str:
    lines = [f"### {t('Drifted')}: {safe(row.title or row.path)}", ""]
    if said := row.commitment:
        lines.append(f"- **{t('Decided')}:** “{safe(said.quote)}” ({safe(row.path)}:{said.line})")
    for reference in row.references:
        lines.append(f"- **{t('Found')}:** “{safe(reference.quote)}” ({safe(reference.place)})")
    lines += [f"- **{t('No match in the repository for')}:** {safe(one)}" for one in row.searches]
    lines += [f"- **{t('Contradicted by')}:** {safe(path)}" for path in row.conflicts_with]
    return "\n".join(lines)


def _ways_out(t: Words) -> str:
    return t("For each that has drifted, bring the code back to it, or amend or supersede it.")


def _footer(model: str, commit: str | None, t: Words) -> str:
    advice = t("This is advice from a model, not a gate. A person decides.")
    return " · ".join(filter(None, [advice, model, commit]))


def _for_others(report: AuditReport, language: str) -> AuditReport:
    """The report with its messages in `language`, and without the folders of this machine."""

    def cleaned(text: str) -> str:
        return translated(with_values_changed(text, without_folders), language)

    rows = [
        row.but(why=cleaned(row.why) if row.verdict == "failed" else translated(row.why, language))
        for row in report.decisions
    ]
    warnings = [cleaned(warning) for warning in report.warnings]
    return report.but(decisions=rows, warnings=warnings, model=without_folders(report.model))
