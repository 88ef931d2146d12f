"""The page's HTML, from the macros in parts.html.jinja, which escape every value."""

import functools
from pathlib import Path

import jinja2
import streamlit as st

from blindspot.core.messages import Message
from blindspot.export.audit import VERDICT_NAMES
from blindspot.export.safe import with_code
from blindspot.ui.text import message_of, words

# What a row's `state` is called, in the order of the filter and the chart.
STATES: dict[str, Message] = {
    "drifted": VERDICT_NAMES["drifted"],
    "failed": VERDICT_NAMES["failed"],
    "unverifiable": VERDICT_NAMES["unverifiable"],
    "holds": VERDICT_NAMES["holds"],
    "not_audited": Message("Not audited"),
    "retired": VERDICT_NAMES["retired"],
}
STATUSES: dict[str, Message] = {
    "accepted": Message("Accepted"),
    "proposed": Message("Proposed"),
    "superseded": Message("Superseded"),
    "deprecated": Message("Deprecated"),
    "rejected": Message("Rejected"),
    "none": Message("No status"),
}


def draw(macro: str, *values: object) -> None:
    st.html(str(getattr(_template().module, macro)(words(), *values)))


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    shared = {"states": STATES, "statuses": STATUSES}
    functions = {"with_code": with_code, "message_of": message_of}
    source = Path(__file__).with_name("parts.html.jinja").read_text("utf-8")
    return environment.from_string(source, globals={**shared, **functions})
