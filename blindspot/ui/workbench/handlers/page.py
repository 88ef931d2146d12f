"""Actions on the review as a whole that change no finding."""

from blindspot.core.paths import path_in_repository
from blindspot.core.words import Words
from blindspot.export.markdown import to_markdown
from blindspot.service import decisions, revising, stored
from blindspot.ui.workbench.action import Action, handler


@handler
def pin(action: Action, t: Words) -> None:
    action.review = decisions.pin(action.review, action.value == "on")


@handler
def go_to(action: Action, t: Words) -> None:
    action.effects.go = action.value


@handler
def dialog(action: Action, t: Words) -> None:
    action.effects.dialog = action.value, action.fields.get("shown", "").split()


@handler
def copy(action: Action, t: Words) -> None:
    """Copies the report, made only now so that it holds every earlier action and edit."""
    review = stored.get(action.review.id) if action.review.revision else None
    review = revising.to_share(review or action.review, *action.state.edit)
    action.effects.copy = to_markdown(review, review.path and path_in_repository(review.path))
