"""The Settings page. It edits the same file that the CLI and the library read."""

import asyncio
from collections.abc import Mapping
from typing import Any

import streamlit as st

from blindspot.core.errors import BlindspotError, StaleError
from blindspot.core.events import Channel
from blindspot.core.messages import Message
from blindspot.core.settings import Settings, read_user_file, settings_file
from blindspot.core.text import printable
from blindspot.service.settings_file import merged_notes, own_prompt, replace_prompt
from blindspot.service.setup import (
    cache_size,
    check_archives,
    clear_cache,
    prompt_names,
    shipped_prompt,
)
from blindspot.ui import model_settings, settings_form
from blindspot.ui.prompt_titles import prompt_titles
from blindspot.ui.settings_form import Fields
from blindspot.ui.text import errors_shown, label, say, t, warn, words

_LANGUAGES = {
    "auto": Message("The draft's own"),
    "en": Message("English"),
    "ja": Message("Japanese"),
}
_REPO = {
    None: Message("When asked"),
    True: Message("Always"),
    False: Message("When asked, with no reminder"),
}
_ADJACENT = {
    None: Message("When a source below is set"),
    True: Message("Always"),
    False: Message("Never"),
}
_ENGINES = {None: Message("Off"), "searxng": "SearXNG", "brave": "Brave Search"}
# To Streamlit, None means that nothing is chosen, so a choice is held as its text.
_VALUES = {"None": None, "True": True, "False": False}
_REVIEW_OPTIONS = (
    *("notes", "language", "run_timeout", "repo"),
    *("adjacent", "precedents", "search", "search_url"),
)


def show() -> None:
    say(t("Settings"), "title")
    say(t("Saved in {path}. Keys are never saved.", path=settings_file()), "small")
    with errors_shown():
        stored = read_user_file()
        models, review, prompts, cache = st.tabs(
            [t("Models"), t("Review"), t("Prompts"), t("Cache")], key="settings-tabs"
        )
        with models, errors_shown():
            model_settings.show(stored)
        with review, errors_shown():
            _review_options(stored)
        with prompts, errors_shown():
            _prompts()
        with cache:
            _cache()


def _review_options(stored: Settings) -> None:
    was = stored.model_dump(include=set(_REVIEW_OPTIONS))
    fields, translate = Fields("review"), words()

    def choice(title: str, name: str, options: Mapping[Any, str]) -> None:
        key = fields.key(name, str(was[name]))
        names = {str(value): translate(text) for value, text in options.items()}
        st.radio(title, list(names), format_func=names.__getitem__, horizontal=True, key=key)

    def changes(now: Settings) -> dict[str, Any]:
        edited = {name: fields[name] for name in was if fields.edited(name)}
        values = {name: _VALUES.get(value, value) for name, value in edited.items()}
        if "notes" in edited:
            opened = fields.opened("notes") or ""
            values["notes"] = merged_notes(opened, edited["notes"] or "", now.notes.strip())
        return values

    def save() -> None:
        settings_form.save(changes, check_archives)
        fields.mark_saved()

    with st.container(width=760):
        hint = t("Team size, stack, budget. Every node reads these.")
        st.text_area(t("Standing notes"), placeholder=hint, key=fields.key("notes", stored.notes))
        choice(t("Language of the findings"), "language", _LANGUAGES)
        st.number_input(
            t("Deadline for a whole review, in seconds"),
            min_value=0.001,
            value=None,
            step=60.0,
            format="%g",
            placeholder=t("Automatic"),
            key=fields.key("run_timeout", stored.run_timeout),
        )
        choice(t("Check a draft against the repository that holds it (sends code)"), "repo", _REPO)
        st.subheader(label("adjacent_domain"), anchor=False)
        choice(t("Look for precedents"), "adjacent", _ADJACENT)
        st.text_input(
            t("Folder of your own decisions and post-mortems"),
            key=fields.key("precedents", stored.precedents or ""),
        )
        choice(t("Web search, with a few words of the title"), "search", _ENGINES)
        st.text_input(t("SearXNG address"), key=fields.key("search_url", stored.search_url or ""))
        clicked = settings_form.on_click("review", save)
        st.button(t("Save"), key="save-review", type="primary", on_click=clicked)
        settings_form.show_outcome("review")


def _prompts() -> None:
    titles = prompt_titles(prompt_names(), words())
    name = st.selectbox(
        t("Prompt"), list(titles), format_func=titles.__getitem__, width=560, key="prompt"
    )
    own = own_prompt(name)
    in_use = bool(own and own.strip() and own == printable(own))
    current = own if own and in_use else shipped_prompt(name)
    fields, seen = Fields(f"prompt-{name}"), f"prompt-{name}-file"
    wording = fields.key("wording", current)
    if not fields.edited("wording"):
        st.session_state[seen] = own  # What the file held when the edit began.

    def replace(text: str | None) -> None:
        try:
            replace_prompt(name, st.session_state[seen], text)
        except StaleError:
            st.session_state[seen] = own_prompt(name)  # It is now shown, so may be replaced.
            st.session_state.prompt_differs = True
            raise
        st.session_state[seen] = text

    def write() -> None:
        if not (text := fields["wording"]):
            raise BlindspotError(
                Message("A prompt cannot be empty; reset it to have the shipped one back.")
            )
        if fields.edited("wording"):
            replace(printable(text))
            fields.mark_saved()

    def reset() -> None:
        replace(None)
        fields.replace("wording", shipped_prompt(name))

    st.caption(t("Your own wording is in use.") if in_use else t("The shipped wording is in use."))
    st.text_area(t("Wording"), height=380, key=wording)
    st.caption(t("The draft and the reply format are added for you."))
    with st.container(horizontal=True):
        writing, resetting = (
            settings_form.on_click("prompt", write),
            settings_form.on_click("prompt", reset),
        )
        st.button(t("Save"), "save-prompt", type="primary", on_click=writing)
        st.button(t("Reset to shipped"), "reset-prompt", disabled=own is None, on_click=resetting)
    settings_form.show_outcome("prompt")
    if st.session_state.pop("prompt_differs", False):
        st.code(current, language=None, wrap_lines=True)


def _cache() -> None:
    figures = st.container(horizontal=True, width=480)
    st.caption(t("Stored model replies. Clearing them leaves History as it is."))
    channel = Channel()
    if st.button(t("Clear the cache"), "clear-cache"):
        asyncio.run(clear_cache(channel))
    entries, size = asyncio.run(cache_size(channel))
    figures.metric(t("Replies"), entries, border=True)
    figures.metric(t("Size"), f"{size / 1e6:.1f} MB", border=True)
    for warning in channel.warnings:
        warn(warning)
