"""Copying and downloading the report."""

import re

import streamlit as st
from markdown_it import MarkdownIt

from blindspot.core.paths import path_in_repository
from blindspot.export.formats import FORMATS, render_chosen
from blindspot.triage.review import Review
from blindspot.ui.text import t


def show(review: Review, filtered: list[str]) -> None:
    """Draws the Share dialog. `filtered` are the ids of the findings that the list shows."""
    every = [finding.id for finding in review.report.findings]
    shown = [finding_id for finding_id in every if finding_id in filtered]
    only_filtered = st.toggle(
        t("Only the filtered findings ({count})", count=len(shown)),
        key="only-filtered",
        disabled=shown in (every, []),
    )
    with st.container(key="share-filtered" if only_filtered else "share-all"):
        _exports(review, (shown or every) if only_filtered else every)


def file_stem(title: str | None) -> str:
    """Returns a name for a downloaded file, without its suffix."""
    return re.sub(r"\W+", "-", title or "draft").strip("-")[:60].lower()


def _exports(review: Review, chosen: list[str]) -> None:
    report = review.report
    path = path_in_repository(review.path) if review.path else st.session_state.get("sarif-path")
    markdown = render_chosen("markdown", path or "", review, chosen)
    stem = file_stem(report.title)
    with st.container(horizontal=True):
        for name, export in FORMATS.items():
            if name == "sarif" and not path:
                _ask_for_path()
            elif name != "state":
                # Made now: a file that is made on the click is lost if the page redraws meanwhile.
                if name == "markdown":
                    text = markdown
                else:
                    text = render_chosen(name, path or "draft.md", review, chosen)
                st.download_button(
                    t("Download {format}", format=export.label),
                    text,
                    f"blindspot-{stem}.{export.suffix}",
                    export.mime,
                    icon=":material/download:",
                    on_click="ignore",
                )
    source, preview = st.columns(2, gap="medium")
    with source:
        st.caption(t("Copy with the button in the corner, then paste into the pull request."))
        st.code(markdown, language=None, wrap_lines=True, height=520)
    with preview:
        st.caption(t("Preview"))
        with st.container(border=True, height=520):
            boxes = markdown.replace("\n- [ ]", "\n- ☐").replace("\n- [x]", "\n- ☑")
            st.html(MarkdownIt("commonmark").enable("strikethrough").render(boxes))


def _ask_for_path() -> None:
    """Asks for SARIF's path first, since a download would start before a typed path arrived."""

    def take() -> None:
        st.session_state["sarif-path"] = st.session_state["sarif-typed"].strip()

    with st.popover("SARIF", icon=":material/download:"), st.form("sarif", border=False):
        st.text_input(t("The draft's path in its repository"), key="sarif-typed")
        st.form_submit_button(t("Make the file"), on_click=take)
