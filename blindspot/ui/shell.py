"""What every page starts with. A cold link runs a page without app.py, so each calls this."""

import time
from contextlib import suppress
from pathlib import Path

import streamlit as st
from streamlit.errors import StreamlitPageNotFoundError

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.settings import load_settings
from blindspot.core.text import shorten
from blindspot.export.safe import safe
from blindspot.service import stored
from blindspot.ui import backup, memory, workers
from blindspot.ui.text import say, t, warn, words
from blindspot.ui.workers import Worker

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
        st.space("stretch")
        st.segmented_control(
            "Language",
            list(_LANGUAGES),
            format_func=_LANGUAGES.__getitem__,
            required=True,
            label_visibility="collapsed",
            **language,
        )
    with st.container(key="runs"), suppress(StreamlitPageNotFoundError):
        _show_runs()
    for damaged in stored.damaged_files():
        warn(t("A damaged history was set aside, unchanged, as {path}.", path=damaged))


def _show_runs() -> None:
    """Links to each review under way, and to its result until this tab has seen how it ended."""
    known = memory.tab().setdefault("workers", [])
    known += [worker.id for worker in workers.under_way() if worker.id not in known]
    runs = filter(None, map(workers.get, known))
    others = [worker for worker in runs if worker.id != st.query_params.get("review")]
    if others:
        is_running = not all(worker.done for worker in others)
        st.fragment(_link_to_runs, run_every=2 if is_running else None)(others)


def _link_to_runs(runs: list[Worker]) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for worker in runs:
            state = t("Review ended") if worker.done else t("Review in progress")
            st.page_link(
                "app.py",
                label=f"{state}: {safe(shorten(worker.title or t('No title'), 40))}",
                icon=":material/task_alt:" if worker.done else ":material/progress_activity:",
                query_params={"review": worker.id},
            )


def _first_language() -> str:
    with suppress(BlindspotError):
        if (chosen := load_settings().language) != "auto":
            return chosen
    return "ja" if (st.context.locale or "").startswith("ja") else "en"
