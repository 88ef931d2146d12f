"""What the audit and the check share: the notice, the button that it guards, and the live view."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import digest
from blindspot.export.safe import safe
from blindspot.service.decision_logs import SmallModel
from blindspot.service.recipients import Recipients
from blindspot.ui import notice
from blindspot.ui.decisions.render import STATES
from blindspot.ui.text import fail, message_of, say, say_lines, t, warn, words
from blindspot.ui.workers import LogTask

NOTHING_STANDS = Message("No decision in the log is in force, so there is nothing to do.")


class NothingToDo(BlindspotError):
    """No model would be asked, so there is nothing to offer."""


@dataclass(frozen=True)
class Offer:
    """Work that is ready to `start`, with who gets what, and a `forecast` of its size."""

    recipients: Recipients
    forecast: str
    start: Callable[[], None]

    @property
    def mark(self) -> str:
        return digest(self.recipients.mark, self.forecast)[:12]


def offer(label: str, prepare: Callable[[], Offer]) -> None:
    """Draws the notice, and a button that prepares again and starts only if the notice holds."""
    notice.show_problem()
    try:
        with st.spinner(t("Reading the repository…")):
            shown = prepare()
    except SmallModel as error:
        warn(error)
        if st.button(t("Choose a model in Settings"), icon=":material/tune:"):
            st.switch_page("pages/Settings.py")
        return
    except NothingToDo as reason:
        st.info(safe(message_of(reason)))
        return
    except BlindspotError as error:
        fail(error)
        return

    def start() -> None:
        try:
            now = prepare()
            notice.check_unchanged(shown.mark, now.mark)
            now.start()
        except BlindspotError as error:
            st.session_state.start_problem = str(error)

    with st.container(gap="xxsmall"):
        st.caption(t("Where the text goes"))
        notice.show(shown.recipients)
        say(message_of(shown.forecast))
    st.button(label, f"log-start-{shown.mark}", type="primary", on_click=start)


def download(name: str, text: Callable[[], str], file: str) -> None:
    label, icon = t("Download {format}", format=name), ":material/download:"
    st.download_button(label, text, f"blindspot-{file}", icon=icon, on_click="ignore")


def live(task: LogTask) -> None:
    with st.container(border=True):
        _watch(task)
        st.button(t("Cancel"), icon=":material/stop_circle:", on_click=task.cancel.set)


@st.fragment(run_every=1)
def _watch(task: LogTask) -> None:
    if task.done:
        st.rerun()
    node = task.progress.nodes.get("fact_checker")
    with st.container(gap="xsmall"):
        say(message_of(task.subject), "strong")
        facts = [t("Running"), t("{seconds} s", seconds=round(task.elapsed))]
        if task.total:
            st.progress(len(task.verdicts) / task.total)
            facts.append(t("{done} of {total}", done=len(task.verdicts), total=task.total))
        if node and node.message:
            facts.append(message_of(node.message))
        say(" · ".join(facts), "small")
        for message in list(task.progress.notices):
            say(message_of(message), "small")
        if task.verdicts:
            latest = reversed(task.verdicts[-50:])
            say_lines([f"{t(STATES[one.verdict])}: {one.title or one.path}" for one in latest])
        elif node and node.lookups:
            say_lines([words().lookup(lookup) for lookup in reversed(list(node.lookups))])
