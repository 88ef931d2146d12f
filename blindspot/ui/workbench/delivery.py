"""Carrying out each of the browser's actions exactly once. outbox.js is the other half.

The browser sends one action at a time, and sends it again until a page brings its outcome.
Streamlit stops a run of the script, at any use of its API, as soon as a newer run is asked for.
So an action uses none of that API: it runs whole or not at all, and what it wants of the page
is in its outcome, which every repeat gets too.
"""

import threading
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate
from os.path import commonprefix
from typing import Any

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.words import Words
from blindspot.triage.review import Review
from blindspot.ui import memory, workers
from blindspot.ui.text import message_of, words
from blindspot.ui.workbench import handlers  # noqa: F401  (it fills HANDLERS)
from blindspot.ui.workbench.action import HANDLERS, Action, Effects
from blindspot.ui.workbench.tab_state import Edit, state_for

_MAX_OUTCOMES = 500

# A range of the editor's text, in the UTF-16 units that a browser counts, and what replaces it.
Splice = tuple[int, int, str]


@dataclass
class Outcome:
    """What came of one action.

    `splices` and `base` are how the action changed the edit that came with it.
    """

    effects: Effects
    said: str | None = None
    error: Exception | None = None
    splices: list[Splice] = field(default_factory=list)
    base: str | None = None


# By the action's id. They belong to the process, since a reload repeats an action in a new session.
_outcomes: dict[str, Outcome] = {}
_lock = threading.Lock()


def receive(sent: dict[str, Any] | None, review: Review) -> None:
    """Carries out an action, unless that was done, and puts its outcome on the next page."""
    if not sent or sent["review"] != review.id:
        return
    action = Action(
        review=review,
        state=state_for(review),
        tab=memory.tab(),
        id=sent.get("id", ""),
        value=sent.get("value", ""),
        fields=sent.get("fields", {}),
        marks=sent.get("marks", {}),
        logged=sent["logged"],
    )
    t = words()
    with _lock:
        if sent["key"] not in _outcomes:
            _outcomes[sent["key"]] = _carry_out(sent["do"], action, Edit(**sent["edit"]), t)
        outcome = _outcomes[sent["key"]]
        if len(_outcomes) > _MAX_OUTCOMES:
            del _outcomes[next(iter(_outcomes))]
    if outcome.effects.dialog:
        st.session_state.dialog = outcome.effects.dialog
    st.session_state.last_outcome = sent["key"], outcome


def last_outcome() -> dict[str, Any] | None:
    """Returns the outcome of this session's last action, as the browser reads it."""
    if "last_outcome" not in st.session_state:
        return None
    key, outcome = st.session_state.last_outcome
    return {
        "key": key,
        "failed": outcome.error is not None,
        "said": message_of(outcome.error) if outcome.error else outcome.said,
        "splices": outcome.splices,
        "base": outcome.base,
        "go": outcome.effects.go,
        "form": outcome.effects.form,
        "copy": outcome.effects.copy,
    }


def _carry_out(name: str, action: Action, edit: Edit, t: Words) -> Outcome:
    outcome = Outcome(action.effects)
    action.state.follow(edit)
    try:
        outcome.said = HANDLERS[name](action, t)
    except (BlindspotError, OSError) as error:
        outcome.error = error
    except Exception as error:  # With no outcome, it would hold up every later action.
        outcome.error = BlindspotError(workers.report_crash(error))
    if action.state.edit != edit:
        outcome.splices = splices(edit.text, action.state.text)
        outcome.base = action.state.edit.base
    return outcome


def splices(old: str, new: str) -> list[Splice]:
    """Returns the changes from `old` to `new`, in order. They are small, to leave typing alone."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = [0, *accumulate(map(_utf16_length, old_lines))]
    found = []
    for kind, start, end, to, to_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind == "equal":
            continue
        was, now = "".join(old_lines[start:end]), "".join(new_lines[to:to_end])
        head = commonprefix([was, now])
        was, now = was[len(head) :], now[len(head) :]
        tail = commonprefix([was[::-1], now[::-1]])
        now = now[: len(now) - len(tail)]
        found.append((starts[start] + _utf16_length(head), starts[end] - _utf16_length(tail), now))
    return found


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
