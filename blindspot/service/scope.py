"""One folder's share of the history, for a caller that may see no more, such as an agent."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from blindspot.core.text import digest, encodable
from blindspot.evidence.repository.files import readable_in
from blindspot.triage.review import Revision

# A draft given as text has no file, so its key says whose it is, and serves as its name.
TEXT = "text:"


@dataclass(frozen=True)
class Scope:
    """The folder to which a caller is confined.

    `root` is a real path, and `code` whether a model may be sent the code there.

    It lists the folder once, so make one for each request.
    """

    root: Path
    code: bool = False

    @cached_property
    def readable(self) -> set[Path]:
        return {self.root / name for name in readable_in(self.root)}

    @property
    def prefix(self) -> str:
        """What the key of each draft that was given here as text starts with."""
        return f"{TEXT}{digest(encodable(str(self.root)))[:12]}:"

    def contains(self, place: str | Path) -> bool:
        return Path(place).is_relative_to(self.root)

    def may_send(self, repo: str) -> bool:
        """Whether code from the folder `repo` may be sent to a model."""
        return self.code and self.contains(repo)

    def holds(self, review: Revision) -> bool:
        """Whether the caller may see this review."""
        if not review.path:
            return self._was_text(review)
        is_renamed = self.contains(review.path) and not os.path.lexists(review.path)
        return is_renamed or Path(review.path) in self.readable

    def may_continue(self, review: Revision, place: str) -> bool:
        """Whether a draft at `place` may be taken for a revision of this review.

        Text cannot go on from a file that is gone, for the result would have no name.
        """
        has_name = bool(place) or os.path.lexists(review.path) or self._was_text(review)
        return has_name and self.holds(review)

    def name_of(self, draft: Revision | Path) -> str:
        """A draft's path in the folder, or its key if it has no file."""
        if isinstance(draft, Path):
            return encodable(draft.relative_to(self.root).as_posix())
        if self._was_text(draft) and not os.path.lexists(draft.path):
            return draft.key
        return self.name_of(Path(draft.path))

    def _was_text(self, review: Revision) -> bool:
        return review.key.startswith(self.prefix)
