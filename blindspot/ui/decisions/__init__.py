"""The Decisions page: a repository's log, its audit, and the check of a change against it."""

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.examples import bike_hire
from blindspot.examples.library import REPLAYED
from blindspot.ui import memory, workers
from blindspot.ui.decisions import auditing, checking, listing, source
from blindspot.ui.text import errors_shown, say, t, warn, words

_VIEWS = {"log": Message("The log"), "check": Message("Check a change")}


def show() -> None:
    top = st.container(horizontal=True, vertical_alignment="center", key="log-top")
    with top.container(width="content"):
        say(t("Decisions"), "title")
    with errors_shown():
        if "example" in st.query_params:
            _example(top)
        else:
            _own_log(top)


def _own_log(top: st.delta_generator.DeltaGenerator) -> None:
    try:
        if not (place := source.place()):
            _no_log(None)
            return
        # Looked at once, so that an audit which ends meanwhile leaves no stale table behind.
        audit = workers.log_task("audit", place)
        ended = audit if audit and audit.done else None
        under_way = None if ended else audit
        shown = source.read(place, ended)
    except BlindspotError as error:
        _no_log(error)
        return
    with top:
        view = _choose_view()
        st.space("stretch")
        with st.popover(t("Folder"), icon=":material/folder:", key="log-folders"):
            source.fields()
        st.button(t("Read again"), icon=":material/refresh:", on_click=source.forget)
        st.button(t("Example"), type="tertiary", on_click=_show_example, args=[True])
    if view == "check":
        checking.show(place)
        return
    left, right = st.columns([11, 9], gap="medium")
    with left:
        listing.summary(shown)
        auditing.controls(shown, under_way, ended)
    with right:
        listing.chart(shown.rows)
    auditing.panel(place, under_way, ended)
    listing.show(shown)


def _no_log(problem: BlindspotError | None) -> None:
    left, right = st.columns([11, 9], gap="medium")
    with left:
        say(t("Which of your team's decisions are still true?"), "lead")
        say(t("Name a repository to see its decisions. Nothing is sent until you ask."))
        source.fields()
        if problem:
            warn(problem)
    with right.container(border=True):
        say(t("An example that needs no model"), "strong")
        say(t(bike_hire.ABOUT))
        st.button(t("Open example"), type="primary", on_click=_show_example, args=[True])


def _example(top: st.delta_generator.DeltaGenerator) -> None:
    with top:
        view = _choose_view()
        st.space("stretch")
        icon = ":material/arrow_back:"
        st.button(t("Leave the example"), icon=icon, on_click=_show_example, args=[False])
    if view == "check":
        say(t(bike_hire.CHANGE), "lead")
        say(t(REPLAYED), "small")
        checking.result(bike_hire.check())
        st.subheader(t("The whole change"), anchor=False)
        st.code(bike_hire.diff(), language="diff", wrap_lines=True)
        return
    shown = source.example()
    left, right = st.columns([11, 9], gap="medium")
    with left:
        listing.summary(shown)
        say(f"{t(bike_hire.ABOUT)} {t(REPLAYED)}", "small")
        with st.container(horizontal=True):
            auditing.downloads(shown, bike_hire.audit())
    with right:
        listing.chart(shown.rows)
    listing.show(shown)


def _choose_view() -> str:
    translate = words()
    return str(
        st.segmented_control(
            t("View"),
            list(_VIEWS),
            format_func=lambda key: translate(_VIEWS[key]),
            required=True,
            label_visibility="collapsed",
            **memory.kept("log-view", "log"),
        )
    )


def _show_example(wanted: bool) -> None:
    """Names the example in the URL, so that a reload keeps it."""
    listing.reset(bike_hire.audit().decisions[0].path if wanted else "")
    memory.put("log-view", "log")
    if wanted:
        st.query_params["example"] = bike_hire.FOLDER.name
    else:
        st.query_params.pop("example", None)
