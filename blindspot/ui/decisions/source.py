"""Which log the page shows, and that log as it was when the page was opened.

Reading a long log takes a second or more, so filters and rows work on what was read.
"""

from datetime import date
from pathlib import Path

import streamlit as st

from blindspot.core.paths import work_tree
from blindspot.examples import bike_hire
from blindspot.service import log_rows
from blindspot.service.log_rows import LogTable, Place
from blindspot.triage.records import now
from blindspot.ui import memory
from blindspot.ui.text import local_date, t
from blindspot.ui.workers import LogTask

# `blindspot ui` hands its process over to Streamlit, which keeps the working folder.
_STARTED_IN = work_tree(Path.cwd())


def fields() -> None:
    """Draws the two folders in a form, so that a half-typed path is never read."""

    def take() -> None:
        for name in ("log-repository", "log-folder"):
            memory.tab()[name] = st.session_state[f"{name}-typed"].strip().strip("\"'")
        forget()

    repository, folder = _names()
    with st.form("log-place", border=False):
        hint = t("A folder on this machine, such as ~/code/shop")
        st.text_input(
            t("Repository folder"), repository, placeholder=hint, key="log-repository-typed"
        )
        st.text_input(
            t("Folder of decisions, if it is not a usual one"),
            folder,
            placeholder="docs/adr",
            key="log-folder-typed",
        )
        st.form_submit_button(t("Show the log"), on_click=take)


def place() -> Place | None:
    """Returns where the log is, or None if no folder is named. Raises if that is no folder."""
    repository, folder = _names()
    return log_rows.place_of_log(repository, folder) if repository else None


def read(where: Place, audit: LogTask | None) -> LogTable:
    """Reads the log on arrival at the page, on request, and when another `audit` has ended."""
    stamp = where, st.session_state.visit, audit and audit.id
    if st.session_state.get("log-stamp") != stamp:
        with st.spinner(t("Reading the log…")):
            st.session_state["log-table"] = log_rows.read_table(
                where, _today(), audit.result if audit else None
            )
        st.session_state["log-stamp"] = stamp
    table: LogTable = st.session_state["log-table"]
    return table


def forget() -> None:
    st.session_state.pop("log-stamp", None)


def example() -> LogTable:
    return log_rows.recorded_table(
        bike_hire.REPOSITORY, bike_hire.decisions(), bike_hire.audit(), _today()
    )


def _names() -> tuple[str, str]:
    tab = memory.tab()
    return tab.get("log-repository") or str(_STARTED_IN or ""), tab.get("log-folder", "")


def _today() -> date:
    return date.fromisoformat(local_date(now()))
