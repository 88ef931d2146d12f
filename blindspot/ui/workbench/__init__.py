"""Private. The workbench: findings, draft and decisions on one screen.

view.py draws it as HTML. workbench.js chooses and filters in the browser, so that those answer at
once. Every other action goes through outbox.js and delivery.py to handlers/. Typed text stays
in the browser (storage.js) until the server has stored it.
"""

from pathlib import Path

import streamlit as st

from blindspot.triage.review import Review
from blindspot.ui.workbench import delivery, dialogs, view
from blindspot.ui.workbench.browser_storage import tidy_browser as tidy_browser
from blindspot.ui.workbench.tab_state import state_for

_HERE = Path(__file__).parent
_CSS = "\n".join((_HERE / f"{name}.css").read_text("utf-8") for name in ("workbench", "present"))
# A component takes one module, so the scripts are joined.
_SCRIPTS = (
    "storage",
    "outbox",
    "editor",
    "forms",
    "patch",
    "arrange",
    "keys",
    "present",
    "workbench",
)
_JS = "\n".join((_HERE / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
_KEY = "workbench"


def show(review: Review) -> None:
    def receive() -> None:
        # It acts on the review as this tab shows it, so a stale tab is told and not obeyed.
        delivery.receive(st.session_state.get(_KEY, {}).get("action"), review)

    state = state_for(review)
    mount = st.components.v2.component(_KEY, css=_CSS, js=_JS, isolate_styles=False)
    mount(key=_KEY, data=view.data_for(review, state), on_action_change=receive)
    tidy_browser(showing=review.id)
    dialogs.show_wanted(review, state.edit)
