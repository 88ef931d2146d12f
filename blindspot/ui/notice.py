"""The notice of who gets the text, and buttons that start only the review that it describes."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import digest
from blindspot.service import recipients
from blindspot.service.recipients import Recipients
from blindspot.service.reviews import Job
from blindspot.ui import navigation
from blindspot.ui.text import fail, say, warn, words


def show(found: Recipients) -> None:
    for one in found.models:
        say(found.heading(one, words()), "strong")
        if one.gets_code:
            warn(found.about(one, words()))
        else:
            say(found.about(one, words()), "small")
    for line in found.closing(words()):
        say(line, "small")


def start_button(
    label: str,
    shown: Recipients | None,
    prepare: Callable[[], Job | None],
    *,
    source: Callable[[], str] = lambda: "",
    type: Literal["primary", "secondary"] = "primary",
    icon: str | None = None,
) -> None:
    """Draws a button that starts the job from `prepare`, if the `shown` notice is true of it.

    Draw the notice first. `source` names where the draft comes from, which must not have changed
    either. The key holds both, so a press that was meant for an older notice starts nothing.
    """
    mark, drawn_from = shown.mark if shown else "", source()

    def start() -> None:
        try:
            check_unchanged(drawn_from, source())
            if job := prepare():
                check_unchanged(mark, recipients.of_job(job).mark)
                navigation.launch(job)
        except BlindspotError as error:
            st.session_state.start_problem = str(error)

    key = f"start-{digest(label, mark, drawn_from)[:12]}"
    st.button(label, key, type=type, icon=icon, on_click=start)


def show_problem() -> None:
    """Shows why the last press of a `start_button` started nothing."""
    if problem := st.session_state.pop("start_problem", None):
        fail(problem)


def check_unchanged(shown: str | None, now: str) -> None:
    """Raises unless what the page showed is still true, as Settings may have changed since."""
    if shown != now:
        raise BlindspotError(
            Message(
                "Nothing was sent, because what would be sent, or to whom, has changed. Read the "
                "notice, then press the button again."
            )
        )
