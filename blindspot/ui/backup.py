"""The browser's copy of what is typed on the start page, which outlives a restart of the server.

backup.js keeps it for the tab, offers it to each new session, and drops a text once it is stored.
"""

from pathlib import Path

import streamlit as st

from blindspot.ui import memory, workers

_JS = Path(__file__).with_suffix(".js").read_text("utf-8")
_KEY = "backup"
# The fields, by their widgets' keys, with the way of starting that shows each.
_FIELDS = {
    "draft": "paste",
    "title": "fields",
    "context": "fields",
    "options": "fields",
    "pull": "pull",
    "pasted": "pull",
    "imported": "pull",
}


def mount() -> None:
    """Puts backup.js on the page, and tells it which texts are now stored."""
    for worker in filter(None, map(workers.get, memory.sent_runs())):
        if worker.review and worker.review.revision:
            memory.mark_stored(worker.id)
    data = {
        "fields": list(_FIELDS),
        "wanted": not st.session_state.get("restored"),
        "session": st.session_state.tab,
        "stored": memory.tab().get("stored", {}),
    }
    component = st.components.v2.component(_KEY, js=_JS)
    component(key=_KEY, data=data, on_copy_change=_restore)


def fields_of(way: str) -> list[str]:
    return [key for key in _FIELDS if _FIELDS[key] == way]


def _restore() -> None:
    """Fills unedited fields from the browser's copy, and shows the one that was typed in last."""
    copy = st.session_state.get(_KEY, {}).get("copy")
    if not isinstance(copy, dict) or st.session_state.get("restored"):
        return
    st.session_state.restored = True
    for key, text in copy.items():
        if key in _FIELDS and text != memory.value(key) and not memory.was_edited(key):
            memory.put(key, str(text))
            if not memory.was_edited("way"):
                memory.put("way", _FIELDS[key])
