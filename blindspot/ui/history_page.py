"""The History page, with an entry for each document: search, reopen, compare, delete."""

import difflib

import streamlit as st

from blindspot.core.report import Finding
from blindspot.export.safe import without_backticks
from blindspot.service import stored
from blindspot.service.stored import Found, Summary
from blindspot.ui import workbench, workers
from blindspot.ui.text import errors_shown, label, local_date, say, t, words

_PAGE = 20


def show() -> None:
    say(t("History"), "title")
    with errors_shown():
        if key := st.query_params.get("compare"):
            _compare(key)
        else:
            _listing()
    workbench.tidy_browser()


def _listing() -> None:
    text = st.text_input(
        t("Search titles, drafts and findings"),
        icon=":material/search:",
        on_change=_turn_to,
        args=[0],
    )
    page = st.session_state.get("history_page", 0)
    found = stored.search_documents(text, _PAGE + 1, page * _PAGE)
    if not found:
        st.info(t("Nothing matches.") if text or page else t("No reviews yet."))
    for document in found[:_PAGE]:
        _entry(document)
    if page or len(found) > _PAGE:
        with st.container(horizontal=True):
            st.button(t("Newer"), disabled=not page, on_click=_turn_to, args=[page - 1])
            last = len(found) <= _PAGE
            st.button(t("Older"), disabled=last, on_click=_turn_to, args=[page + 1])


def _turn_to(page: int) -> None:
    st.session_state.history_page = page


def _set_compared(key: str) -> None:
    """Names the compared document in the URL, so that a reload keeps the comparison."""
    if key:
        st.query_params["compare"] = key
    else:
        st.query_params.pop("compare", None)


def _entry(document: Found) -> None:
    """Shows a document by its newest revision, with a list of them all inside."""
    newest, count = document.revisions[0], len(document.revisions)
    with st.container(border=True, gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                say(newest.title or newest.key, "strong")
                say(_facts(newest), "small")
            _buttons(newest)
        if count > 1:
            _revisions(document)


def _revisions(document: Found) -> None:
    """Lists the revisions. The list starts open if a search found only earlier ones."""
    newest, count = document.revisions[0], len(document.revisions)
    only_earlier = newest.revision not in document.matching
    inside = st.expander(
        t("{count} revisions", count=count),
        only_earlier,
        key=f"revisions-{newest.id}-{only_earlier}",
        type="compact",
        on_change="rerun",
    )
    if not inside.open:
        return
    lines = inside.container(gap="xsmall")
    for summary in document.revisions:
        with lines.container(horizontal=True, vertical_alignment="center"):
            name = t("Open revision {number}", number=summary.revision)
            if st.button(name, f"revision-{summary.id}", size="small"):
                _open(summary)
            is_the_match = len(document.matching) < count and summary.revision in document.matching
            renamed = summary.title if summary.title != newest.title else ""
            notes = [_facts(summary), renamed, t("Matches the search") if is_the_match else ""]
            say(" · ".join(filter(None, notes)), "small")


def _facts(summary: Summary) -> str:
    facts = [t("Revision {number}", number=summary.revision), local_date(summary.created)]
    facts.append(label(summary.status))
    if summary.status != "skipped":
        facts.append(t("{count} open", count=summary.open))
    if summary.accepted:
        facts.append(t("{count} accepted", count=summary.accepted))
    if summary.pinned:
        facts.append(t("Pinned"))
    return " · ".join(facts)


def _open(summary: Summary) -> None:
    st.switch_page("app.py", query_params={"review": summary.id})


def _buttons(summary: Summary) -> None:
    with st.container(horizontal=True, width="content"):
        if st.button(t("Open report"), f"open-{summary.id}"):
            _open(summary)
        st.button(t("Compare"), f"compare-{summary.id}", on_click=_set_compared, args=[summary.key])
        with st.popover(t("Delete"), key=f"ask-{summary.id}"):
            st.caption(
                t("This document is deleted for good, with every revision, finding and decision.")
            )
            if stored.damaged_files():
                st.caption(t("A damaged history file that mentions it is deleted too."))
            st.button(
                t("Delete this document"),
                f"delete-{summary.id}",
                type="primary",
                on_click=_delete,
                args=[summary],
            )


def _delete(summary: Summary) -> None:
    with errors_shown():
        workers.forget(summary.key)
        stored.delete(summary.id)


def _compare(key: str) -> None:
    st.button(t("All reviews"), icon=":material/arrow_back:", on_click=_set_compared, args=[""])
    revisions = stored.revisions(key)
    ids = {summary.revision: summary.id for summary in revisions if summary.status != "skipped"}
    if len(ids) < len(revisions):
        st.caption(t("A revision whose review was skipped has no findings, so it is left out."))
    if len(ids) < 2:
        st.info(t("There is nothing to compare yet: edit the draft and review it again."))
        return
    left, right = st.columns(2)
    before = stored.get(ids[left.selectbox(t("Earlier revision"), list(ids), len(ids) - 2)])
    after = stored.get(ids[right.selectbox(t("Later revision"), list(ids), len(ids) - 1)])
    if not (before and after):
        return
    say(after.report.title or key, "strong")
    old, new = ({f.id: f for f in review.report.findings} for review in (before, after))
    rows = [
        {
            t("Finding"): without_backticks(finding.title),
            t("Earlier revision"): _state(old.get(finding.id)),
            t("Later revision"): _state(new.get(finding.id)),
        }
        for finding in (old | new).values()
    ]
    st.dataframe(rows, hide_index=True, height="content")
    lines = difflib.unified_diff(before.draft.split("\n"), after.draft.split("\n"), lineterm="")
    st.subheader(t("Changes to the draft"), anchor=False)
    st.code("\n".join(list(lines)[2:]) or t("None"), language="diff", wrap_lines=True)


def _state(finding: Finding | None) -> str:
    if finding is None:
        return "—"
    return f"{words().severity(finding)} · {words().state(finding)}"
