"""Changing the settings file and the prompt overrides, which tabs and processes share."""

from collections.abc import Callable

from filelock import FileLock

from blindspot.core.errors import StaleError
from blindspot.core.messages import Message
from blindspot.core.paths import private_folder, replace_file
from blindspot.core.settings import Settings, read_user_file, write_user_file
from blindspot.pipeline.prompts import override_path


def change_settings(change: Callable[[Settings], Settings]) -> None:
    """Rewrites the user's file with what `change` makes of it, while nobody else can write."""
    with _lock():
        write_user_file(change(read_user_file()))


def merged_notes(opened: str, edited: str, stored: str) -> str:
    """An edit of the `opened` notes, with the lines that were added or removed in the meantime."""
    before, ours, theirs = opened.splitlines(), edited.splitlines(), stored.splitlines()
    kept = [line for line in ours if line in theirs or line not in before]
    added = [line for line in theirs if line not in before and line not in ours]
    return "\n".join(kept + added).strip()


def own_prompt(name: str) -> str | None:
    """The text of the user's override, if there is such a file."""
    path = override_path(name)
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else None


def replace_prompt(name: str, opened: str | None, text: str | None) -> None:
    """Writes the override, or removes it for None. It must still hold what was `opened`."""
    with _lock():
        if own_prompt(name) not in (opened, text):
            raise StaleError(
                Message(
                    "This prompt was changed elsewhere, to the wording below, so nothing was "
                    "saved. Press the button again to replace that wording."
                )
            )
        if text is None:
            override_path(name).unlink(missing_ok=True)
        else:
            private_folder("prompts")
            replace_file(override_path(name), text)


def _lock() -> FileLock:
    return FileLock(private_folder() / "settings.lock", timeout=30)
