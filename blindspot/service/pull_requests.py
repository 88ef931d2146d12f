"""Reviewing the drafts of a pull request. Its report, not the history, keeps their state."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.report import Report, is_open
from blindspot.core.settings import Settings, repository_folder
from blindspot.draft.discovery import is_changed_draft
from blindspot.draft.files import decode
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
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
from blindspot.service.recipients import Recipients
from blindspot.service.running import review_unstored
from blindspot.service.support import weakened_support
from blindspot.triage.identity import paired, was_reviewed
from blindspot.triage.outline import Outline
from blindspot.triage.records import Coverage
from blindspot.triage.state import DocumentState, placed_in


class PullReview:
    """Inside `with`, call `review` on each of `paths`; then `post`.

    `check` holds the earlier check against the decision log, which stands unless it is run.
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
        self._settings, self._glob = settings, glob
        self._pull = pull = PullRequest(repository, number)
        self._changes = changes = pull.changes()
        self.posting = Posting(pull, comment)
        everything = self.posting.stored()
        self.check = PullCheck(pull, changes, everything.get(CHECK), self._clone or Path.cwd())
        stored = drafts_among(everything)
        # A draft that was reviewed before may be among the files that GitHub did not name.
        named = dict.fromkeys([*changes.before, *(stored if changes.unlisted else ())])
        paths = [p for p in named if p not in changes.removed and is_changed_draft(p, glob)]
        # A file that is only moved into a decision folder is new there.
        moved = {path for path in changes.same if is_changed_draft(changes.before[path], glob)}
        paths = [path for path in paths if path not in moved or path in stored]
        with ThreadPoolExecutor(4) as pool:
            self._drafts = dict(zip(paths, pool.map(self._read, paths), strict=True))
        drafts = {path: one for path, one in self._drafts.items() if isinstance(one, Draft)}
        pairs = paired(stored, drafts, changes.before)
        unread = {path: stored[path] for path in paths if path not in drafts and path in stored}
        self._entries = unread | {path: stored[name] for path, name in pairs.items()}
        left = stored.keys() - {*pairs.values(), *paths}
        self._departed = {name: _decisions_only(stored[name]) for name in left}
        self._taken = {hashed(entry.report.key) for entry in stored.values()}
        self.paths = [path for path in paths if path in pairs or not self._was_only_moved(path)]
        self.unlisted = changes.unlisted
        self.is_needed = bool(self.paths or stored or self.unlisted)
        self.skipped: dict[str, Report] = {}
        self.unread = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._exit.close()

    def _read(self, path: str, commit: str = "") -> Draft | BlindspotError:
        try:
            return read_draft(decode(self._pull.read(path, commit or self._changes.head)), path)
        except BlindspotError as error:
            return error

    def _was_only_moved(self, path: str) -> bool:
        draft, before = self._drafts[path], self._changes.before.get(path, path)
        if (
            before == path
            or not isinstance(draft, Draft)
            or not is_changed_draft(before, self._glob)
        ):
            return False
        old = self._read(before, self._changes.base)
        if not isinstance(old, Draft) or old.title != draft.title:
            return False
        return Outline.of(old).hashes == Outline.of(draft).hashes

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
        draft, previous = self._drafts[path], self._entries.get(path)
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
        draft, previous = self._drafts[path], self._entries.get(path)
        if not isinstance(draft, Draft):
            self.unread |= isinstance(draft, GitHubError)
            raise draft
        if previous and was_reviewed(previous, draft):
            previous = previous.but(report=previous.report.but(draft_hash=draft.hash))
        if previous and path in self.settled:
            document = _unspent(placed_in(previous, draft))
        else:
            # Another draft's key would bring its ticks along.
            own: dict[str, object] = {
                "key": f"{path} ({draft.hash[:4]})" if hashed(path) in self._taken else path
            }
            if previous:
                seed = previous.report.seed if self._settings.seed is None else self._settings.seed
                own = {"key": previous.report.key, "seed": seed}
            settings = self._settings.model_copy(update=own)
            async with self._unpacking:
                if self._clone:
                    await asyncio.to_thread(self._head, self._clone)
            file = str(self._checkout.root / path) if self._checkout else path
            document = await review_unstored(draft, settings, emit, file, previous, self._checkout)
        if document.report.status == "skipped":  # Its earlier entry stays, with the dismissals.
            self.skipped[path] = document.report
        else:
            self._entries[path] = _unspent(document)
        return document

    def _head(self, clone: Path) -> Checkout:
        """The head commit on disk. It is unpacked when it is first asked for."""
        if not self._checkout:
            unpacking = head_checkout(self._pull, self._changes, clone, self._settings.repo is True)
            self._checkout = self._exit.enter_context(unpacking)
        return self._checkout

    def post(self, refused: dict[str, str], dry_run: bool) -> None:
        """`refused` says, by path, why a draft has no report."""
        problems: dict[str, Report | str] = {**self.skipped, **refused}
        entries = dict(self._entries)
        if self.check.entry is not NO_CHECK_YET:
            entries[CHECK] = self.check.entry
        for path in problems.keys() & entries.keys():
            if isinstance(draft := self._drafts[path], Draft):
                entries[path] = placed_in(entries[path], draft)  # It quotes no removed words.
        departed = {name: one for name, one in self._departed.items() if one.report.findings}

        def render(ticked: dict[str, DocumentState], room: int) -> list[str]:
            return block.render(ticked, problems, room, self._pull.web, self.unlisted, departed)

        self.posting.post(departed | entries, render, dry_run)


def _decisions_only(document: DocumentState) -> DocumentState:
    """What is kept of a draft that has left the pull request, in case it returns.

    That is the title of each finding that someone decided on, and the decision. It quotes nothing.
    """
    unquoted = {"evidence": "", "suggested_action": "", "anchor": None}
    decided = [
        finding.but(**unquoted, references=[], triage=finding.triage.but(addressed_by=None))
        for finding in document.report.findings
        if not is_open(finding) and finding.triage.by not in ("model", "draft")
    ]
    report = document.report.but(findings=decided, set_aside=[], summary="", draft_hash="")
    return document.but(report=report, coverage=Coverage(seen_in_full=False), recorded={})


def _unspent(document: DocumentState) -> DocumentState:
    """What one run spent is not for a later one to count."""
    return document.but(report=document.report.but(usage=None))
