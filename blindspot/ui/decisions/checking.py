"""Checking a change against the log: choosing it, the run, and its breaches."""

from functools import partial

import streamlit as st

from blindspot.core.check import CheckReport
from blindspot.core.messages import Message, joined
from blindspot.export.check import CHECK_FORMATS, summary
from blindspot.export.safe import safe
from blindspot.service import checks, log_rows, recipients
from blindspot.service.log_rows import Place
from blindspot.ui import memory, workers
from blindspot.ui.decisions import running
from blindspot.ui.decisions.render import draw
from blindspot.ui.text import fail, local_time, message_of, say, say_lines, t, warn, words
from blindspot.ui.workers import LogTask

_DOWNLOADS = {"markdown": ("Markdown", "md"), "json": ("JSON", "json"), "sarif": ("SARIF", "sarif")}
_DEFAULT_BRANCH = Message("The default branch")
_WORK_TREE = Message("The work tree")


def show(place: Place) -> None:
    task = workers.log_task("check", place)
    left, right = st.columns([4, 8], gap="medium")
    with left:
        is_running = bool(task and not task.done)
        branches = log_rows.branches_of(place)
        _choose(t("Change"), _WORK_TREE, branches, "check-head", is_running)
        _choose(t("Compared with"), _DEFAULT_BRANCH, branches, "check-base", is_running)
        if not is_running:
            running.offer(t("Check this change"), partial(_prepare, place))
    with right:
        if not task:
            say(t("Does this change go against something that you decided?"), "lead")
            say(t("A breach is shown here, with the decision's words beside the changed line."))
        elif is_running:
            running.live(task)
        else:
            _outcome(task)


def _choose(name: str, default: Message, branches: list[str], key: str, disabled: bool) -> None:
    st.selectbox(
        name,
        branches,
        None,
        placeholder=t(default),
        accept_new_options=True,
        disabled=disabled,
        **memory.kept(key),
    )


def _prepare(place: Place) -> running.Offer:
    head, base = (str(memory.value(key) or "").strip() for key in ("check-head", "check-base"))
    span = f"{base}..{head}" if head else base
    job = checks.prepare(memory.current_settings(), place.repository, span, place.folder)
    if not job.asks_model and not job.change.not_checked:
        raise running.NothingToDo(
            Message("The change holds no line to check.")
            if job.log.standing
            else running.NOTHING_STANDS
        )
    subject = Message(
        "{change}, compared with {base} ({commit})",
        change=head or _WORK_TREE,
        base=base or Message("the default branch"),
        commit=job.span.base[:8],
    )
    forecast = Message(
        "Changed files: {files}. Decisions in force: {standing}. It takes at most {calls} calls, "
        "or more if the model cannot hold that much at once.",
        files=len(job.change.files),
        standing=len(job.log.standing),
        calls=job.most_calls,
    )

    def start() -> None:
        workers.start_on_log("check", place, LogTask(subject), partial(checks.check, job))

    return running.Offer(recipients.of_log(job.plan, job.repository, "check"), forecast, start)


def _outcome(task: LogTask) -> None:
    with st.container(gap=None):
        say(message_of(task.subject), "strong")
        say(t("As it was at {time}.", time=local_time(task.began_at)), "small")
    if task.result:
        result(task.result)
    elif task.error:
        fail(joined(Message("The change was not checked."), task.error))
    else:
        warn(Message("The check was cancelled, so the change was not checked."))


def result(report: CheckReport) -> None:
    outcome = safe(summary(report, words()))
    if report.status == "skipped":
        st.error(outcome, icon=":material/error:")
    elif report.status == "partial" or report.breaches:
        st.warning(outcome, icon=":material/warning:")
    elif report.calls and not report.discarded:
        st.success(outcome, icon=":material/check_circle:")
    else:
        st.info(outcome)
    for error in report.errors:
        fail(error)
    for breach in [*report.breaches, *report.amended]:
        with st.container(border=True):
            draw("breach", breach)
    for warning in report.warnings:
        warn(warning)
    if left_out := report.not_checked:
        name = t("Not checked: {count}", count=len(left_out))
        with st.expander(name, any(one.is_gap for one in left_out), type="compact"):
            say_lines([f"{one.path}: {message_of(one.why)}" for one in left_out])
    with st.container(horizontal=True):
        for kind, (name, suffix) in _DOWNLOADS.items():
            running.download(name, partial(CHECK_FORMATS[kind], report), f"check.{suffix}")
