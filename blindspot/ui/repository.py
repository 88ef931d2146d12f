"""The start page's repository: its folder, the drafts in it, and whether its code is sent."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.settings import load_settings
from blindspot.service.repositories import drafts_of
from blindspot.ui import memory
from blindspot.ui.text import errors_shown, t


def pick_draft() -> None:
    if not (name := _folder_field()):
        return
    with errors_shown():
        folder, drafts = _drafts_of(name)
        if not drafts:
            st.info(t("This folder holds no draft. Paste one, and tick the box to check it."))
            return
        if memory.typed().get(key := f"draft-of-{folder}") not in drafts:
            memory.put(key, drafts[0])
        st.selectbox(t("Draft"), drafts, **memory.kept(key))


def option(has_folder: bool) -> None:
    """`repo = true` in the settings file ticks it, for a draft that comes from a repository."""
    by_default = False
    with errors_shown():
        by_default = has_folder and load_settings().repo is True
    key = f"check-{has_folder}"
    label = t("Check the draft against its repository (sends code to the model)")
    if st.checkbox(label, **memory.kept(key, by_default)) and not has_folder:
        _folder_field()


def named() -> str:
    """The folder, as it is typed. A file manager's "copy as path" adds quotation marks."""
    return str(memory.value("folder") or "").strip().strip("\"'")


def picked() -> str:
    """The path of the chosen draft, which always lies in the folder that is now named."""
    with suppress(BlindspotError):  # The field says what is wrong with it.
        if named():
            folder, drafts = _drafts_of(named())
            if (draft := memory.value(f"draft-of-{folder}")) in drafts:
                return str(folder / draft)
    return ""


def checked() -> str | bool:
    """The setting `repo`, as the page has it."""
    if not memory.value(f"check-{memory.value('way') == 'repository'}"):
        return False
    if named():
        return named()
    raise BlindspotError(Message("Name the repository's folder, or untick the check against it."))


def _folder_field() -> str:
    hint = t("A folder on this machine, such as ~/code/shop")
    st.text_input(t("Repository folder"), placeholder=hint, live="0.8s", **memory.kept("folder"))
    return named()


@st.cache_data(ttl=5, show_spinner=False)
def _drafts_of(name: str) -> tuple[Path, list[str]]:
    return drafts_of(name)
