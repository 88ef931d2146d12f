"""Starting a review: from text, fields, a file or an example."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.settings import Settings
from blindspot.core.text import digest
from blindspot.draft.files import SUFFIXES, decode, read_file
from blindspot.draft.reader import compose
from blindspot.service import recipients, reviews
from blindspot.service.recipients import Recipients
from blindspot.service.reviews import Job
from blindspot.ui import backup, cards, importing, memory, notice, preview, repository
from blindspot.ui.text import errors_shown, say, t, words

_WAYS = {
    "paste": Message("Paste"),
    "fields": Message("Fill in fields"),
    "upload": Message("Upload a file"),
    "repository": Message("From a repository"),
    "pull": Message("From a pull request"),
}


def show() -> None:
    say(t("What did this decision miss?"), "title")
    if own := cards.own_reviews():
        cards.show_own(own)
    else:
        cards.show_examples()
    _form()
    if own:
        say(t("Examples"), "strong")
        cards.show_examples()


def _form() -> None:
    left, right = st.columns([11, 9], gap="medium")
    with left:
        if _choose_way() == "pull":
            importing.form()
        else:
            _editor()
            line = st.container(horizontal=True, vertical_alignment="center")
            button = line.container(width="content")
            with line.container():
                repository.checkbox(_value("way") == "repository")
    shown = None
    with right, errors_shown():
        if repository.awaits_folder():
            st.info(t("Name the repository's folder to see where the draft and the code will go."))
        else:
            shown = preview.show(_text(), _settings(), _path(), _name())
    if _value("way") == "pull":
        return
    with button:
        label, icon = t("Find blind spots"), ":material/search:"
        notice.start_button(label, shown, _job_to_start, source=_folder_of_draft, icon=icon)
    with left:
        notice.show_problem()
        with suppress(BlindspotError):
            if st.session_state.get("unclear") == digest(_text()):
                _ask_about_joining(shown)


def _choose_way() -> str:
    translate = words()
    way = st.segmented_control(
        t("Start from"),
        list(_WAYS),
        format_func=lambda key: translate(_WAYS[key]),
        # A default, unlike a value in the session, leaves an open page as it is after a restart.
        default=None if memory.value("way") else "paste",
        required=True,
        label_visibility="collapsed",
        **memory.kept("way"),
    )
    memory.tab()["way"] = way
    return str(way)


def _editor() -> None:
    if (way := _value("way")) == "fields":
        st.text_input(t("Title"), live=True, **memory.kept("title"))
        st.text_area(t("Context and decision"), height=130, **memory.kept("context"))
        st.text_area(t("Options considered, one a line"), **memory.kept("options"))
    elif way == "repository":
        repository.pick_draft()
    elif way == "upload":
        kinds = [suffix[1:] for suffix in SUFFIXES]
        st.file_uploader(t("Draft file"), kinds, key="upload", on_change=_take_upload)
        if upload := memory.tab().get("uploaded"):
            say(upload[0], "small", t("File"))
    else:
        hint = t("Paste an ADR, an RFC or a design note, in English or Japanese.")
        st.text_area(
            t("Draft"),
            height=290,
            placeholder=hint,
            label_visibility="collapsed",
            **memory.kept("draft"),
        )


def _take_upload() -> None:
    """Keeps the uploaded file apart from typed text, which it must not replace."""
    file = st.session_state.upload
    memory.tab()["uploaded"] = file and (file.name, file.getvalue())
    memory.tab()["decoded"] = ""


def _decoded(upload: tuple[str, bytes]) -> str:
    """Returns the upload's text. Converting is slow, so the text is kept beside its file."""
    typed = memory.tab()
    if not typed.get("decoded"):
        typed["decoded"] = decode(upload[1])
    return str(typed["decoded"])


def _value(key: str) -> str:
    return str(memory.value(key) or "")


def _path() -> str:
    return repository.draft_path() if _value("way") == "repository" else ""


def _name() -> str:
    upload = _value("way") == "upload" and memory.tab().get("uploaded")
    return str(upload[0]) if upload else ""


def _text() -> str:
    """Returns the draft's text. Raises if its file cannot be read."""
    if _value("way") == "fields":
        return compose(_value("title"), _value("context"), _value("options").split("\n"))
    if _value("way") == "repository":
        return read_file(Path(_path())) if _path() else ""
    if _value("way") == "upload":
        upload = memory.tab().get("uploaded")
        return _decoded(upload) if upload else ""
    return "" if _value("way") == "pull" else _value("draft")


def _folder_of_draft() -> str:
    return repository.folder_name() if _value("way") == "repository" else ""


def _settings(**more: str) -> Settings:
    return memory.current_settings(repo=repository.setting(), **more)


def _prepared(separate: bool = False, **joined: str) -> Job:
    return reviews.prepare(_text(), _settings(**joined), _path(), separate=separate, name=_name())


def _mark_sent(job: Job) -> Job:
    way = _value("way")
    memory.mark_sent(job.id, ["uploaded", "decoded"] if way == "upload" else backup.fields_of(way))
    st.session_state.pop("unclear", None)
    return job


def _job_to_start() -> Job | None:
    """Returns the job, or None if the person must first say whether it revises a document."""
    job = _prepared(st.session_state.get(preview.separate_key(_text()), False))
    if job.candidate:
        st.session_state.unclear = digest(_text())
        return None
    return _mark_sent(job)


def _ask_about_joining(shown: Recipients | None) -> None:
    if not (known := _prepared().candidate):
        return
    key = known.report.key
    joined = recipients.of_job(_prepared(key=key))
    with st.container(border=True):
        say(
            t(
                "A draft like this was reviewed before: “{title}”. Is this a revision of it?",
                title=known.report.title or key,
            )
        )
        if joined != shown:
            st.caption(t("As a revision, its earlier findings are sent too."))
            notice.show(joined)
        with st.container(horizontal=True):
            notice.start_button(
                t("Yes, carry my decisions over"),
                joined,
                lambda: _mark_sent(_prepared(key=key)),
                source=_folder_of_draft,
                type="secondary",
            )
            notice.start_button(
                t("No, it is another document"),
                shown,
                lambda: _mark_sent(_prepared(separate=True)),
                source=_folder_of_draft,
                type="secondary",
            )
