"""Before a review: how the draft was read, and where its text will go."""

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.settings import Settings
from blindspot.core.text import digest
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.service import recipients, reviews
from blindspot.service.recipients import Recipients
from blindspot.service.reviews import Job
from blindspot.service.setup import missing_keys
from blindspot.ui import first_start, notice
from blindspot.ui.text import say, say_expected, t, warn, words


def separate_key(text: str) -> str:
    """Returns the key of the checkbox that starts a new document with this text."""
    return f"separate-{digest(text)}"


def show(text: str, settings: Settings, path: str, name: str) -> Recipients:
    """Draws the preview, and returns the recipients that it names."""
    for missing in missing_keys(settings):
        warn(missing)
    job = None
    if text.strip():
        with st.container(border=True, gap="xxsmall"):
            st.caption(t("How the draft was read"))
            try:
                _describe(read_draft(text, name or path))
                job = reviews.prepare(text, settings, path, name=name)
                if _starts_new_document(job, text):
                    job = reviews.prepare(text, settings, path, name=name, separate=True)
            except BlindspotError as error:
                warn(error)
    found = recipients.of_job(job) if job else recipients.of_settings(settings)
    choosing = first_start.is_due(settings)
    if job or not choosing:
        with st.container(border=True, gap="xxsmall"):
            st.caption(t("Where the text goes"))
            notice.show(found)
            if job:
                _say_what_to_expect(job)
    if choosing:
        first_start.show()
    return found


def _describe(draft: Draft) -> None:
    say(draft.title or t("No title"), "strong")
    headings = [s.heading for s in draft.sections[:14] if s.heading and s.role != "title"]
    say(" · ".join(headings) or t("None"), "small", t("Sections"))
    say(" · ".join(draft.options[:10]) or t("None"), "small", t("Options"))
    say(str(len(draft.passages)), "small", t("Passages"))
    if draft.unread:
        say(words().unread(draft.unread), "small", t("Not read"))


def _starts_new_document(job: Job, text: str) -> bool:
    """Says which document the draft revises, if any, and offers to start a new one."""
    if (known := job.newest and job.newest.report) and known.draft_hash != job.plan.draft.hash:
        say(known.title or known.key, "small", t("A revision of"))
        return st.checkbox(t("Start a new document instead"), key=separate_key(text))
    return False


def _say_what_to_expect(job: Job) -> None:
    if job.plan.expected_seconds:
        say_expected(job.plan.expected_seconds)
    for name, download in job.plan.downloads.items():
        warn(words().download(name, download.size, download.fallback_size))
    for caution in job.plan.cautions:
        warn(caution)
