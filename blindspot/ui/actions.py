"""What buttons do."""

import streamlit as st

from blindspot.service.reviews import Job
from blindspot.triage.review import Review
from blindspot.ui import memory, workers


def go_to(review_id: str) -> None:
    st.query_params["review"] = review_id
    st.session_state.dialog = None


def launch(job: Job | Review) -> None:
    here = st.query_params.get("review", "")
    showing = workers.get(here)
    if showing and showing.state == "running":  # A double click.
        return
    worker = workers.start(job)
    # A run that is tried again goes back to where its first try came from.
    worker.came_from = showing.came_from if showing and not showing.review else here
    asked_as = job.id  # Another id than the worker's, if that was already under way.
    if showing and not showing.review:
        asked_as = showing.id
    if sent := memory.typed().get(f"sent-{asked_as}"):
        memory.typed()[f"sent-{worker.id}"] = sent
    others = [other for other in memory.typed().get("workers", []) if other != worker.id]
    memory.typed()["workers"] = [*others[-4:], worker.id]
    go_to(worker.id)
