"""Who gets the draft and the code, for each kind of workbench button that calls a model."""

from typing import NamedTuple

from blindspot.core.errors import BlindspotError
from blindspot.core.settings import Settings
from blindspot.service import recipients
from blindspot.triage.review import Review
from blindspot.ui import memory
from blindspot.ui.notice import check_unchanged
from blindspot.ui.text import message_of, words

_KINDS = {
    "reply": recipients.of_reply,
    "wording": recipients.of_wording,
    "review": recipients.of_review_again,
}


class Notice(NamedTuple):
    """A notice's text. The browser sends `mark` back, as proof of what the person was shown."""

    text: str
    mark: str


def notices_for(review: Review) -> dict[str, Notice]:
    notices = {}
    for kind, find in _KINDS.items():
        try:
            found = find(review, memory.current_settings())
            notices[kind] = Notice(" ".join(found.lines(words())), found.mark)
        except BlindspotError as error:  # Then nothing can be sent.
            notices[kind] = Notice(message_of(error), "")
    return notices


def check(kind: str, marks: dict[str, str], review: Review, settings: Settings) -> None:
    """Raises unless the notice that the page showed is still true."""
    check_unchanged(marks.get(kind), _KINDS[kind](review, settings).mark)
