"""One self-contained page for stakeholders. It prints well and makes no request."""

import functools
from collections import Counter
from pathlib import Path

import jinja2

from blindspot.core.report import ACTIONABILITIES, SEVERITIES, Report, is_open
from blindspot.core.words import HELP, STATUS_NOTES, Words
from blindspot.export.markdown import provenance
from blindspot.export.paths import without_local_paths
from blindspot.export.safe import cited, web_link, whole_path, with_code


@functools.cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
    return jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(source)


def to_html(reports: list[tuple[str, Report]]) -> str:
    pages = [
        (
            without_local_paths(report),
            Words(report.language),
            Counter(
                (f.severity, f.actionability)
                for f in report.findings
                if is_open(f) and f.rated and f.judged
            ),
        )
        for _, report in reports
    ]
    return _template().render(
        pages=pages,
        severities=SEVERITIES,
        actions=ACTIONABILITIES,
        help=HELP,
        status_notes=STATUS_NOTES,
        **{f.__name__: f for f in (cited, provenance, web_link, whole_path, with_code)},
    )
