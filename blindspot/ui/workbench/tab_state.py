"""What the server knows of one tab's work on one review.

The browser owns the text in the editor and sends it with every action, so a restart loses only
the steps of Undo edit and the questions that a model was answering.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from blindspot.service import revising
from blindspot.triage.review import Review
from blindspot.ui import memory
from blindspot.ui.workers import BackgroundTask

_MAX_UNDO_STEPS = 20


class Edit(NamedTuple):
    """A text of the draft. `base` is a hash of the version of its file that it was made from.

    The two always travel together, so a text can only be saved over the version that it knows.
    """

    text: str
    base: str


@dataclass
class TabState:
    """One tab's work on one review.

    `edit` is what the editor holds, and `earlier` the steps that Undo edit goes back through.

    `draft_base` is the base of the reviewed draft. `questions` are those put to a model, by their
    kind and their finding's id, and `replies` holds the text of each finding's last sent reply.
    """

    edit: Edit
    draft_base: str
    earlier: tuple[Edit, ...] = ()
    questions: dict[tuple[str, str], BackgroundTask] = field(default_factory=dict)
    replies: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.edit.text

    def follow(self, edit: Edit) -> None:
        """Takes the browser's text. Typing ends Undo edit, which would remove the typed words."""
        if edit.text != self.text:
            self.earlier = ()
        self.edit = edit

    def change(self, text: str, base: str | None = None) -> None:
        """Changes the text in a step that can be undone."""
        if text != self.text:
            self.earlier = (*self.earlier, self.edit)[-_MAX_UNDO_STEPS:]
        self.edit = Edit(text, base or self.edit.base)

    def undo_edit(self) -> None:
        if self.earlier:
            self.edit, self.earlier = self.earlier[-1], self.earlier[:-1]

    def saved_as(self, base: str) -> None:
        """Notes a save, so that texts made from the replaced version may be saved in turn."""
        replaced = self.edit.base
        self.edit = Edit(self.text, base)
        self.earlier = tuple(
            Edit(step.text, base) if step.base == replaced else step for step in self.earlier
        )
        if self.draft_base == replaced:
            self.draft_base = base


def state_for(review: Review) -> TabState:
    """This tab's work on the review. It starts from the draft, or from a saved edit of it."""
    saved = revising.saved_edit(review)
    edit = Edit(saved, review.saved_edit) if saved else Edit(review.draft, review.file_hash)
    fresh = TabState(edit, edit.base)
    state: TabState = memory.tab().setdefault(f"workbench-{review.id}", fresh)
    return state
