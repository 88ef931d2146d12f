"""The log itself: its summary, its chart, its filters, and rows that open in place."""

import math
from collections import Counter
from collections.abc import Mapping

import altair as alt
import pandas as pd
import streamlit as st

from blindspot.core.check import WHY_LEFT_OUT
from blindspot.core.messages import Message, joined
from blindspot.core.text import digest, folded
from blindspot.export.safe import safe
from blindspot.service import log_rows
from blindspot.service.log_rows import LogRow, LogTable
from blindspot.ui import memory
from blindspot.ui.decisions.render import STATES, STATUSES, draw
from blindspot.ui.text import message_of, say, say_lines, t, warn, words

_PAGE = 25
_COLOURS = {
    "drifted": "#dc2626",
    "failed": "#9333ea",
    "unverifiable": "#d99a00",
    "holds": "#16a34a",
    "not_audited": "#6366f1",
    "retired": "#a3a8b8",
}
_NO_FILTERS: dict[str, object] = {
    "log-search": "",
    "log-states": [],
    "log-statuses": [],
    "log-waiting": False,
}


def summary(table: LogTable) -> None:
    counts = Counter(row.state for row in table.rows)
    total, standing = len(table.rows), len(table.rows) - counts["retired"]
    with st.container(gap=None):
        say(table.name, "strong")
        sentences = [
            Message("Decisions: {total}. In force: {standing}.", total=total, standing=standing)
        ]
        if counts["drifted"]:
            sentences.append(Message("Drifted: {count}.", count=counts["drifted"]))
        if due := sum(len(row.risks_due) for row in table.rows):
            sentences.append(Message("Risks due: {count}.", count=due))
        say(t(joined(*sentences)), "lead")
    for problem in table.warnings:
        warn(problem)
    if table.unread:
        with st.expander(t("Decisions not read: {count}", count=len(table.unread)), type="compact"):
            unread = table.unread.items()
            say_lines([f"{path}: {message_of(WHY_LEFT_OUT[why])}" for path, why in unread])


def chart(rows: list[LogRow]) -> None:
    """Draws how many decisions were made in each period, coloured by what became of them."""
    dated = [(row.made_on, row.state) for row in rows if row.made_on]
    if not dated:
        say(t("No decision states its date, so there is no chart of the log over time."), "small")
        return
    dates = [day for day, _ in dated]
    unit = _unit_for((max(dates) - min(dates)).days)
    periods = [str(one) for one in pd.period_range(min(dates), max(dates), freq=unit)]
    counts = Counter((str(pd.Period(day, unit)), state) for day, state in dated)
    present = [state for state in STATES if state in {one for _, one in dated}]
    data = pd.DataFrame(
        {"period": period, "state": t(STATES[state]), "rank": present.index(state), "count": count}
        for (period, state), count in counts.items()
    )
    colours = alt.Scale(
        domain=[t(STATES[state]) for state in present], range=[_COLOURS[one] for one in present]
    )
    axis = alt.Axis(labelAngle=0, labelOverlap=True, labelExpr="replace(datum.label, 'Q', ' Q')")
    bars = alt.Chart(data, height=160).mark_bar(size=40 if len(periods) < 6 else alt.Undefined)
    bars = bars.encode(
        x=alt.X("period:O", title=None, scale=alt.Scale(domain=periods), axis=axis),
        y=alt.Y("count:Q", title=t("Decisions"), axis=alt.Axis(tickMinStep=1, format="d")),
        color=alt.Color("state:N", title=None, scale=colours),
        order="rank:Q",
        tooltip=[
            alt.Tooltip("period:O", title=t("Date")),
            alt.Tooltip("state:N", title=t("Verdict")),
            alt.Tooltip("count:Q", title=t("Decisions")),
        ],
    )
    with st.container(gap=None):
        st.altair_chart(bars, width="stretch", alt=t("The log over time"))
        if undated := len(rows) - len(dated):
            say(t("Not in the chart, for want of a date: {count}.", count=undated), "small")


def _unit_for(days: int) -> str:
    """Months, quarters or years, as pandas names them, so that the chart has few bars."""
    if days <= 365:
        return "M"
    return "Q" if days <= 4 * 365 else "Y"


def show(table: LogTable) -> None:
    rows = _filtered(table.rows)
    if not rows:
        st.info(t("Nothing matches."))
        return
    lines, pages = st.container(gap=None, key="log-lines"), math.ceil(len(rows) / _PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        # Another set of rows starts at its first page.
        key = f"log-page-{digest(*(row.path for row in rows))[:12]}"
        page = st.pagination(pages, key=key) if pages > 1 else 1
        shown = rows[(page - 1) * _PAGE : page * _PAGE]
        st.caption(t("Showing {shown} of {total}.", shown=len(shown), total=len(rows)))
    with lines:
        draw("heading")
        for row in shown:
            _row(row, table)


def reset(open_row: str) -> None:
    """Clears the filters, and opens the row with that path, if any."""
    for key, value in _NO_FILTERS.items():
        memory.put(key, value)
    _set_open(open_row)


def _filtered(rows: list[LogRow]) -> list[LogRow]:
    """Draws the filters, and returns the rows that pass them."""
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input(
            t("Search the decisions"),
            placeholder=t("Search the decisions"),
            icon=":material/search:",
            label_visibility="collapsed",
            live=True,
            **memory.kept("log-search"),
        )
        statuses = _choice(t("Status"), STATUSES, "log-statuses")
        states = _choice(t("Verdict"), STATES, "log-states")
        waiting = st.toggle(
            t("With open findings or risks due"), **memory.kept("log-waiting", False)
        )
    wanted = folded(text).split()
    return [
        row
        for row in rows
        if (not statuses or row.status in statuses)
        and (not states or row.state in states)
        and (not waiting or row.risks_due or (row.review and row.review.open))
        and all(word in row.searched for word in wanted)
    ]


def _choice(name: str, options: Mapping[str, str], key: str) -> list[str]:
    translate = words()
    return st.multiselect(
        name,
        list(options),
        format_func=lambda option: translate(options[option]),
        placeholder=name,
        label_visibility="collapsed",
        **memory.kept(key, []),
    )


def _row(row: LogRow, table: LogTable) -> None:
    """The stylesheet spreads the row's button over its line, so that any part of it opens it."""
    is_open, name = memory.tab().get("log-open") == row.path, digest(row.path)[:12]
    with st.container(gap=None, key=f"log-row-{name}"):
        draw("line", row, is_open)
        title = safe(row.title)
        st.button(
            t("Close {title}", title=title) if is_open else t("Open {title}", title=title),
            f"log-toggle-{name}",
            on_click=_set_open,
            args=["" if is_open else row.path],
        )
    if is_open:
        with st.container(key="log-detail", gap="xsmall"):
            draw("evidence", row, {one.path: one.title for one in table.rows})
            with st.expander(t("Read the decision"), type="compact"):
                st.code(row.draft.text, language=None, wrap_lines=True)
            if table.root:
                _review_buttons(row, table)


def _set_open(path: str) -> None:
    memory.tab()["log-open"] = path


def _review_buttons(row: LogRow, table: LogTable) -> None:
    edited = log_rows.edited_since_review(table, row)
    with st.container(horizontal=True, vertical_alignment="center"):
        if row.review and st.button(t("Open report"), size="small"):
            st.switch_page("app.py", query_params={"review": row.review.id})
        if (edited or not row.review) and st.button(t("Review this decision"), size="small"):
            memory.put("way", "repository")
            memory.put("folder", str(table.root))
            memory.put(f"draft-of-{table.root}", row.path)
            st.switch_page("app.py")
        if edited:
            say(t("The file was edited after its review, so findings may be out of date."), "small")
