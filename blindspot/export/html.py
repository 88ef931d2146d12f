"""One self-contained page for stakeholders. It prints well and makes no request."""

import functools
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import jinja2

from blindspot.core.report import ACTIONABILITIES, SEVERITIES, beyond_contrast, is_open
from blindspot.core.words import HELP, STATUS_NOTES, Words
from blindspot.export.cleaning import in_own_language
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
        report = in_own_language(document.report)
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
        beyond_contrast=beyond_contrast,
        cited=cited,
        folder_of=folder_of,
        perspectives_and_seed=perspectives_and_seed,
        provenance=provenance,
        web_link=web_link,
        whole_path=whole_path,
        with_code=with_code,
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
