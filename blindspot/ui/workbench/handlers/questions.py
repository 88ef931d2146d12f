"""Asking a model about one finding, and taking or refusing what it answers."""

from functools import partial

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import by_id
from blindspot.core.words import Words
from blindspot.draft.edits import applied
from blindspot.service import advice
from blindspot.ui import workers
from blindspot.ui.workbench.action import Action, handler


@handler
def reply(action: Action, t: Words) -> None:
    review, settings, text = action.review, action.settings_for("reply"), action.fields["reply"]
    if action.is_asking("reply") and text != action.state.replies[action.id]:
        raise BlindspotError(
            Message("The model is still answering your last reply; send this one when it has.")
        )
    action.state.replies[action.id] = text
    ask = partial(advice.reply, review, action.id, text, settings, draft=action.state.text)
    action.ask("reply", ask)


@handler
def suggest(action: Action, t: Words) -> None:
    asked_before = ("suggest", action.id) in action.state.questions
    review, text = action.review, action.state.text
    settings = action.settings_for("wording", fresh=asked_before)
    action.ask("suggest", lambda emit: advice.suggest(review, action.id, text, settings, emit))


@handler
def propose_warning_sign(action: Action, t: Words) -> None:
    asked_before = ("warning_sign", action.id) in action.state.questions
    review, settings = action.review, action.settings_for("wording", fresh=asked_before)
    ask = partial(advice.propose_sign, review, action.id, settings, draft=action.state.text)
    action.ask("warning_sign", ask)


@handler
def cancel_question(action: Action, t: Words) -> None:
    """Cancels a question to a model, or refuses what it brought."""
    if question := action.state.questions.get((action.value, action.id)):
        question.cancel.set()
        action.state.questions[action.value, action.id] = workers.BackgroundTask(done=True)


@handler
def apply(action: Action, t: Words) -> str:
    """Puts the suggested wording into the editor's text."""
    question = action.state.questions.get(("suggest", action.id))
    if not (question and question.result):
        raise BlindspotError(Message("That wording is no longer on offer; ask for it again."))
    action.state.change(applied(action.state.text, question.result.changes))
    del action.state.questions["suggest", action.id]
    if action.id not in by_id(action.review.report):  # It says why an option is not chosen.
        return t("The wording is in the draft.")
    return t("The wording is in the draft. Review again to see whether it fixes the finding.")


@handler
def keep_as_note(action: Action, t: Words) -> str:
    advice.keep_as_note(action.value)
    return t("Kept as a standing note, which every review reads. Settings lists them.")
