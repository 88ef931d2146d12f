"""Putting words on a page. Draft and model text goes through here, and stays text."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from html import escape

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message, system_cause, translated
from blindspot.core.words import Words
from blindspot.export.safe import safe, with_code
from blindspot.ui.option_names import IN_DASHBOARD


def words() -> Words:
    return Words(st.session_state.get("language") or "en")


def t(text: str, /, **values: object) -> str:
    return words()(text, **values)


def label(key: str) -> str:
    return words().label(key)


def say(text: str, style: str = "", lead: str = "") -> None:
    """Shows text, with names in backticks as code. `style` names a class in style.css.

    `lead` comes first, in bold.
    """
    tag = "h1" if style == "title" else "div"
    bold = f"<b>{escape(lead)}:</b> " if lead else ""
    st.html(f'<{tag} class="bs-text bs-{style}">{bold}{with_code(text)}</{tag}>')


def say_lines(lines: list[str]) -> None:
    st.html(
        f'<div class="bs-lines">{"".join(f"<div>{escape(line)}</div>" for line in lines)}</div>'
    )


def say_expected(seconds: int) -> None:
    say(t("Expect about {minutes} min on two cores.", minutes=round(seconds / 60) or 1), "small")


def warn(problem: Exception | str) -> None:
    st.warning(safe(message_of(problem)), icon=":material/warning:")


def fail(problem: Exception | str) -> None:
    st.error(safe(message_of(problem)), icon=":material/error:")


@contextmanager
def errors_shown() -> Iterator[None]:
    """Shows an expected error in place of the rest of the block."""
    try:
        yield
    except (BlindspotError, OSError) as error:
        fail(error)


def message_of(problem: Exception | str) -> str:
    """Returns an error or a warning in the page's language, with advice that fits the dashboard."""
    if isinstance(problem, OSError):
        problem = Message(
            "That could not be saved ({cause}); check the data folder.", cause=system_cause(problem)
        )
    return translated(str(problem), words().language, IN_DASHBOARD)


def local_date(moment: str) -> str:
    """Returns a timestamp's date in the browser's time zone."""
    return str(_local(moment).date())


def local_time(moment: str) -> str:
    """Returns a timestamp's date, hour and minute in the browser's time zone."""
    return f"{_local(moment):%Y-%m-%d %H:%M}"


def _local(moment: str) -> datetime:
    offset = st.context.timezone_offset
    zone = None if offset is None else timezone(timedelta(minutes=-offset))
    return datetime.fromisoformat(moment).astimezone(zone)
