"""Keeping a report's blocks in step with the description and the comments that hold them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.export.carried import read_entries, with_ticks
from blindspot.export.markdown_block import DEFAULT_LIMIT, is_visible
from blindspot.github.api import GitHubError
from blindspot.github.block import GITHUB_LIMIT, OWN_COMMENT, room_in, splice
from blindspot.github.client import PostedText, PullRequest
from blindspot.triage.state import DocumentState

Entries = dict[str, DocumentState]
_MOST_REPAIRS = 2
_NOT_PUT_BACK = Message(
    "An edit was made just as the report was written, and could not be put back; "
    "copy it from the edit history on GitHub."
)
_NO_HISTORY = Message(
    "The edit history could not be read, so an edit made just as the report was written would "
    "have gone unnoticed."
)


@dataclass(frozen=True)
class _Overwritten:
    """Somebody's text, and the one that we wrote over it."""

    theirs: str
    ours: str


class Posting:
    """The report of a pull request. It starts in the description or, with `comment`, in a comment.

    `blocks` are those that were last made, and `warnings` are for whoever runs the command.
    """

    def __init__(self, pull: PullRequest, comment: bool) -> None:
        self._pull, self._comment = pull, comment
        self.blocks: list[str] = []
        self.warnings: list[str] = []

    def stored(self, any_bot: bool = False) -> Entries:
        """What the report holds now, with its ticks. The description has the last word."""
        entries: Entries = {}
        for place in reversed(self._places(any_bot)):
            entries |= read_entries(place.text)
        return entries

    def post(
        self, entries: Entries, render: Callable[[Entries, int], list[str]], dry_run: bool = False
    ) -> None:
        """Writes the report. `render` makes its blocks from the entries and the first one's room.

        GitHub has no conditional write. So the texts are read at the last moment, and an edit that
        still slips in before the write is found in the edit history and put back.
        """
        self.blocks = render(entries, DEFAULT_LIMIT)  # To be printed even if GitHub fails now.
        lost: dict[str, _Overwritten] = {}
        for _ in range(1 + _MOST_REPAIRS):
            places = self._places()
            texts = {place.path: self._text_to_keep(place, lost) for place in places}
            entries = with_ticks(entries, "\n".join(reversed(texts.values())))
            first = places[1:2] if self._comment else places[:1]
            self.blocks = render(entries, room_in(texts[first[0].path] if first else ""))
            if dry_run or not (lost := self._write(self._planned(places, texts))):
                return
        self._warn(_NOT_PUT_BACK)

    def _places(self, any_bot: bool = False) -> list[PostedText]:
        """The description, which is read last since it is the likeliest to change, and comments."""
        comments = self._pull.comments(pasted=self._comment, any_bot=any_bot)
        return [self._pull.description(), *comments]

    def _text_to_keep(self, place: PostedText, lost: dict[str, _Overwritten]) -> str:
        if edit := lost.get(place.path):
            if _comparable(place.text) == _comparable(edit.ours):
                return edit.theirs
            self._warn(_NOT_PUT_BACK)
        return place.text

    def _planned(
        self, places: list[PostedText], texts: dict[str, str]
    ) -> list[tuple[PostedText, str]]:
        """Each place that has to change, with its new text."""
        # A comment would show and notify even with only a hidden state, so that goes above.
        in_comment = self._comment and is_visible(self.blocks[0])
        blocks = ["", *self.blocks] if in_comment else self.blocks
        planned = []
        for known, block in zip_longest(places, blocks):
            place, own = known or PostedText(), (block or "").rstrip()
            if own and place.is_comment:
                own += OWN_COMMENT
            kept = texts.get(place.path, "")
            text = splice(kept, own)
            if len(text) > GITHUB_LIMIT and not (is_visible(own) and read_entries(own)):
                text = splice(kept, "")  # Its author has left no room even to point onwards.
            if len(text) > GITHUB_LIMIT:
                raise BlindspotError(
                    Message(
                        "One draft has more findings than GitHub's limit of 65,536 characters can "
                        "hold; delete its report there, or leave it out with --glob."
                    )
                )
            if text != place.text:
                planned.append((place, text))
        return planned

    def _write(self, planned: list[tuple[PostedText, str]]) -> dict[str, _Overwritten]:
        """Writes each text, and gives the edits that were overwritten, by their places' paths.

        A draft reaches its new place before it leaves the old one, so a failure loses no decision.
        """
        drafts = {text: read_entries(text).keys() for p, new in planned for text in (p.text, new)}
        lost: dict[str, _Overwritten] = {}

        def would_drop(change: tuple[PostedText, str]) -> bool:
            leaving = drafts[change[0].text] - drafts[change[1]]
            return any(leaving & drafts[text] for _, text in planned)

        while planned:
            planned.remove(change := min(planned, key=would_drop))
            place, text = change
            self._pull.write(place, text)
            if place.path and text.strip() and (theirs := self._overwritten(place, text)):
                lost[place.path] = _Overwritten(theirs, text)
        return lost

    def _overwritten(self, place: PostedText, written: str) -> str | None:
        """The text that somebody saved after we had read `place`, and before we wrote to it."""
        try:
            versions = self._pull.versions(place)
        except GitHubError:
            self._warn(_NO_HISTORY)
            return None
        plain, read = list(map(_comparable, versions)), _comparable(place.text)
        if _comparable(written) not in plain:
            return None
        before = plain.index(_comparable(written)) + 1
        # A history that lacks what we read proves nothing, though an empty text may be left out.
        is_known = not read or read in plain[before:]
        if before < len(plain) and plain[before] != read and is_known:
            return versions[before]
        return None

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def _comparable(text: str) -> str:
    """The text as GitHub may return it: trimmed, and with plain line ends."""
    return text.replace("\r\n", "\n").strip()
