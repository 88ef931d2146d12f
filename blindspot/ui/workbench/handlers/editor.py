"""The draft in the editor, and its file."""

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import digest
from blindspot.core.words import Words
from blindspot.service import revising
from blindspot.ui.workbench.action import Action, handler
from blindspot.ui.workbench.tab_state import Edit


@handler
def refresh(action: Action, t: Words) -> None:
    """Brings the edited text and fetches the page.

    An edit that became a later revision lives there, so this one shows its own text again.
    """
    review, state = action.review, action.state
    if state.text != review.draft and revising.is_reviewed(review, state.text):
        state.follow(Edit(review.draft, state.draft_base))


@handler
def undo_edit(action: Action, t: Words) -> None:
    action.state.undo_edit()


@handler
def discard(action: Action, t: Words) -> None:
    action.state.change(action.review.draft, action.state.draft_base)


@handler
def save(action: Action, t: Words) -> str:
    state = action.state
    state.saved_as(digest(revising.save(action.review, state.edit.base, state.text)))
    return t("Saved to {path}.", path=action.review.path)


@handler
def load(action: Action, t: Words) -> None:
    """Takes the file's text. It asks first if that would replace words that are stored nowhere."""
    review, state = action.review, action.state
    if (text := revising.text_on_disk(review)) is None:
        raise BlindspotError(Message("This draft has no text file any more; download it instead."))
    was_in_the_file = digest(state.text) == state.edit.base
    if action.value == "replace" or was_in_the_file or state.text in (review.draft, text):
        state.change(text, digest(text))
    else:
        action.effects.form = "load"
