"""Brief and Present: what present.html.jinja shows, and what its buttons do."""

from contextlib import suppress
from typing import Any

from blindspot.core.brief import EFFECTS, Brief
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import digest
from blindspot.core.words import Words
from blindspot.examples.library import comparisons
from blindspot.export.brief import Page, to_html, to_markdown
from blindspot.service import briefs, revising, stored
from blindspot.triage.review import Review
from blindspot.ui import memory, workers
from blindspot.ui.share import file_stem
from blindspot.ui.text import words
from blindspot.ui.workbench.action import Action, handler
from blindspot.ui.workbench.tab_state import TabState


def stage_for(review: Review, state: TabState) -> dict[str, Any] | None:
    """The template's values. There are none for a skipped review, or an emptied editor."""
    if review.report.status == "skipped":
        return None
    is_small = False
    with suppress(BlindspotError):  # The notice beside the button says what is wrong.
        is_small = not briefs.can_compare(review, memory.current_settings())
    try:
        shown = _brief(review, state, is_small)
    except BlindspotError:
        return None
    return {
        "brief": shown,
        "page": Page(shown, words()),
        "effects": EFFECTS,
        "is_outdated": not shown.comparison and _was_compared(review, state),
        "can_ask": not is_small,
        "html": to_html(shown),
        "markdown": to_markdown(shown),
        "name": f"{file_stem(shown.title)}-brief",
    }


def _brief(review: Review, state: TabState, is_small: bool = False) -> Brief:
    asked, text = state.questions.get(("brief", "")), _latest_text(review, state)
    at_hand = [asked.result] if asked and asked.result else []
    return briefs.brief_of(review, text, [*at_hand, *comparisons()], is_small=is_small)


def _was_compared(review: Review, state: TabState) -> bool:
    """Whether this tab has asked for a comparison, or the review is an example that has one."""
    asked = state.questions.get(("brief", ""))
    if asked and asked.result:
        return True
    shipped = {kept.draft_hash for kept in comparisons()}
    return bool(review.recording) and review.read().hash in shipped


def _latest_text(review: Review, state: TabState) -> str:
    """The draft as it was last written: in a later revision, in the editor, or in its file."""
    newest = stored.newest(review.report.key) if review.revision else None
    if newest and newest.revision > review.revision:
        return newest.draft
    on_disk = revising.text_on_disk(review)
    if state.text == review.draft and on_disk and digest(on_disk) != state.edit.base:
        return on_disk
    return state.text


@handler
def compare_options(action: Action, t: Words) -> None:
    review, text = action.review, _latest_text(action.review, action.state)
    settings = action.settings_for("wording", fresh=action.value == "again")
    action.ask("brief", lambda emit: briefs.ask(review, text, settings, emit))


@handler
def why_not(action: Action, t: Words) -> None:
    """Offers the brief's sentence on one option as a suggested wording. No model is called."""
    others = Page(_brief(action.review, action.state), t).others
    if not (option := next((one for one in others if f"option:{one.name}" == action.id), None)):
        raise BlindspotError(Message("That wording is no longer on offer; ask for it again."))
    suggestion = briefs.why_not(action.review, action.state.text, option)
    action.state.questions["suggest", action.id] = workers.BackgroundTask(
        done=True, result=suggestion
    )
