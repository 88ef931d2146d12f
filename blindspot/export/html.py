"""One self-contained page for stakeholders. It prints well and makes no request."""

import functools
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import jinja2

from blindspot.core.report import ACTIONABILITIES, SEVERITIES, beyond_contrast, is_open
from blindspot.core.words import HELP, STATUS_NOTES, Words
from blindspot.export.language import in_own_language
from blindspot.export.paths import without_local_paths
from blindspot.export.provenance import perspectives_and_seed, provenance
from blindspot.export.safe import cited, folder_of, web_link, whole_path, with_code
from blindspot.triage.review import Review
from blindspot.triage.state import DocumentState


@functools.cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
    return jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(source)


def to_html(documents: Sequence[tuple[str, DocumentState]]) -> str:
    pages = []
    for _, document in documents:
        report = in_own_language(without_local_paths(document.report))
        t = Words(report.language)
        charted = (f for f in report.findings if is_open(f) and f.rated and f.judged)
        counts = Counter((f.severity, f.actionability) for f in charted)
        pages.append((report, t, counts, _edition(document, t)))
    return _template().render(
        pages=pages,
        severities=SEVERITIES,
        actions=ACTIONABILITIES,
        help=HELP,
        status_notes=STATUS_NOTES,
        **{f.__name__: f for f in (cited, folder_of, web_link, whole_path, with_code)},
        **{f.__name__: f for f in (beyond_contrast, perspectives_and_seed, provenance)},
    )


def _edition(document: DocumentState, t: Words) -> list[str]:
    """Which revision a report is of, and its date, as far as they are known."""
    if not isinstance(document, Review):
        return []
    number = document.revision or document.recorded_revision
    facts = [t("Revision {number}", number=number)] if number else []
    if not document.recording:  # An example's date is invented.
        facts.append(str(datetime.fromisoformat(document.created).astimezone().date()))
    return facts
