"""Auditing the log from its page."""

from functools import partial

import streamlit as st

from blindspot.core.audit import AuditReport
from blindspot.core.messages import Message, joined
from blindspot.export.audit import FORMATS, STATUS_NOTES
from blindspot.service import audits, log_rows, recipients
from blindspot.service.log_rows import LogTable, Place
from blindspot.ui import memory, workers
from blindspot.ui.decisions import running
from blindspot.ui.text import fail, say, t, warn
from blindspot.ui.workers import LogTask

_DOWNLOADS = {"markdown": ("Markdown", "md"), "html": ("HTML", "html"), "json": ("JSON", "json")}


def controls(table: LogTable, under_way: LogTask | None, ended: LogTask | None) -> None:
    """Says how old the verdicts are, and draws the buttons that audit and download."""
    if dates := [r.audited.audited_on for r in table.rows if r.audited and r.audited.audited_on]:
        say(
            t("Verdicts date from {date}. The code may have changed since.", date=min(dates)),
            "small",
        )
    else:
        say(t("An audit asks a model whether each decision is still true of the code."), "small")
    with st.container(horizontal=True):
        st.button(
            t("Audit the log"),
            type="secondary" if st.session_state.get("audit-offered") else "primary",
            icon=":material/fact_check:",
            disabled=bool(under_way),
            on_click=_set_offered,
            args=[True],
        )
        downloads(table, ended.result if ended else None)


def downloads(table: LogTable, report: AuditReport | None) -> None:
    with st.popover(t("Download"), icon=":material/download:"):
        st.caption(t("The table"))
        running.download("CSV", partial(log_rows.to_csv, table), "decisions.csv")
        if report:
            st.caption(t("The audit, with its evidence"))
            for kind, (name, suffix) in _DOWNLOADS.items():
                running.download(name, partial(FORMATS[kind], report), f"audit.{suffix}")


def panel(place: Place, under_way: LogTask | None, ended: LogTask | None) -> None:
    """Draws the notice before an audit, its progress, or how the last one ended."""
    with st.container():
        if under_way:
            running.live(under_way)
        elif st.session_state.get("audit-offered"):
            with st.container(border=True, horizontal=True):
                with st.container():
                    running.offer(t("Start the audit"), partial(_prepare, place))
                st.button(t("Close"), type="tertiary", on_click=_set_offered, args=[False])
        elif ended:
            _outcome(ended)


def _set_offered(offered: bool) -> None:
    st.session_state["audit-offered"] = offered


def _prepare(place: Place) -> running.Offer:
    opened = place.open()
    if not opened.log.standing:
        raise running.NothingToDo(running.NOTHING_STANDS)
    plan = audits.plan_audit(opened, memory.current_settings())
    forecast = Message(
        "Decisions in force: {standing}. It takes at most {calls} calls. A verdict is reused "
        "while its decision and its evidence are unchanged.",
        standing=len(opened.log.standing),
        calls=audits.most_calls(opened),
    )

    def start() -> None:
        task = LogTask(Message("Auditing the log"), total=len(opened.log.standing))
        work = partial(audits.audit, opened, plan, on_verdict=task.add_verdict)
        workers.start_on_log("audit", place, task, work)
        _set_offered(False)

    found = recipients.of_log(plan, str(opened.checkout.folder), "audit")
    return running.Offer(found, forecast, start)


def _outcome(task: LogTask) -> None:
    report: AuditReport | None = task.result
    if task.error:
        fail(joined(Message("The audit failed."), task.error))
    elif not report:
        warn(Message("The audit was cancelled. Its verdicts are kept, and the next one resumes."))
    elif report.status == "complete":
        done = t("The audit is complete. Calls made: {calls}.", calls=report.calls)
        st.info(done, icon=":material/task_alt:")
    else:
        cause = next(one.why for one in report.decisions if one.verdict == "failed")
        warn(STATUS_NOTES[report.status])
        fail(cause)
    for warning in report.warnings if report else []:
        warn(warning)
