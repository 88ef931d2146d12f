"""The table that ends the review of many drafts."""

from blindspot.core.report import SEVERITIES, Finding, Report, is_open, is_serious
from blindspot.core.words import Words
from blindspot.export.safe import safe, without_backticks


def attention_table(reports: list[tuple[str, Report]], refused: list[tuple[str, str]]) -> str:
    """A row for each draft, with the most severe open findings first and unreviewed ones last."""
    t = Words("ja" if reports and all(r.language == "ja" for _, r in reports) else "en")

    def counts(report: Report) -> list[int]:
        waiting = [
            finding.severity for finding in report.findings if is_open(finding) and finding.rated
        ]
        return [waiting.count(severity) for severity in SEVERITIES]

    header = [t("Draft"), *map(t.label, SEVERITIES), t("Status"), t("Start with")]
    rows = [header, ["---"] * len(header)]
    blank = ["-"] * len(SEVERITIES)
    for path, report in sorted(reports, key=lambda item: counts(item[1]), reverse=True):
        first = finding.title if (finding := first_to_read(report)) else t.tally(report)
        figures = blank if report.status == "skipped" else map(str, counts(report))
        rows.append([safe(path), *figures, t.label(report.status), safe(without_backticks(first))])
    rows += [[safe(path), *blank, t("Not reviewed"), safe(cause)] for path, cause in refused]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"## {t('Decisions that most need attention')}\n\n{table}"


def first_to_read(report: Report) -> Finding | None:
    """The first open finding, unless a serious one stands below a slight one."""
    waiting = filter(is_open, report.findings)
    return min(waiting, key=lambda f: (f.severity != "critical", not is_serious(f)), default=None)
