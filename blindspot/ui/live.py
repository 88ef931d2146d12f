"""A run in progress: the graph, and raw findings as they arrive."""

from typing import Literal

import streamlit as st

from blindspot.core.constitution import constitution
from blindspot.core.events import NodeState
from blindspot.core.progress import NodeProgress, Progress
from blindspot.core.report import NodeName
from blindspot.core.words import HELP
from blindspot.service import recipients
from blindspot.service.recipients import Recipients
from blindspot.service.reviews import Job, prepare_retry
from blindspot.ui import memory, navigation, notice, workers
from blindspot.ui.text import (
    errors_shown,
    fail,
    label,
    message_of,
    say,
    say_expected,
    say_lines,
    t,
    warn,
    words,
)
from blindspot.ui.workers import Worker

_BADGES: dict[NodeState, tuple[Literal["gray", "blue", "orange", "green", "red"], str]] = {
    "waiting": ("gray", "schedule"),
    "running": ("blue", "play_circle"),
    "retrying": ("orange", "refresh"),
    "done": ("green", "check_circle"),
    "cached": ("green", "bookmark"),
    "failed": ("red", "cancel"),
    "skipped": ("gray", "block"),
}


def show(worker: Worker) -> None:
    job = worker.job
    say(worker.title or t("No title"), "title")
    if not isinstance(job, Job):
        st.caption(t("This is a playback, at a pace of its own. No model is running."))
        if (number := job.revision or job.recorded_revision) > 1:
            st.caption(t("It plays revision {number} alone.", number=number))
    if not worker.done:
        st.button(t("Cancel"), icon=":material/stop_circle:", on_click=worker.cancel.set)
        _watch(worker)
        return
    if worker.error:
        fail(worker.error)
    else:
        st.info(t("The review was cancelled, so there is no report. Finished steps are kept."))
    shown = _show_recipients(job) if isinstance(job, Job) else None
    with st.container(horizontal=True):
        if isinstance(job, Job):
            notice.start_button(t("Run again"), shown, lambda: _retry_job(worker.id, job))
        else:
            st.button(t("Run again"), type="primary", on_click=navigation.launch, args=[job])
        st.button(t("Back to the draft"), on_click=_back, args=[worker])
    notice.show_problem()


def _show_recipients(job: Job) -> Recipients | None:
    with st.container(border=True, gap="xxsmall", width=760), errors_shown():
        st.caption(t("Where the text goes"))
        found = recipients.of_job(prepare_retry(job, memory.current_settings()))
        notice.show(found)
        return found
    return None


def _retry_job(worker_id: str, job: Job) -> Job | None:
    """Returns the job for another try, or None if its document has been deleted meanwhile."""
    return prepare_retry(job, memory.current_settings()) if workers.get(worker_id) else None


def _back(worker: Worker) -> None:
    """Goes back to the page that started the run, with its text as it was left."""
    if worker.came_from:
        navigation.go_to(worker.came_from)
        return
    if isinstance(worker.job, Job) and workers.get(worker.id) and not memory.value("draft"):
        memory.put("draft", worker.job.plan.draft.text)
    del st.query_params["review"]


# No faster: on a small machine, each redraw takes time from the embedded model.
@st.fragment(run_every=1)
def _watch(worker: Worker) -> None:
    if worker.done:
        st.rerun()
    progress = worker.progress
    with st.container():
        if step := progress.model:
            st.progress(step.fraction)
            say(message_of(step.message), "small")
        if seconds := progress.expected_seconds:
            say_expected(seconds)
        for message in progress.notices:
            warn(message)
    graph(progress, isinstance(worker.job, Job))
    raised = [(name, f) for name, node in progress.nodes.items() for f in list(node.findings)]
    raised.sort(key=lambda pair: pair[1].kind != "shown")
    if raised:
        st.subheader(t("Raised so far, not yet judged"), anchor=False)
        with st.grid(3, min_column_width=300):
            for name, finding in raised:
                with st.container(border=True, height="stretch", gap="xsmall"):
                    has_kinds = "fact_checker" in progress.nodes
                    facts = [label(finding.kind)] if has_kinds else []
                    say(" · ".join([*facts, label(name), label("unjudged")]), "small")
                    say(finding.title, "strong")
                    for side in words().contrast(finding):
                        say(str(side), "quote")
                    say(finding.evidence)


def graph(progress: Progress, timed: bool) -> None:
    """Draws each node. A playback is not `timed`: its seconds are not a model's."""
    if not progress.nodes:
        return
    draft, first, critics, second, judge = st.columns([3, 1, 6, 1, 5], vertical_alignment="center")
    with draft.container(border=True, gap="xsmall"):
        say(t("Draft"), "strong")
        say(t("Perspectives drawn"), "small")
        for key in progress.perspectives:
            lens = constitution().get(key)
            st.badge(label(key), color="violet", help=t(lens.question) if lens else None)
    for arrow in (first, second):
        arrow.subheader(":material/arrow_forward:", anchor=False, text_alignment="center")
    for name, node in progress.nodes.items():
        with judge if name == "judge" else critics:
            _node(name, node, timed)


def _node(name: NodeName, node: NodeProgress, timed: bool) -> None:
    colour, icon = _BADGES[node.state]
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            st.markdown(f"**{label(name)}**", width="content")
            st.badge(label(node.state), icon=f":material/{icon}:", color=colour)
        if name in HELP:
            say(t(HELP[name]), "small")
        spent = timed and node.state != "cached"
        figures = [t("{seconds} s", seconds=round(node.elapsed))] if spent else []
        if spent and node.tokens:
            figures.append(t("{count} tokens", count=f"{node.tokens:,}"))
        if name != "judge":
            figures.append(t("findings: {count}", count=len(node.findings)))
        say(" · ".join([*figures, node.model]), "small")
        if node.message:
            say(message_of(node.message), "small")
        if lookups := list(node.lookups):
            say_lines([words().lookup(lookup) for lookup in reversed(lookups)])
