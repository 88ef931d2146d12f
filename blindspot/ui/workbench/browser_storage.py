"""Telling the browser which of the typed text that it keeps (storage.js) it should drop."""

from pathlib import Path
from typing import Any

import streamlit as st

from blindspot.core.paths import data_folder
from blindspot.core.text import digest
from blindspot.examples.library import recorded_examples
from blindspot.service import revising, stored
from blindspot.service.stored import HistoryError
from blindspot.ui import workers

_KEY = "browser-storage"
_HIDDEN = ".st-key-unseen, div:has(> .st-key-unseen) { display: none; }"
_JS = "\n".join(
    (Path(__file__).parent / name).read_text("utf-8") for name in ("storage.js", "tidy.js")
)


def prefix() -> str:
    """Returns what this history's keys start with. One address may serve several data folders."""
    return f"blindspot:{digest(str(data_folder()))[:8]}:"


def tidy_browser(showing: str = "") -> None:
    """Has the browser list its records, and drop those that are no longer needed.

    `showing` is the review in the workbench, which looks after its own records.
    """
    records = st.session_state.get(_KEY, {}).get("records") or []
    data = {"prefix": prefix(), "showing": showing, "spent": list(filter(_is_obsolete, records))}
    with st.container(key="unseen"):
        mount = st.components.v2.component(_KEY, js=_JS, css=_HIDDEN, isolate_styles=False)
        mount(key=_KEY, data=data, on_records_change=lambda: None)


def _is_obsolete(record: dict[str, Any]) -> bool:
    """Whether its document was deleted, or it is an edit that has become a revision."""
    try:
        review = stored.get(record["review"])
    except HistoryError:
        return False
    if review is None:
        can_be_opened = record["review"] in recorded_examples() or workers.get(record["review"])
        return bool(record["inHistory"]) or not can_be_opened
    return record["text"] is not None and revising.is_reviewed(review, record["text"])
