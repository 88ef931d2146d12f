"""Reviewing the drafts of a pull request. Its report, not the history, keeps their state."""

import asyncio
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.report import Report
from blindspot.core.settings import Settings, repository_folder
from blindspot.draft.model import Draft
from blindspot.evidence.repository.files import Checkout
from blindspot.export.carried import CHECK, drafts_among
from blindspot.export.carried_fields import hashed
from blindspot.github import block
from blindspot.github.api import GitHubError
from blindspot.github.client import PullRequest
from blindspot.github.posting import Posting
from blindspot.pipeline.plan import check_settings, skips_repository
from blindspot.service import recipients
from blindspot.service.pull_check import NO_CHECK_YET, PullCheck
from blindspot.service.pull_code import (
    cites_the_same_files,
    head_checkout,
    rests_on_absence,
)
from blindspot.service.pull_drafts import PullDrafts
from blindspot.service.recipients import Recipients
from blindspot.service.running import review_unstored
from blindspot.service.support import weakened_support
from blindspot.triage.identity import was_reviewed
from blindspot.triage.state import DocumentState, placed_in


class PullReview:
    """The review of a pull request. Inside `with`, call `review` on each of `paths`; then `post`.

    `check` holds the earlier check against the decision log, which stands unless it is run.
    `skipped` collects the reports of failed reviews, and `unread` says that GitHub withheld a file.
    """

    def __init__(
        self, repository: str, number: int, settings: Settings, glob: str | None, comment: bool
    ) -> None:
        models = check_settings(settings)
        self._clone = Path.cwd() if settings.repo is True else repository_folder(settings, "")
        if skips_repository(settings, models):
            # No code is fetched or compared. The folder stays named, so that each report warns.
            settings, self._clone = settings.model_copy(update={"repo": self._clone}), None
        self._exit, self._unpacking = ExitStack(), asyncio.Lock()
        self._checkout: Checkout | None = None
        self._settings = settings
        self._pull = pull = PullRequest(repository, number)
        self._changes = changes = pull.changes()
        self.posting = Posting(pull, comment)
        everything = self.posting.stored()
        self.check = PullCheck(pull, changes, everything.get(CHECK), self._clone or Path.cwd())
        stored = drafts_among(everything)
        self._drafts = PullDrafts(pull, changes, stored, glob)
        self._entries = dict(self._drafts.entries)
        self._taken_keys = {hashed(entry.report.key) for entry in stored.values()}
        self.paths = self._drafts.to_review
        self.unlisted = changes.unlisted
        self.is_needed = bool(self.paths or stored or self.unlisted)
        self.skipped: dict[str, Report] = {}
        self.unread = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._exit.close()

    @cached_property
    def settled(self) -> set[str]:
        """The paths whose `review` calls no model."""
        return set(filter(self._needs_no_model, self.paths))

    def notices(self) -> list[Recipients]:
        """Who gets what, for the drafts that will be sent to a model. None is given twice."""
        asked = [path for path in self.paths if path not in self.settled]
        notices = (recipients.of_settings(self._settings, self._entries.get(p)) for p in asked)
        return list(dict.fromkeys(notices))

    def _needs_no_model(self, path: str) -> bool:
        draft, previous = self._drafts.read[path], self._entries.get(path)
        if not isinstance(draft, Draft):
            return True
        if not previous or self._settings.fresh or not was_reviewed(previous, draft):
            return False
        if previous.report.status != "complete":
            return False
        return not self._clone or self._code_agrees(previous, path, self._clone)

    def _code_agrees(self, previous: DocumentState, path: str, clone: Path) -> bool:
        """Whether all that the review found in the code is still so at the head."""
        report, head = previous.report, self._changes.head
        if not cites_the_same_files(report, self._pull, head):
            return False
        if not rests_on_absence(report, head):
            return True
        try:
            checkout = self._head(clone)
            return not weakened_support(report, checkout, str(checkout.root / path))
        except BlindspotError:  # The review will meet it too, and tell it.
            return False

    async def review(self, path: str, emit: Emit) -> DocumentState:
        draft, previous = self._drafts.read[path], self._entries.get(path)
        if not isinstance(draft, Draft):
            self.unread |= isinstance(draft, GitHubError)
            raise draft
        if previous and was_reviewed(previous, draft):
            previous = previous.but(report=previous.report.but(draft_hash=draft.hash))
        if previous and path in self.settled:
            document = _without_usage(placed_in(previous, draft))
        else:
            settings = self._settings_for(path, draft, previous)
            async with self._unpacking:
                if self._clone:
                    await asyncio.to_thread(self._head, self._clone)
            file = str(self._checkout.root / path) if self._checkout else path
            document = await review_unstored(draft, settings, emit, file, previous, self._checkout)
        if document.report.status == "skipped":  # Its earlier entry stays, with the dismissals.
            self.skipped[path] = document.report
        else:
            self._entries[path] = _without_usage(document)
        return document

    def _settings_for(self, path: str, draft: Draft, previous: DocumentState | None) -> Settings:
        """The settings with the draft's own key and, if it was reviewed before, its seed."""
        settings = self._settings
        if previous:
            seed = previous.report.seed if settings.seed is None else settings.seed
            return settings.model_copy(update={"key": previous.report.key, "seed": seed})
        # Another draft's key would bring its ticks along.
        key = f"{path} ({draft.hash[:4]})" if hashed(path) in self._taken_keys else path
        return settings.model_copy(update={"key": key})

    def _head(self, clone: Path) -> Checkout:
        """The head commit on disk. It is unpacked when it is first asked for."""
        if not self._checkout:
            unpacking = head_checkout(self._pull, self._changes, clone, self._settings.repo is True)
            self._checkout = self._exit.enter_context(unpacking)
        return self._checkout

    def post(self, refused: dict[str, str], dry_run: bool) -> None:
        """Writes the report to the pull request. `refused` says, by path, why a draft has none."""
        problems: dict[str, Report | str] = {**self.skipped, **refused}
        entries = dict(self._entries)
        if self.check.entry is not NO_CHECK_YET:
            entries[CHECK] = self.check.entry
        for path in problems.keys() & entries.keys():
            if isinstance(draft := self._drafts.read[path], Draft):
                entries[path] = placed_in(entries[path], draft)  # It quotes no removed words.
        departed = {name: one for name, one in self._drafts.departed.items() if one.report.findings}

        def render(ticked: dict[str, DocumentState], room: int) -> list[str]:
            return block.render(ticked, problems, room, self._pull.web, self.unlisted, departed)

        self.posting.post(departed | entries, render, dry_run)


def _without_usage(document: DocumentState) -> DocumentState:
    """The state without its run's tokens, which a later run must not count again."""
    return document.but(report=document.report.but(usage=None))
