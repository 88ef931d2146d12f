"""One click or form from the workbench, and the table of the handlers that carry them out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from blindspot.core.report import Finding, Wording, by_id
from blindspot.core.settings import Settings
from blindspot.core.words import Words
from blindspot.triage.review import Review
from blindspot.ui import memory, workers
from blindspot.ui.workbench import notices
from blindspot.ui.workbench.tab_state import TabState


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
