"""The Risks page: accepted risks across decisions, what is due first, and then stated ones."""

from datetime import date
from itertools import groupby
from pathlib import Path

import streamlit as st

from blindspot.core.paths import with_home
from blindspot.core.report import is_accepted
from blindspot.export import risks as export
from blindspot.service import stored
from blindspot.service.risks import all_risks
from blindspot.triage.records import now
from blindspot.ui import memory
from blindspot.ui.text import errors_shown, label, local_date, message_of, say, t, warn, words

_PAGE = 100


def show() -> None:
    say(t("Accepted risks"), "title")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            t("Also read the decisions in this folder"), **memory.kept("risks-folder")
        ).strip()
        only_due = st.toggle(t("Only what is due"))
    with errors_shown():
        folder = Path(with_home(name)) if name else None
        today = date.fromisoformat(local_date(now()))
        risks, unread = all_risks(folder, today, whole_history=True)
        for path, reason in unread.items():
            warn(f"{path}: {message_of(reason)}")
        due = [risk for risk in risks if risk.due]
        if tended := [risk for risk in risks if not risk.is_untended]:
            say(t("{count} in all, {due} due.", count=len(tended), due=len(due)), "lead")
            _listing(due if only_due else tended)
        else:
            st.info(t("No accepted risk yet. Accept a finding, and it is listed here."))
        if not only_due and (untended := [risk for risk in risks if risk.is_untended]):
            _untended(untended)
        if risks:
            _downloads(due if only_due else risks)


def _listing(risks: list[export.Risk]) -> None:
    for at, risk in enumerate(risks[:_PAGE]):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(width=130, gap=None):
                say(str(risk.look_again or t("No date")), "strong")
                if risk.due:
                    st.badge(t("due"), color="red")
            with st.container(gap=None):
                say(risk.title, "strong")
                if risk.warning_sign:
                    say(risk.warning_sign, lead=t("Early warning"))
                owner = f"{t('Owner')}: {risk.owner or t('None')}"
                facts = [label(risk.severity or ""), owner, risk.decision, Path(risk.path).name]
                say(" · ".join(filter(None, facts)), "small")
            if risk.review and st.button(t("Open report"), f"open-{at}"):
                st.switch_page("app.py", query_params=_address_of(risk))
    if len(risks) > _PAGE:
        st.caption(t("Showing {shown} of {total}.", shown=_PAGE, total=len(risks)))


def _address_of(risk: export.Risk) -> dict[str, str]:
    """Returns the address of the risk's review, with its finding chosen if it has one."""
    review = stored.get(risk.review or "")
    own = (f for f in (review.report.findings if review else []) if f.title == risk.title)
    finding = max(own, key=is_accepted, default=None)
    return {"review": risk.review or ""} | ({"finding": finding.id} if finding else {})


def _untended(risks: list[export.Risk]) -> None:
    say(t("Stated with no owner or date ({count})", count=len(risks)), "lead")
    for (decision, path), stated in groupby(risks[:_PAGE], lambda risk: (risk.decision, risk.path)):
        with st.container(border=True, gap="xsmall"):
            say(decision, "strong")
            say(path, "small")
            for risk in stated:
                say(risk.title, lead=t("Line {line}", line=risk.line))
    if len(risks) > _PAGE:
        st.caption(t("Showing {shown} of {total}.", shown=_PAGE, total=len(risks)))


def _downloads(risks: list[export.Risk]) -> None:
    with st.container(horizontal=True):
        for kind, suffix, text in (
            ("Markdown", "md", export.to_markdown(risks, words().language)),
            ("CSV", "csv", export.to_csv(risks)),
        ):
            name = t("Download {format}", format=kind)
            st.download_button(name, text, f"risks.{suffix}", on_click="ignore")
