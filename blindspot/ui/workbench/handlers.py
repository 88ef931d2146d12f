"""What the workbench's buttons and forms do. The browser names each by its function here.

Nothing here may call Streamlit, which could stop it half done; delivery.py explains.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import path_in_repository
from blindspot.core.report import SEVERITIES, Acceptance, Finding, Severity, Wording, by_id
from blindspot.core.settings import Settings
from blindspot.core.text import digest
from blindspot.core.words import Words
from blindspot.draft.edits import applied
from blindspot.export.markdown import to_markdown
from blindspot.service import advice, decisions, reviews, revising, stored
from blindspot.service.reviews import Job
from blindspot.triage.review import Review
from blindspot.ui import memory, workers
from blindspot.ui.workbench import notices
from blindspot.ui.workbench.tab_state import Edit, TabState


@dataclass
class Effects:
    """What an action wants of the page: to go to a review, open a form or a dialog, or copy."""

    go: str = ""
    form: str = ""
    dialog: tuple[str, list[str]] | None = None
    copy: str = ""


@dataclass
class Action:
    """One click or submitted form, on the review as its tab showed it.

    `id` names a finding, and `logged` is how many decisions the tab knew of. `marks` stand for the
    notices that the page showed. `tab` is the tab's memory.
    """

    review: Review
    state: TabState
    tab: dict[str, Any]
    id: str
    value: str
    fields: dict[str, str]
    marks: dict[str, str]
    logged: int
    effects: Effects = field(default_factory=Effects)

    @property
    def finding(self) -> Finding:
        return by_id(self.review.report)[self.id]

    @property
    def wording(self) -> Wording:
        return Wording(**{name: self.fields.get(name, "") for name in Wording.model_fields})

    def settings_for(self, notice: str, **overrides: Any) -> Settings:
        """Returns the settings for a call to a model, if they send the text where the page said."""
        settings = memory.current_settings(**overrides)
        notices.check(notice, self.marks, self.review, settings)
        return settings

    def is_asking(self, kind: str) -> bool:
        question = self.state.questions.get((kind, self.id))
        return question is not None and not question.done

    def ask(self, kind: str, question: workers.Work) -> None:
        if not self.is_asking(kind):
            self.state.questions[kind, self.id] = workers.ask(question, self.review.report.key)


Handler = Callable[[Action, Words], str | None]
HANDLERS: dict[str, Handler] = {}


def handler(function: Handler) -> Handler:
    """Registers a handler. It may return a sentence that confirms what it did."""
    HANDLERS[function.__name__] = function
    return function


def _describe_finding(action: Action, t: Words) -> str:
    finding = action.finding
    if finding not in action.review.report.findings:
        return t("The finding is back in Set aside.")
    state = f"{t.severity(finding)}, {t.state(finding)}"
    return t("Finding {number}: {state}.", number=finding.number, state=state)


def _update_entry(action: Action) -> None:
    """If the draft in the editor records this risk, make its entry say what the finding says."""
    if revising.has_entry(action.review, action.id, action.state.text):
        action.state.change(revising.with_risk(action.review, action.id, action.state.text))


def _severity(name: str) -> Severity:
    return next((severity for severity in SEVERITIES if severity == name), "medium")


@handler
def refresh(action: Action, t: Words) -> None:
    """Brings the edited text and fetches the page.

    An edit that became a later revision lives there, so this one shows its own text again.
    """
    review, state = action.review, action.state
    if state.text != review.draft and revising.is_reviewed(review, state.text):
        state.follow(Edit(review.draft, state.draft_base))


@handler
def accept(action: Action, t: Words) -> str:
    action.review = decisions.decide(action.review, action.id, "accept")
    return _describe_finding(action, t)


@handler
def dismiss(action: Action, t: Words) -> str:
    reason = action.fields.get("reason", action.value)
    action.review = decisions.decide(action.review, action.id, "dismiss", reason)
    return _describe_finding(action, t)


@handler
def fixed(action: Action, t: Words) -> str:
    action.review = decisions.decide(action.review, action.id, "fixed")
    return _describe_finding(action, t)


@handler
def reopen(action: Action, t: Words) -> str:
    action.review = decisions.decide(action.review, action.id, "reopen")
    return _describe_finding(action, t)


@handler
def rate(action: Action, t: Words) -> str:
    action.review = decisions.rate(action.review, action.id, _severity(action.value))
    _update_entry(action)
    return _describe_finding(action, t)


@handler
def undo(action: Action, t: Words) -> str:
    """A server that stopped before it could answer may have done this already."""
    key = action.review.report.key
    since = [one for one in stored.log(key)[action.logged :] if one.finding == action.id]
    if since and since[-1].action == "undo":
        action.review = stored.get(action.review.id) or action.review
    else:
        action.review = decisions.undo(action.review, action.id)
    return f"{t('Undone.')} {_describe_finding(action, t)}"


@handler
def restore(action: Action, t: Words) -> str:
    action.review = decisions.restore(action.review, action.id)
    return t("Restored as finding {number}.", number=action.finding.number)


@handler
def add(action: Action, t: Words) -> str:
    severity, quote = _severity(action.fields["severity"]), action.fields["quote"]
    action.review = decisions.add(action.review, action.wording, severity, quote)
    return t("Your finding is added.")


@handler
def reword(action: Action, t: Words) -> str:
    action.review = decisions.reword(action.review, action.id, action.wording)
    _update_entry(action)
    return t("The finding is reworded.")


@handler
def narrow(action: Action, t: Words) -> str:
    if narrowed := action.finding.exchanges[int(action.value)].narrowed:
        action.review = decisions.reword(action.review, action.id, narrowed)
        _update_entry(action)
    return t("The finding is reworded.")


@handler
def terms(action: Action, t: Words) -> str:
    try:
        when = (
            date.fromisoformat(action.fields["look_again"]) if action.fields["look_again"] else None
        )
    except ValueError:
        raise BlindspotError(Message("That is not a date; write it as YYYY-MM-DD.")) from None
    given = Acceptance.model_validate(action.fields | {"look_again": when})
    if action.finding.triage.state != "accepted":  # Saving as one moves on must decide nothing.
        raise BlindspotError(
            Message("That finding is no longer accepted; accept it to keep these terms.")
        )
    action.review = decisions.accept(action.review, action.id, given)
    if action.value != "record":
        return t("Saved.")
    action.state.change(revising.with_risk(action.review, action.id, action.state.text))
    return t("The risk is written into the draft.")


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


def _start(action: Action, job: Job | Review) -> None:
    action.effects.go = workers.start(job, action.review.id, action.tab).id


def _run(action: Action, **overrides: Any) -> None:
    """Reviews the text that the editor holds, so that no removed word is sent again."""
    text, base = action.state.edit
    settings = action.settings_for("review", **overrides)
    _start(action, reviews.prepare_again(action.review.but(on_disk=base), settings, text))


@handler
def review_again(action: Action, t: Words) -> None:
    _run(action)


@handler
def retry(action: Action, t: Words) -> None:
    _run(action)


@handler
def rerun_uncached(action: Action, t: Words) -> None:
    _run(action, fresh=True)


@handler
def other_perspectives(action: Action, t: Words) -> None:
    _run(action, seed=secrets.randbits(32))


@handler
def replay(action: Action, t: Words) -> None:
    _start(action, action.review)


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
