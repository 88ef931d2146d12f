"""Every export by name. The dashboard and the CLI both go through this table."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from blindspot.core.report import Finding, Report
from blindspot.core.words import Words
from blindspot.export.cleaning import in_own_language, without_local_paths
from blindspot.export.csv import to_csv
from blindspot.export.html import to_html
from blindspot.export.markdown import to_markdown
from blindspot.export.sarif import to_sarif
from blindspot.export.state import state_contract
from blindspot.triage.state import DocumentState

# Each with the path of its draft.
Reports = list[tuple[str, Report]]
States = Sequence[tuple[str, DocumentState]]


@dataclass(frozen=True)
class Format:
    """One kind of export. `write` turns documents into text, and only `render` calls it."""

    label: str
    suffix: str
    mime: str
    write: Callable[[States], str]

    def render(self, documents: States) -> str:
        """The export. No format is shown a folder of this machine, so none can give one away."""
        return self.write(
            [(path, one.but(report=without_local_paths(one.report))) for path, one in documents]
        )


def _markdown(documents: States) -> str:
    return "\n".join(to_markdown(one, "" if path == "-" else path) for path, one in documents)


def _in_own_language(documents: States) -> Reports:
    return [(path, in_own_language(one.report)) for path, one in documents]


def _csv(documents: States) -> str:
    return to_csv(_in_own_language(documents))


def _sarif(documents: States) -> str:
    return to_sarif(_in_own_language(documents))


def _json(documents: States) -> str:
    return "".join(f"{one.report.model_dump_json()}\n" for _, one in documents)


def _state(documents: States) -> str:
    def raised_here(report: Report) -> list[Finding]:
        # History may carry in a finding of Adjacent Domain from a run that it took part in.
        return [f for f in report.findings if report.nodes.keys() & set(f.sources)]

    states = (state_contract(raised_here(one.report)) for _, one in documents)
    return "".join(f"{json.dumps(state, ensure_ascii=False)}\n" for state in states)


FORMATS = {
    "markdown": Format("Markdown", "md", "text/markdown", _markdown),
    "json": Format("JSON", "json", "application/json", _json),
    "state": Format("State", "json", "application/json", _state),
    "html": Format("HTML", "html", "text/html", to_html),
    "csv": Format("CSV", "csv", "text/csv", _csv),
    "sarif": Format("SARIF", "sarif", "application/sarif+json", _sarif),
}


def render_chosen(name: str, path: str, document: DocumentState, ids: Collection[str]) -> str:
    """One draft's export with the findings of these ids, and no word of any other.

    The summary goes too, since it speaks of them all. The export says what it leaves out, and
    gives the whole review's count.
    """
    whole, t = document.report, Words(document.report.language)
    chosen = [finding for finding in whole.findings if finding.id in ids]
    if len(chosen) == len(whole.findings):
        return FORMATS[name].render([(path, document)])
    report = whole.but(summary="", set_aside=[])
    if name == "markdown":  # It counts the whole list itself, and leaves out the hidden state.
        return to_markdown(document.but(report=report), path, chosen)
    note = t(
        "Filtered: this holds and counts {shown} of {total} findings. In the whole review: {tally}",
        shown=len(chosen),
        total=len(whole.findings),
        tally=t.tally(whole),
    )
    report = report.but(findings=chosen, warnings=[*whole.warnings, note])
    return FORMATS[name].render([(path, document.but(report=report))])
