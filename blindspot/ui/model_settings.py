"""Choosing and testing the model of each node."""

import asyncio
import os
from typing import Any

import streamlit as st
from pydantic import SecretStr

from blindspot.core.errors import BlindspotError, StaleError
from blindspot.core.messages import Message
from blindspot.core.report import NODES
from blindspot.core.settings import EFFORTS, NodeSettings, Settings, check_url
from blindspot.export.safe import safe
from blindspot.models.command.presets import PRESETS
from blindspot.models.embedded.catalogue import MODELS
from blindspot.models.endpoint.address import EMBEDDED, PROVIDERS, provider_at
from blindspot.service.setup import diagnoses, missing_keys
from blindspot.ui import memory, settings_form
from blindspot.ui.settings_form import Fields
from blindspot.ui.text import errors_shown, fail, label, message_of, say, t, warn

_VARIABLES = (
    *("BLINDSPOT_BASE_URL", "BLINDSPOT_COMMAND", "BLINDSPOT_MODEL", "BLINDSPOT_LOCAL_MODEL"),
    "BLINDSPOT_REASONING_EFFORT",
)
_COMMAND = "command:"


def show(stored: Settings) -> None:
    for name in filter(os.environ.get, _VARIABLES):
        warn(t("{name} is set in the environment, and beats this page.", name=name))
    left, right = st.columns([3, 2], gap="large")
    # The buttons stand above what they answer, so that no answer is off the screen.
    with right.container(key="model-actions"):
        buttons, outcome, results = st.container(horizontal=True), st.container(), st.container()
    with outcome:
        settings_form.show_outcome("models")
    # First, so that the models that it lists can be chosen at once.
    with results, errors_shown():
        if st.session_state.pop("testing", False):
            with st.spinner(t("Asking each model")):
                asyncio.run(_test())
        else:
            for missing in missing_keys(memory.current_settings()):
                warn(missing)
    parts, fields = _parts(stored), Fields("models")

    def changes(now: Settings) -> dict[str, Any]:
        values = {
            name: part.model_dump(exclude_unset=True) | _edits(name, part, fields)
            for name, part in _parts(now).items()
        }
        shared = values.pop(memory.SHARED)
        return shared | {"nodes": {name: own for name, own in values.items() if any(own.values())}}

    def save(testing: bool) -> None:
        settings_form.save(changes)
        for name in parts:
            if key := fields[field := f"{name}-key-{fields[name]}"]:
                memory.api_keys[name, _source(name, fields)["base_url"]] = SecretStr(key)
                fields.enter(field, "")
        fields.mark_saved()
        st.session_state.testing = testing

    with left:
        _choose(memory.SHARED, stored, fields)
        for node in NODES:
            with st.expander(label(node)):
                _choose(node, parts[node], fields)
    with buttons:
        saving = settings_form.on_click("models", lambda: save(False))
        st.button(t("Save"), "save-models", type="primary", on_click=saving)
        testing = settings_form.on_click("models", lambda: save(True))
        st.button(t("Save and test the connection"), "test-models", on_click=testing)


def _parts(stored: Settings) -> dict[str, NodeSettings]:
    return {
        memory.SHARED: stored,
        **{node: stored.nodes.get(node, NodeSettings()) for node in NODES},
    }


def _kinds(name: str, stored: NodeSettings) -> tuple[dict[str, str], str]:
    """Returns the ways of reaching a model, with their labels, and the one that is stored."""
    shared = name == memory.SHARED
    default = (
        t("Automatic: OPENAI_API_KEY if set, else embedded") if shared else t("The same as above")
    )
    kinds = {"default": default, EMBEDDED: t("Embedded, on this machine")}
    kinds |= {key: provider.label for key, provider in PROVIDERS.items()}
    kinds["other"] = t("Another OpenAI-compatible endpoint")
    kinds |= {_COMMAND + key: preset.label for key, preset in PRESETS.items() if shared}
    if isinstance(stored, Settings) and stored.command:
        kinds.setdefault(_COMMAND + stored.command, t("Your own command"))
        return kinds, _COMMAND + stored.command
    if stored.base_url in (None, "", EMBEDDED):
        return kinds, stored.base_url or "default"
    known = provider_at(stored.base_url or "")
    return kinds, next((key for key, provider in PROVIDERS.items() if provider is known), "other")


def _choose(name: str, stored: NodeSettings, fields: Fields) -> None:
    kinds, current = _kinds(name, stored)
    key = fields.key(name, current)
    if name == memory.SHARED and (wanted := st.session_state.pop("wanted_kind", None)):
        fields.enter(name, wanted)
    kind = st.selectbox(t("Endpoint"), list(kinds), format_func=kinds.__getitem__, key=key)
    shown, preset, url = stored if kind == current else NodeSettings(), PROVIDERS.get(kind), ""
    if preset or kind == "other":
        address = shown.base_url or (preset.base_url if preset else "")
        url = st.text_input(t("Base URL"), key=fields.key(f"{name}-url-{kind}", address))
        url = url.strip().rstrip("/")
        first, second = st.columns(2)
        first.text_input(
            t("Environment variable that holds the key"),
            placeholder=preset.key_env if preset else "",
            key=fields.key(f"{name}-variable-{kind}", shown.api_key_env or ""),
        )
        second.text_input(
            t("Or the key, held in memory only"),
            type="password",
            placeholder=t("A key is held") if (name, url) in memory.api_keys else "",
            key=fields.key(f"{name}-key-{kind}", ""),
        )
        if (name, url) in memory.api_keys:
            second.button(t("Forget the key"), f"forget-{name}", on_click=_forget, args=[name, url])
    listed = [model.name for model in MODELS] if kind == EMBEDDED else _listed().get(url, [])
    first, second = st.columns(2)
    model = f"{name}-model-{kind}"
    first.text_input(
        t("Model"),
        placeholder=t("Type a name, or test to list them"),
        key=fields.key(model, shown.model or ""),
    )
    second.number_input(
        t("Deadline for a node, in seconds"),
        min_value=0.001,
        value=None,
        step=30.0,
        format="%g",
        placeholder=t("Automatic"),
        key=fields.key(f"{name}-timeout", stored.timeout),
    )
    second.selectbox(
        t("Reasoning effort"),
        EFFORTS,
        index=None,
        placeholder=t("Automatic"),
        key=fields.key(f"{name}-effort", stored.reasoning_effort),
    )
    if listed:
        first.selectbox(
            t("Or choose a listed model"),
            listed,
            index=None,
            placeholder=t("Models"),
            key=f"listed-{model}",
            on_change=_take_listed,
            args=[model, fields],
        )


def _take_listed(model: str, fields: Fields) -> None:
    """Copies a listed model into the text field. A list alone would drop a typed name on Tab."""
    if chosen := st.session_state[f"listed-{model}"]:
        fields.enter(model, chosen)
        st.session_state[f"listed-{model}"] = None


def _forget(name: str, url: str) -> None:
    memory.api_keys.pop((name, url), None)


def _edits(name: str, stored: NodeSettings, fields: Fields) -> dict[str, Any]:
    """Returns the edits to one part of the form. `stored` is that part as the file holds it now."""
    kind = fields[name]
    for_source = {"model": f"{name}-model-{kind}", "api_key_env": f"{name}-variable-{kind}"}
    named = for_source | {"timeout": f"{name}-timeout", "reasoning_effort": f"{name}-effort"}
    edits = {setting: fields[field] for setting, field in named.items() if fields.edited(field)}
    if fields.edited(name) or fields.edited(f"{name}-url-{kind}"):
        # A model and a key belong to their endpoint, so those on the page go with it.
        with_it = {setting: fields[field] for setting, field in for_source.items()}
        return edits | with_it | _source(name, fields)
    if edits.keys() & for_source.keys() or fields[f"{name}-key-{kind}"]:
        same_address = fields[f"{name}-url-{kind}"] in (None, stored.base_url)
        if _kinds(name, stored)[1] != kind or not same_address:
            raise StaleError(
                Message(
                    "The endpoint was changed elsewhere, so nothing was saved; "
                    "check the page, and save again."
                )
            )
    return edits


def _source(name: str, fields: Fields) -> dict[str, Any]:
    """Returns the endpoint or the command that the page shows."""
    kind = fields[name]
    values: dict[str, Any] = {"base_url": EMBEDDED if kind == EMBEDDED else None}
    if name == memory.SHARED:
        values["command"] = kind.removeprefix(_COMMAND) if kind.startswith(_COMMAND) else None
    if kind in ("default", EMBEDDED) or kind.startswith(_COMMAND):
        return values
    if not (url := fields[f"{name}-url-{kind}"]) or "YOUR-RESOURCE" in url:
        raise BlindspotError(Message("This endpoint needs its address; type it under Base URL."))
    check_url(url, Message("Base URL"))
    return values | {"base_url": url.rstrip("/")}


def _listed() -> dict[str, list[str]]:
    listed: dict[str, list[str]] = st.session_state.setdefault("listed_models", {})
    return listed


async def _test() -> None:
    async for model, _, diagnosis in diagnoses(memory.current_settings()):
        say(f"{model.name} ({model.host or model.address})", "strong")
        if diagnosis.ok:
            st.success(safe(message_of(diagnosis.message)), icon=":material/check:")
        else:
            fail(diagnosis.message)
        if diagnosis.models:
            _listed()[model.address] = diagnosis.models
            say(", ".join(diagnosis.models[:60]), "small", t("Models"))
