"""What the process remembers for its tabs: typed text, and keys. Neither reaches the disk."""

import secrets
from collections import OrderedDict
from collections.abc import Collection, Iterable
from copy import copy
from typing import Any

import streamlit as st
from pydantic import SecretStr

from blindspot.core.settings import NodeSettings, Settings, load_settings
from blindspot.core.text import digest

_MAX_TABS = 200
_tabs: OrderedDict[str, dict[str, Any]] = OrderedDict()
SHARED = "shared"
# By the node, or SHARED, and the address that each was given for.
api_keys: dict[tuple[str, str], SecretStr] = {}


def tab() -> dict[str, Any]:
    """Returns this tab's memory. After a reload, the new session copies it by the URL's token."""
    if "tab" not in st.session_state:
        st.session_state.tab = secrets.token_urlsafe(8)
        before = _tabs.get(st.query_params.get("tab", ""), {})
        st.session_state.typed = {key: copy(value) for key, value in before.items()}
    token = st.session_state.tab
    if st.query_params.get("tab") != token:
        st.query_params["tab"] = token
    _tabs[token] = st.session_state.typed
    _tabs.move_to_end(token)
    if len(_tabs) > _MAX_TABS:
        _tabs.popitem(last=False)
    return _tabs[token]


def kept(key: str, default: object = "") -> dict[str, Any]:
    """Returns the arguments that make a widget's value outlive reloads and page changes."""
    known = tab().get(key, default)
    # A blank is not sent: after a restart of the server, it would wipe what the page still holds.
    if st.session_state.get(key) is None and known != "":
        st.session_state[key] = known
    tab()[key] = st.session_state.get(key, known)

    def edit() -> None:
        tab()[key] = st.session_state[key]
        st.session_state.setdefault("edited", set()).add(key)

    return {"key": key, "persist_state": "session", "on_change": edit}


def put(key: str, value: object) -> None:
    tab()[key] = st.session_state[key] = value


def value(key: str) -> Any:
    """Returns a kept widget's newest value, even before the widget's own callback has run."""
    return st.session_state.get(key, tab().get(key))


def was_edited(key: str) -> bool:
    """Whether the person has changed a kept widget in this session."""
    return key in st.session_state.get("edited", ()) or value(key) != tab().get(key)


def mark_sent(run_id: str, fields: Iterable[str]) -> None:
    """Notes what these fields held when their text was given to a run."""
    tab()[f"sent-{run_id}"] = {key: _hash(value(key)) for key in fields}


def sent_runs() -> list[str]:
    """Returns the ids given to `mark_sent`, the newest last."""
    return [name.removeprefix("sent-") for name in list(tab()) if name.startswith("sent-")]


def mark_stored(run_id: str) -> None:
    """Tells the browser that it need no longer keep the text that this run was given."""
    tab()["stored"] = tab().get("stored", {}) | tab().get(f"sent-{run_id}", {})


def forget(ids: Collection[str]) -> None:
    """Drops what any tab holds for these reviews and runs, with the text that they were given.

    Such a thing is kept under a key that ends in `-ID`.
    """
    endings = tuple(f"-{one}" for one in ids)
    for memory in list(_tabs.values()):
        for name in [name for name in list(memory) if name.endswith(endings)]:
            held = memory.pop(name)
            if name.startswith("sent-"):
                unchanged = [key for key in held if _hash(memory.get(key)) == held[key]]
                memory.update(dict.fromkeys(unchanged, ""))
                memory["forgotten"] = [*memory.get("forgotten", []), *unchanged]
                memory["stored"] = memory.get("stored", {}) | held


def clear_forgotten() -> None:
    """Empties this tab's widgets whose text `forget` dropped. Only its own session can."""
    for key in tab().pop("forgotten", []):
        put(key, "")


def _hash(typed_value: object) -> str:
    return digest(str(typed_value or ""))


def current_settings(**overrides: Any) -> Settings:
    """Returns the settings, with the keys that were typed into the dashboard."""
    settings = load_settings(Settings(**overrides))

    def key_for(name: str, part: NodeSettings) -> dict[str, Any]:
        key = api_keys.get((name, (part.base_url or "").rstrip("/")))
        return {"api_key": key} if key else {}

    nodes = {
        name: node.model_copy(update=key_for(name, node)) for name, node in settings.nodes.items()
    }
    return settings.model_copy(update={"nodes": nodes, **key_for(SHARED, settings)})
