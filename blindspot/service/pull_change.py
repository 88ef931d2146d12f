"""A pull request's change and its base branch's decisions, read through GitHub's API.

GitHub's own patches are not used: they may be absent, and masking needs whole files.
"""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.settings import Settings
from blindspot.draft.files import decode
from blindspot.evidence.decision_log import find_log, read_log
from blindspot.evidence.repository.change import Rules, Touched, change_of, touched_by_kind
from blindspot.evidence.repository.diff import Span, on_disk
from blindspot.evidence.repository.files import Checkout, checkout_at
from blindspot.evidence.repository.tree import MAX_FILE_BYTES
from blindspot.github.api import GitHubError
from blindspot.github.client import Changes, PullRequest
from blindspot.service.checkouts import unpacked
from blindspot.service.checks import CheckJob
from blindspot.service.decision_logs import plan_log
from blindspot.service.pull_code import head_checkout, holds_rules, is_plain

# Each file costs a request, of which a workflow's token has 1,000 an hour.
_MOST_FETCHED = 500
# For more files of one commit than this, its archive is tried first.
_FEW = 50


class PullChange:
    """Reads a pull request for a check. `clone` is a folder whose repository may hold its commits.

    Every read names a commit, so a push in the meantime changes nothing.
    """

    def __init__(self, pull: PullRequest, changes: Changes, clone: Path) -> None:
        self._pull, self._changes, self._clone = pull, changes, clone
        self._tip, self._fork = pull.tip_and_fork(changes)
        self._requests_left = _MOST_FETCHED
        self._touched = self._touched_files()
        self._base_rules, self._rules = self._ignore_rules()

    def job(self, settings: Settings, log_folder: str | None) -> CheckJob:
        tip, fork, head = self._tip, self._fork, self._changes.head
        paths = {path for path, entry in self._pull.tree(tip).items() if entry.is_regular}
        read = partial(self._read, tip)
        log = read_log(paths, read, find_log(paths, read, log_folder), self._base_rules.why_closed)
        plan = plan_log(settings, log.language)
        old, new = partial(self._read, fork), partial(self._read, head)
        change = change_of(self._touched, self._rules, old, new)
        return CheckJob(plan, log, change, self._head, Span(tip, fork, head), self._pull.name)

    def held_back(self) -> list[str]:
        """The changed files that only the pull request's own ignore rules keep from being read."""
        return [
            file.path
            for file in self._touched
            if any(map(self._rules.why_closed, file.names))
            and not any(map(self._base_rules.why_closed, file.names))
        ]

    def _touched_files(self) -> list[Touched]:
        old, new = self._pull.tree(self._fork), self._pull.tree(self._changes.head)
        touched = []
        for path, before in sorted(self._changes.before.items()):
            was, now = old.get(before), new.get(path)
            if was != now or (was and before != path):
                touched += touched_by_kind(
                    before if was else None,
                    path if now else None,
                    was_link=bool(was and not was.is_regular),
                    is_link=bool(now and not now.is_regular),
                )
        return touched

    def _ignore_rules(self) -> tuple[Rules, Rules]:
        """The rules at the base branch's tip, and those of all three commits. Each must be read."""
        texts: dict[tuple[str, str], tuple[str, str]] = {}

        def add(commit: str) -> None:
            for path, entry in self._pull.tree(commit).items():
                if holds_rules(path) and (path, entry.sha) not in texts:
                    texts[path, entry.sha] = path, decode(self._pull.read(path, commit))

        add(self._tip)
        at_tip = Rules(texts.values())
        add(self._fork)
        add(self._changes.head)
        return at_tip, Rules(texts.values())

    def _read(self, commit: str, paths: list[str]) -> dict[str, bytes]:
        """The bytes of a commit's files. Those that cannot be had are left out."""
        tree = self._pull.tree(commit)
        # An oversized file is not fetched. What stands for it is as much over the limit.
        large = [path for path in paths if tree[path].size > MAX_FILE_BYTES]
        found = {path: tree[path].sha.encode().ljust(MAX_FILE_BYTES + 1) for path in large}
        if len(wanted := [path for path in paths if path not in found]) > _FEW:
            found |= self._from_archive(commit, wanted)
        wanted = [path for path in wanted if path not in found][: self._requests_left]
        self._requests_left -= len(wanted)

        def fetch(path: str) -> None:
            try:
                found[path] = self._pull.read(path, commit)
            except GitHubError as error:
                if not error.status:  # A rate limit or a lost connection meets the others too.
                    raise

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fetch, wanted))
        return found

    def _from_archive(self, commit: str, paths: list[str]) -> dict[str, bytes]:
        """An archive may omit or alter a file, so only those with the commit's own hash count."""
        tree, download = self._pull.tree(commit), partial(self._pull.download, commit)
        clone = checkout_at(self._clone).root
        with suppress(BlindspotError), unpacked(clone, commit, download) as root:
            found = on_disk(root)(list(filter(is_plain, paths)))
            return {path: data for path, data in found.items() if _blob(data) == tree[path].sha}
        return {}

    @contextmanager
    def _head(self) -> Iterator[Checkout]:
        with head_checkout(self._pull, self._changes, self._clone, whole=True) as checkout:
            yield replace(checkout, more_ignores=self._rules.by_folder())


def _blob(data: bytes) -> str:
    """Git's name for a file with these bytes."""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()
