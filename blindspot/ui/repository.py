"""The start page's repository: its folder, the drafts in it, and whether its code is sent."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import work_tree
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
        if memory.tab().get(key := f"draft-of-{folder}") not in drafts:
            memory.put(key, drafts[0])
        st.selectbox(t("Draft"), drafts, **memory.kept(key))


def checkbox(has_folder: bool) -> None:
    """Draws the checkbox. `repo = true` in the settings ticks it for a draft from a repository."""
    by_default = False
    with errors_shown():
        by_default = has_folder and load_settings().repo is True
    key = f"check-{has_folder}"
    label = t("Check the draft against its repository (sends code to the model)")
    if st.checkbox(label, **memory.kept(key, by_default)) and not has_folder:
        _folder_field()


def folder_name() -> str:
    """Returns the typed folder, without the quotation marks that "copy as path" adds."""
    return str(memory.value("folder") or "").strip().strip("\"'")


def draft_path() -> str:
    """Returns the path of the chosen draft, which always lies in the folder that is now named."""
    with suppress(BlindspotError):  # The field says what is wrong with it.
        if folder_name():
            folder, drafts = _drafts_of(folder_name())
            if (draft := memory.value(f"draft-of-{folder}")) in drafts:
                return str(folder / draft)
    return ""


def awaits_folder() -> bool:
    """Whether the check is ticked, and no folder has been typed yet."""
    return _is_ticked() and not folder_name()


def setting() -> str | bool:
    """Returns the setting `repo`, as the page has it."""
    if not _is_ticked():
        return False
    if folder_name():
        return folder_name()
    raise BlindspotError(Message("Name the repository's folder, or untick the check against it."))


def _is_ticked() -> bool:
    return bool(memory.value(f"check-{memory.value('way') == 'repository'}"))


def _folder_field() -> str:
    """Draws the field. It starts with the repository in which the dashboard was started."""
    kept = memory.kept("folder", str(work_tree(Path.cwd()) or ""))
    hint = t("A folder on this machine, such as ~/code/shop")
    st.text_input(t("Repository folder"), placeholder=hint, live="0.8s", **kept)
    return folder_name()


@st.cache_data(ttl=5, show_spinner=False)
def _drafts_of(name: str) -> tuple[Path, list[str]]:
    return drafts_of(name)
