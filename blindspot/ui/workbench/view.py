"""The workbench as HTML. The templates escape everything that they are given."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import jinja2
import streamlit as st
from markupsafe import Markup

from blindspot.core.errors import BlindspotError
from blindspot.core.finding_text import searched_text
from blindspot.core.report import (
    ACTIONABILITIES,
    SEVERITIES,
    Finding,
    Report,
    by_id,
    is_closed,
    is_from_cache,
    is_open,
    models_of,
)
from blindspot.core.text import digest, folded
from blindspot.core.words import HELP, STATUS_NOTES
from blindspot.examples.library import MODEL, REPLAYED, series_of
from blindspot.export.safe import cited, web_link, with_code
from blindspot.service import revising, stored
from blindspot.service.stored import HistoryError, Summary
from blindspot.triage.draft_risks import risks_by_finding
from blindspot.triage.records import LogEntry
from blindspot.triage.review import Review, new_id
from blindspot.triage.state import placed_in
from blindspot.ui import memory
from blindspot.ui.share import file_stem
from blindspot.ui.text import local_date, message_of, words
from blindspot.ui.workbench import browser_storage, delivery
from blindspot.ui.workbench.document import Mark, rendered
from blindspot.ui.workbench.notices import notices_for
from blindspot.ui.workbench.present import stage_for
from blindspot.ui.workbench.tab_state import TabState

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {
    "help": HELP,
    "large_model": MODEL,
    "replayed": REPLAYED,
    "status_notes": STATUS_NOTES,
    "severities": SEVERITIES,
    "actions": ACTIONABILITIES,
    "cited": cited,
    "folded": folded,
    "is_closed": is_closed,
    "is_open": is_open,
    "local_date": local_date,
    "message_of": message_of,
    "models_of": models_of,
    "searched_text": searched_text,
    "web_link": web_link,
    "with_code": with_code,
}
_TEMPLATES.tests["closed"] = is_closed
_SUFFIXES = {"markdown": ".md", "rst": ".rst", "asciidoc": ".adoc", "plain": ".txt"}


def data_for(review: Review, state: TabState) -> dict[str, Any]:
    """Returns what the browser gets: the workbench's HTML, and the values that its scripts need."""
    report = review.report
    revisions: list[Summary] = []
    log: list[LogEntry] = []
    if review.revision:
        with suppress(HistoryError):
            revisions = stored.revisions(report.key)
            log = stored.log(report.key)
    later = [one for one in revisions if one.revision > review.revision]
    series = series_of(review) if review.recording else []
    has_later_example = any(step.id == review.id for step in series[:-1])
    superseded = has_later_example or any(one.status != "skipped" for one in later)
    on_disk, waiting = revising.text_on_disk(review), list(filter(is_open, report.findings))
    in_file = _is_in_file(review, state.text, on_disk)
    unsaved = on_disk is not None and not in_file
    notices = notices_for(review)
    can_undo = bool(review.revision and review.undoable) and not superseded
    html = _TEMPLATES.get_template("workbench.html.jinja").render(
        t=words(),
        review=review,
        report=report,
        state=state,
        newer=later[-1] if later else None,
        editable=not superseded and bool(review.revision or review.recording),
        trend=_open_counts(review, revisions, series)[-8:],
        series=series,
        from_cache=is_from_cache(report) or memory.tab().get(f"cached-{review.id}"),
        last=by_id(report)[review.undoable[-1].finding] if can_undo else None,
        recipients={kind: notice.text for kind, notice in notices.items()},
        waiting=waiting,
        cells=Counter((f.severity, f.actionability) for f in waiting if f.rated and f.judged),
        uncharted=Counter(words().severity(f) for f in waiting if not (f.rated and f.judged)),
        stage=stage_for(review, state),
        leads=_leads(report),
        beyond_title=_beyond_title,
        file=PurePath(review.path).name if on_disk is not None else "",
        file_changed=unsaved and digest(on_disk or "") != state.edit.base,
        unsaved=unsaved,
        **_draft_panel(review, state.text, log),
    )
    return {
        "html": html,
        "session": st.session_state.setdefault("workbench_session", new_id()),
        "prefix": browser_storage.prefix(),
        "document": digest(report.key)[:12],
        "inHistory": bool(review.revision),
        "marks": {kind: notice.mark for kind, notice in notices.items()},
        "logged": len(log),
        "review": review.id,
        "finding": st.query_params.get("finding", ""),
        "edit": state.edit._asdict(),
        "editIsStored": state.text == review.draft or in_file,
        "superseded": superseded,
        "name": _file_name(review),
        # What ended while this page was being drawn may be missing from it, so it asks once more.
        "busy": any(
            not e.done or e.ended >= st.session_state.began for e in state.questions.values()
        ),
        "outcome": delivery.last_outcome(),
    }


def _open_counts(review: Review, revisions: list[Summary], series: list[Review]) -> list[int]:
    """Returns how many findings are open in each revision, oldest first."""
    counts = [one.open for one in revisions if one.status != "skipped"]
    ids = [step.id for step in series]
    if review.id not in ids:
        return counts
    earlier = series[: ids.index(review.id)]  # An example's are not in the history.
    own = counts or [sum(map(is_open, review.report.findings))]
    return [sum(map(is_open, step.report.findings)) for step in earlier] + own


def _is_in_file(review: Review, text: str, on_disk: str | None) -> bool:
    with suppress(BlindspotError):
        return on_disk == review.read(text).text
    return False


def _beyond_title(finding: Finding) -> str:
    """Returns the evidence without a first sentence that repeats the title."""
    rest = re.sub(rf"^{re.escape(finding.title)}(?:[.:]\s+|[。：]\s*)", "", finding.evidence)
    return rest or finding.evidence


def _leads(report: Report) -> dict[str, Finding]:
    """Returns the finding that stands for each group of merged ones."""
    merged = {finding.id for finding in report.set_aside if finding.reason == "duplicate"}
    return {f.dedupe_group: f for f in reversed(by_id(report).values()) if f.id not in merged}


def _draft_panel(review: Review, text: str, log: list[LogEntry]) -> dict[str, Any]:
    """Returns the template's values that depend on the text as it has been edited so far."""
    try:
        draft = review.read(text)
    except BlindspotError as error:
        return {"document": message_of(error), "recorded": {}, "gaps": 0}
    recorded = risks_by_finding(draft, review, log)
    report = review.report if text == review.draft else placed_in(review, draft).report
    marks = [
        Mark(finding.id, finding.number, anchor.line, anchor.quote, not is_open(finding))
        for finding in report.findings
        if finding.id not in recorded and (anchor := finding.triage.addressed_by or finding.anchor)
    ]
    marks += [
        Mark(finding.id, finding.number, entry.passage.line, entry.title, True)
        for finding in report.findings
        if (entry := recorded.get(finding.id))
    ]
    document = Markup(rendered(draft.text, draft.markup, tuple(marks)))
    return {"document": document, "recorded": recorded, "gaps": text.count("[TODO")}


def _file_name(review: Review) -> str:
    if revising.can_save(review.path):
        return PurePath(review.path).name
    draft = review.read()
    return file_stem(draft.title) + _SUFFIXES[draft.markup]
