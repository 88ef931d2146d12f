"""Widgets that edit the settings file."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import streamlit as st

from blindspot.core.errors import BlindspotError
from blindspot.core.settings import Settings, parse_settings
from blindspot.service.settings_file import change_settings
from blindspot.ui.text import fail, message_of, t


class Fields:
    """The widgets of one form, and the value that each was opened with.

    A field follows what is stored until it is edited. Its widget is replaced only when someone
    else has changed its value: a press that is already on its way still carries the old widget's
    value, which must not pass for an edit. Saving replaces none, so typing can go on meanwhile.

    Each is given its value through the session and not as a default, since Streamlit puts a
    default back into a field that was emptied.
    """

    def __init__(self, form: str) -> None:
        self._form = form
        self._opened: dict[str, Any] = st.session_state.setdefault(f"opened-{form}", {})
        self._replaced: Counter[str] = st.session_state.setdefault(f"replaced-{form}", Counter())

    def key(self, name: str, stored: object) -> str:
        if self._key(name) not in st.session_state:
            self._open(name, stored)
        elif self[name] == _plain(stored):
            self._opened[name] = self[name]
        elif not self.edited(name):
            self.replace(name, stored)
        return self._key(name)

    def replace(self, name: str, stored: object) -> None:
        """Shows a value in a new widget, in place of any edit."""
        self._replaced[name] += 1
        self._open(name, stored)

    def enter(self, name: str, value: object) -> None:
        """Shows a value as if it had been typed."""
        st.session_state[self._key(name)] = value

    def __getitem__(self, name: str) -> Any:
        """Returns a field's value, or None if it is blank."""
        return _plain(st.session_state.get(self._key(name)))

    def opened(self, name: str) -> Any:
        return self._opened.get(name)

    def edited(self, name: str) -> bool:
        return self._key(name) in st.session_state and self[name] != self.opened(name)

    def mark_saved(self) -> None:
        self._opened.update({name: self[name] for name in self._opened})

    def _open(self, name: str, stored: object) -> None:
        self.enter(name, stored)
        self._opened[name] = _plain(stored)

    def _key(self, name: str) -> str:
        times = self._replaced[name]
        return f"{self._form}-{name}-{times}" if times else f"{self._form}-{name}"


def _plain(value: object) -> Any:
    return (value.strip() or None) if isinstance(value, str) else value


def save(
    changes: Callable[[Settings], dict[str, Any]],
    check: Callable[[Settings], object] = lambda _: None,
) -> None:
    """Writes the values that `changes` returns when given the settings as they now stand."""

    def change(stored: Settings) -> Settings:
        settings = parse_settings(stored.model_dump() | changes(stored))
        check(settings)
        return settings

    change_settings(change)


def on_click(name: str, action: Callable[[], None]) -> Callable[[], None]:
    """Returns a button's callback, whose outcome `show_outcome` puts beside the button."""

    def attempt() -> None:
        try:
            action()
            st.session_state[f"outcome-{name}"] = ""
        except (BlindspotError, OSError) as error:
            st.session_state[f"outcome-{name}"] = message_of(error)

    return attempt


def show_outcome(name: str) -> None:
    if (problem := st.session_state.pop(f"outcome-{name}", None)) == "":
        st.success(t("Saved."), icon=":material/check:")
    elif problem:
        fail(problem)
