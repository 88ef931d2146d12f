"""What every page starts with. A cold link runs a page without app.py, so each calls this."""

import time
from contextlib import suppress
from pathlib import Path

import streamlit as st
from streamlit.errors import StreamlitPageNotFoundError

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.settings import load_settings
from blindspot.service import stored
from blindspot.ui import backup, memory, workers
from blindspot.ui.text import say, t, warn, words

_PAGES = {
    Message("Review"): ("app.py", ":material/edit_document:"),
    Message("Decisions"): ("pages/Decisions.py", ":material/fact_check:"),
    Message("History"): ("pages/History.py", ":material/history:"),
    Message("Risks"): ("pages/Risks.py", ":material/flag:"),
    Message("Settings"): ("pages/Settings.py", ":material/tune:"),
}
_LANGUAGES = {"en": "English", "ja": "日本語"}
_HERE = Path(__file__).parent


def open_page(name: str) -> None:
    """Draws the top line. The session's `visit` changes whenever it comes from another page."""
    st.session_state.began = time.monotonic()
    if st.session_state.get("page") != name:
        st.session_state.update(page=name, visit=st.session_state.began)
    # An emoji, because Streamlit fetches a Material page icon from Google.
    st.set_page_config(f"{name} · Blindspot", "🔍", layout="wide")
    st.html(_HERE / "style.css")
    memory.clear_forgotten()
    with st.container(key="helpers"):
        script = (_HERE / "helpers.js").read_text("utf-8")
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
        backup.mount()
    language = memory.kept("language", memory.tab().get("language") or _first_language())
    # Sent in either language: an element that came and went would shift those after it.
    japanese = (_HERE / "uploader.ja.css").read_text("utf-8") if words().language == "ja" else ""
    st.html(f"<style>{japanese}</style>")
    with st.container(horizontal=True, vertical_alignment="center", key="links", gap="xsmall"):
        with st.container(width="content"):
            say("Blindspot", "brand")
        with suppress(StreamlitPageNotFoundError):  # When one page is run as the whole app.
            for title, (path, icon) in _PAGES.items():
                st.page_link(path, label=t(title), icon=icon)
            _link_to_runs()
        st.space("stretch")
        st.segmented_control(
            "Language",
            list(_LANGUAGES),
            format_func=_LANGUAGES.__getitem__,
            required=True,
            label_visibility="collapsed",
            **language,
        )
    for damaged in stored.damaged_files():
        warn(t("A damaged history was set aside, unchanged, as {path}.", path=damaged))


def _link_to_runs() -> None:
    """Links to each run that this tab started, until the tab has seen how it ended."""
    for worker in filter(None, map(workers.get, memory.tab().get("workers", []))):
        if st.query_params.get("review") != worker.id:
            running = not worker.done
            st.page_link(
                "app.py",
                label=t("Review in progress") if running else t("Review ended"),
                icon=":material/progress_activity:" if running else ":material/task_alt:",
                query_params={"review": worker.id},
            )


def _first_language() -> str:
    with suppress(BlindspotError):
        if (chosen := load_settings().language) != "auto":
            return chosen
    return "ja" if (st.context.locale or "").startswith("ja") else "en"
