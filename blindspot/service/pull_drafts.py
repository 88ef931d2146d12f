"""Which drafts a pull request changes, and which entry of its report each goes on from."""

from concurrent.futures import ThreadPoolExecutor

from blindspot.core.errors import BlindspotError
from blindspot.core.report import is_open
from blindspot.draft.discovery import is_changed_draft
from blindspot.draft.files import decode
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.github.client import Changes, PullRequest
from blindspot.triage.identity import paired
from blindspot.triage.outline import Outline
from blindspot.triage.records import Coverage
from blindspot.triage.state import DocumentState


class PullDrafts:
    """Reads a pull request's drafts, and pairs them with the `stored` entries of its report.

    `read` holds each draft at the head, or the error that reading it met. `to_review` leaves out
    those that were only moved. `entries` holds the state that a draft goes on from, by its present
    path, and `departed` what is kept of the drafts that have left the pull request.
    """

    def __init__(
        self,
        pull: PullRequest,
        changes: Changes,
        stored: dict[str, DocumentState],
        glob: str | None,
    ) -> None:
        self._pull, self._changes, self._glob = pull, changes, glob
        paths = self._changed_paths(stored)
        with ThreadPoolExecutor(4) as pool:
            at_head = pool.map(lambda path: self._read(path, changes.head), paths)
            self.read = dict(zip(paths, at_head, strict=True))
        drafts = {path: one for path, one in self.read.items() if isinstance(one, Draft)}
        pairs = paired(stored, drafts, changes.before)
        unread = {path: stored[path] for path in paths if path not in drafts and path in stored}
        self.entries = unread | {path: stored[name] for path, name in pairs.items()}
        left = stored.keys() - {*pairs.values(), *paths}
        self.departed = {name: _decisions_only(stored[name]) for name in left}
        self.to_review = [path for path in paths if path in pairs or not self._was_only_moved(path)]

    def _changed_paths(self, stored: dict[str, DocumentState]) -> list[str]:
        changes, glob = self._changes, self._glob
        # A draft that was reviewed before may be among the files that GitHub did not name.
        named = dict.fromkeys([*changes.before, *(stored if changes.unlisted else ())])
        paths = [p for p in named if p not in changes.removed and is_changed_draft(p, glob)]
        # A file that is only moved into a decision folder is new there.
        moved = {path for path in changes.same if is_changed_draft(changes.before[path], glob)}
        return [path for path in paths if path not in moved or path in stored]

    def _read(self, path: str, commit: str) -> Draft | BlindspotError:
        try:
            return read_draft(decode(self._pull.read(path, commit)), path)
        except BlindspotError as error:
            return error

    def _was_only_moved(self, path: str) -> bool:
        """Whether the draft had another path before, with the same title and passages."""
        draft, before = self.read[path], self._changes.before.get(path, path)
        was_renamed = before != path and is_changed_draft(before, self._glob)
        if not was_renamed or not isinstance(draft, Draft):
            return False
        old = self._read(before, self._changes.base or self._changes.head)
        if not isinstance(old, Draft) or old.title != draft.title:
            return False
        return Outline.of(old).hashes == Outline.of(draft).hashes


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
