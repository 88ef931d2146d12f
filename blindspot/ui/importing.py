"""Taking a pull request's triage in, by its number or pasted."""

import streamlit as st

from blindspot.service import imports, stored
from blindspot.triage.review import Review
from blindspot.ui import backup, memory, navigation
from blindspot.ui.text import errors_shown, say, t, warn, words


def form(review: Review | None = None) -> None:
    """Draws the form that imports into `review`, or else into the documents of the report."""
    name = st.text_input(
        t("Pull request"), placeholder=t("Its address, or acme/api 12"), **memory.kept("pull")
    )
    text = st.text_area(t("Or its description, as Markdown"), height=90, **memory.kept("pasted"))
    texts = {review.path: review.draft} if review else {}
    if not review and text.strip():
        draft = st.text_area(t("The draft, if it is not in History"), **memory.kept("imported"))
        texts = {"": draft} if draft.strip() else {}
    place = f"taken-{review.id if review else ''}"
    if st.button(t("Take the triage in"), type="primary"):
        st.session_state[place] = []
        with errors_shown():
            source = imports.pasted(text) if text.strip() else imports.fetched(name)
            key = review.report.key if review and review.revision else None
            st.session_state[place] = imports.take(source, texts, key)
            for done in st.session_state[place]:
                memory.mark_sent(done.review.id, backup.fields_of("pull"))
                memory.mark_stored(done.review.id)
    for done in st.session_state.get(place, []):
        if not stored.get(done.review.id):  # It has been deleted since.
            continue
        say(done.summary(words()))
        for change in done.changes(words()):
            say(change, "small")
        for conflict in done.conflicts(words()):
            warn(conflict)
        if st.button(t("Open report"), f"imported-{done.review.id}"):
            del st.session_state[place]
            navigation.go_to(done.review.id)
            st.rerun()
