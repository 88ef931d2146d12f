"""Findings as a spreadsheet."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from blindspot.core.report import Acceptance, Report, is_persons
from blindspot.core.text import one_line
from blindspot.core.words import STATUS_NOTES, Words
from blindspot.export.safe import cited, whole_path

_COLUMNS = (
    "draft", "status", "rank", "id", "severity", "actionability", "title", "evidence",
    "suggested_action", "line", "quote", "sources", "category", "citations", "triage", "reason",
    "number", "resolution", "check", "references", "searches", "summary", "author", "decided_by",
    "owner", "look_again", "warning_sign", "warnings", "kind",
)  # fmt: skip


def to_csv(reports: list[tuple[str, Report]]) -> str:
    rows = (
        {"draft": report.title or path, "status": report.status, "summary": report.summary}
        | {"warnings": " | ".join(report.warnings)}
        | row
        for path, report in reports
        for row in _rows(report)
    )
    return spreadsheet(_COLUMNS, rows)


def spreadsheet(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    out = io.StringIO()
    out.write("\ufeff")  # Without a BOM, Excel reads UTF-8 in the system's code page.
    writer = csv.DictWriter(out, columns)
    writer.writeheader()
    writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
    return out.getvalue()


def _rows(report: Report) -> Iterator[dict[str, object]]:
    if report.status == "skipped":  # No rows at all would look like a clean draft.
        yield {"title": Words(report.language)(STATUS_NOTES["skipped"])}
    for rank, finding in enumerate(report.findings, 1):
        terms = finding.triage.acceptance or Acceptance()
        yield {name: value for name, value in finding if name in _COLUMNS} | {
            "severity": finding.severity if finding.rated else "",
            "actionability": finding.actionability if finding.rated and finding.judged else "",
            "rank": rank,
            "kind": finding.kind,
            "line": finding.anchor.line if finding.anchor else "",
            "quote": finding.anchor.quote if finding.anchor else "",
            "sources": " ".join(finding.sources),
            "citations": " | ".join(map(cited, finding.citations)),
            "references": " | ".join(
                f"{whole_path(report, one)}:{one.line} “{one.quote}”" for one in finding.references
            ),
            "searches": " | ".join(finding.searches),
            "triage": finding.triage.state,
            "reason": finding.triage.reason,
            "resolution": finding.triage.resolution or "",
            "author": "person" if is_persons(finding) else "model",
            "decided_by": finding.triage.by or "",
            "owner": terms.owner,
            "look_again": terms.look_again or "",
            "warning_sign": terms.warning_sign,
        }


def _inert(value: object) -> str:
    """A cell's text, quoted if a spreadsheet would run it as a formula."""
    text = one_line(str(value))
    starts_formula = unicodedata.normalize("NFKC", text[:1]) in ("=", "+", "-", "@")
    return f"'{text}" if starts_formula else text
