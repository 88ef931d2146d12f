"""Every export by name. The dashboard and the CLI both go through this table."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from blindspot.core.report import Finding, Report
from blindspot.export.csv import to_csv
from blindspot.export.html import to_html
from blindspot.export.markdown import to_markdown
from blindspot.export.paths import without_local_paths
from blindspot.export.sarif import to_sarif
from blindspot.export.state import state_contract
from blindspot.triage.standing import Standing

# Each with the path of its draft.
Reports = list[tuple[str, Report]]
Standings = Sequence[tuple[str, Standing]]


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    mime: str
    render: Callable[[Standings], str]


def _markdown(standings: Standings) -> str:
    return "\n".join(to_markdown(one, path * (path != "-")) for path, one in standings)


def _of_reports(render: Callable[[Reports], str]) -> Callable[[Standings], str]:
    return lambda standings: render(
        [(path, without_local_paths(one.report)) for path, one in standings]
    )


def _json(reports: Reports) -> str:
    return "".join(f"{report.model_dump_json()}\n" for _, report in reports)


def _state(reports: Reports) -> str:
    def raised_here(report: Report) -> list[Finding]:
        # History may carry in a finding of Adjacent Domain from a run that it took part in.
        return [f for f in report.findings if report.nodes.keys() & set(f.sources)]

    states = (state_contract(raised_here(report)) for _, report in reports)
    return "".join(f"{json.dumps(state, ensure_ascii=False)}\n" for state in states)


FORMATS = {
    "markdown": Format("Markdown", "md", "text/markdown", _markdown),
    "json": Format("JSON", "json", "application/json", _of_reports(_json)),
    "state": Format("State", "json", "application/json", _of_reports(_state)),
    "html": Format("HTML", "html", "text/html", _of_reports(to_html)),
    "csv": Format("CSV", "csv", "text/csv", _of_reports(to_csv)),
    "sarif": Format("SARIF", "sarif", "application/sarif+json", _of_reports(to_sarif)),
}
