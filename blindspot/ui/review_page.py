"""The main page: a new draft, a run in progress, or a finished review, as the URL says."""

import streamlit as st

from blindspot.core.report import is_from_cache
from blindspot.examples.library import recorded_examples
from blindspot.service import stored
from blindspot.service.stored import HistoryError
from blindspot.triage.review import Review
from blindspot.ui import live, memory, start, workbench, workers
from blindspot.ui.text import errors_shown, t


def show() -> None:
    with errors_shown():
        _route(st.query_params.get("review", ""))


def _route(review_id: str) -> None:
    worker = workers.get(review_id)
    if worker and worker.done and worker.id in memory.tab().get("workers", []):
        memory.tab()["workers"].remove(worker.id)
    if worker and worker.review is None:
        live.show(worker)
    elif review := review_id and _find(review_id, worker.review if worker else None):
        if review.id != review_id:  # The run repeated a stored review, or replayed one.
            st.query_params["review"] = review.id
            if worker and worker.review:  # A mere repeat is not stored, so only this tab knows.
                memory.tab()[f"cached-{review.id}"] = is_from_cache(worker.review.report)
        if "from" in st.query_params:
            del st.query_params["from"]
        workbench.show(review)
    elif review_id and (origin := _find(st.query_params.get("from", ""), None)):
        # The server stopped during a run that was started there. The browser still has the edit.
        st.query_params["review"] = origin.id
        del st.query_params["from"]
        st.toast(t("The review was interrupted. Your text is as you left it."), duration="long")
        workbench.show(origin)
    else:
        if review_id:
            st.info(t("There is no such review. It was deleted, or it never finished."))
        start.show()
        workbench.tidy_browser()


def _find(review_id: str, just_run: Review | None) -> Review | None:
    review_id = just_run.id if just_run else review_id
    unsaved = just_run if just_run and not just_run.revision else recorded_examples().get(review_id)
    try:
        return stored.get(review_id) or unsaved
    except HistoryError:
        if unsaved:
            return unsaved
        raise
