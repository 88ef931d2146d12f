"""Button callbacks that open a review or start one."""

import streamlit as st

from blindspot.service.reviews import Job
from blindspot.triage.review import Review
from blindspot.ui import memory, workers


def go_to(review_id: str) -> None:
    st.query_params["review"] = review_id
    st.session_state.dialog = None


def launch(job: Job | Review) -> None:
    """Starts a review or a playback, and opens its page."""
    came_from, job_id = st.query_params.get("review", ""), job.id
    if showing := workers.get(came_from):
        if not showing.done:  # A double click.
            return
        if not showing.review:  # A second try takes the place of the first.
            came_from, job_id = showing.came_from, showing.id
    tab = memory.tab()
    worker = workers.start(job, came_from, tab)
    if sent := tab.get(f"sent-{job_id}"):  # A worker that was joined has an id of its own.
        tab[f"sent-{worker.id}"] = sent
    go_to(worker.id)
