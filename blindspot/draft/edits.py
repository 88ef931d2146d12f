"""A change to a draft's text, held so that it can be shown first and applied later."""

import re
from dataclasses import dataclass
from itertools import accumulate

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.draft.model import Draft


@dataclass(frozen=True)
class Change:
    """One replacement within a passage.

    `old` becomes `new`, between `before` and `after`, which are the rest of its passage.

    `copies` counts the places at which the passage's words stood, so that no twin is taken for it.
    """

    line: int
    before: str
    old: str
    new: str
    after: str
    copies: int = 1


def line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


def change_in(draft: Draft, number: int, old: str, new: str) -> Change | None:
    """The change of `old` to `new` in a passage, or None if `old` is not in it.

    With no `old`, `new` is added at the passage's end.
    """
    passage, old, new = draft.passage(number), old.strip(), new.strip()
    if not passage or old == new:
        return None
    whole = _in_any_wrapping(passage.text).search(
        draft.text, line_starts(draft.text)[passage.line - 1]
    )
    if not whole:
        return None
    text, copies = whole[0], draft.text.count(whole[0])
    if not old:
        is_block = passage.kind == "code" or text.endswith(("|", "==", "-+"))
        space = "" if text.endswith("。") else " "
        if is_block:
            space = "\n\n"
        return Change(passage.line, text, "", space + new, "", copies)
    as_words = rf"(?<!\w){_in_any_wrapping(old).pattern}(?!\w)"
    if not (found := re.search(as_words, text) or _in_any_wrapping(old).search(text)):
        return None
    start, end = found.span()
    if not new and text[:start].endswith(" ") and text[end : end + 1] in ("", " ", ".", ","):
        start -= 1
    return Change(passage.line, text[:start], text[start:end], new, text[end:], copies)


def applied(text: str, changes: list[Change]) -> str:
    """The text with the changes made. Raises if the words to be changed are no longer there."""
    starts, spans = line_starts(text), []
    for change in changes:
        whole = re.escape(change.before + change.old + change.after)
        near = starts[min(change.line, len(starts)) - 1]
        places = [found.start() for found in re.finditer(whole, text)]
        if len(places) < change.copies:
            raise BlindspotError(
                Message("That passage was edited since; ask for the wording again.")
            )
        start = min(places, key=lambda at: abs(at - near)) + len(change.before)
        spans.append((start, start + len(change.old), change.new))
    limit = len(text)
    for start, end, new in sorted(spans, reverse=True):
        if end > limit:
            raise BlindspotError(Message("The suggested edits overlap; edit the draft yourself."))
        text, limit = text[:start] + new + text[end:], start
    return text


def _in_any_wrapping(words: str) -> re.Pattern[str]:
    """A pattern that matches these words, however their lines are wrapped."""
    return re.compile(r"\s+".join(map(re.escape, words.split())))
