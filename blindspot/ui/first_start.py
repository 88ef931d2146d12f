"""The choice of model, offered until one is made. Nothing runs before it is chosen."""

import os
import shutil

import streamlit as st

from blindspot.core.settings import Settings
from blindspot.models.command.presets import PRESETS
from blindspot.models.embedded.catalogue import MODELS
from blindspot.models.endpoint.address import EMBEDDED
from blindspot.ui import settings_form
from blindspot.ui.text import say, t


def is_due(settings: Settings) -> bool:
    chosen = settings.base_url or settings.command or settings.local_model or settings.nodes
    return not (chosen or os.environ.get("OPENAI_API_KEY", "").strip())


def show() -> None:
    with st.container(border=True, gap="xsmall", key="first-start"):
        st.caption(t("Which model should review? A strong one finds far more."))
        with _line(
            t("An API key"),
            t("The best findings, in a minute or two. The draft goes to that provider."),
        ):
            _set_up("openai")
        found = {name: preset for name, preset in PRESETS.items() if shutil.which(preset.program)}
        about = t(
            "As good as its model, in a few minutes, with no key. The draft goes to its provider."
        )
        with _line(t("Your coding agent"), about):
            for name, preset in found.items():
                _use(preset.label, command=name)
            if not found:
                _set_up(f"command:{next(iter(PRESETS))}")
        about = t("As good and as quick as the model that you run. The draft goes to that server.")
        with _line(t("A local server"), about):
            _set_up("ollama")
        about = t(
            "Used until you choose. Rough findings in a few minutes. The draft stays here; "
            "the download is {size} GB.",
            size=f"{(MODELS[0].size or 0) / 1e9:.1f}",
        )
        with _line(t("The embedded model"), about):
            _use(t("Keep it"), base_url=EMBEDDED)
        settings_form.show_outcome("first-start")


def _line(name: str, about: str) -> st.delta_generator.DeltaGenerator:
    """Draws one choice, and returns the container for its buttons."""
    line = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with line.container():
        say(about, "small", name)
    return line.container(width="content", gap="xxsmall", horizontal_alignment="right")


def _use(name: str, **changes: str) -> None:
    def choose() -> None:
        """Saves the choice, unless another tab has set up a model in the meantime."""
        settings_form.save(lambda stored: changes if is_due(stored) else {})

    st.button(name, size="small", on_click=settings_form.on_click("first-start", choose))


def _set_up(kind: str) -> None:
    if st.button(t("Set up"), f"set-up-{kind}", size="small"):
        st.session_state.wanted_kind = kind
        st.switch_page("pages/Settings.py")
