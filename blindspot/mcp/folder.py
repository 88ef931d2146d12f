"""The folder that the server was started for: the drafts that an agent names, and the settings."""

import os
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.paths import work_tree
from blindspot.core.settings import Settings, load_settings, precedents_folder
from blindspot.core.text import printable, shorten
from blindspot.draft.files import SUFFIXES, read_file
from blindspot.service import checks, reviews, stored
from blindspot.service.scope import TEXT, Scope
from blindspot.triage.review import Review


@dataclass(frozen=True)
class Folder:
    """The served folder. `root` is its real path, and `flags` are those of `blindspot mcp`.

    `repo` is whether the person who started the server allowed its code to be sent to a model.
    """

    root: Path
    flags: Settings
    repo: bool

    def scope(self) -> Scope:
        return Scope(self.root, self.repo)

    def settings(self) -> Settings:
        """The settings, confined to the folder. They are read afresh, so no restart is needed."""
        settings = load_settings(self.flags)
        own: dict[str, object] = {"key": None, "repo": self.root if self.repo else False}
        if (precedents := precedents_folder(settings)) and not self.scope().contains(precedents):
            own |= {"precedents": None, "adjacent": settings.adjacent if settings.search else False}
        return settings.model_copy(update=own)

    def review_of(self, name: str) -> tuple[Review, bool]:
        """The stored review of a draft, and whether its file has been edited since."""
        scope = self.scope()
        if name.startswith(TEXT):
            return stored.review_of(_stored_text(scope, name), key=name)
        file = _draft_file(scope, name)
        text = read_file(file)
        if not (key := stored.key_of(text, str(file), scope)):
            raise BlindspotError(f"{name} has no review yet; call review_draft on it first.")
        return stored.review_of(text, str(file), key)

    def job(self, name: str, text: str, fresh: bool) -> reviews.Job:
        """Prepares a review of the file `name`, or of `text` as a new or a named draft."""
        scope, key, path = self.scope(), None, ""
        if name.startswith(TEXT):
            known = _stored_text(scope, name)
            text, key = text or known, name
        elif name and text:
            raise BlindspotError("Give a file's path or `text`, not both.")
        elif name:
            file = _draft_file(scope, name)
            text, path = read_file(file), str(file)
        elif not text:
            raise BlindspotError("Give `draft`, the path of a file, or the draft's `text`.")
        settings = self.settings().model_copy(update={"key": key, "fresh": fresh})
        return reviews.prepare(text, settings, path, scope=scope)

    def check_job(self, span: str, log: str, fresh: bool) -> checks.CheckJob:
        """Prepares a check. It reads a whole repository, so that must be the served folder."""
        if work_tree(self.root) != self.root:
            raise BlindspotError(
                f"{self.root} is not the top of a git repository, so no change can be checked; "
                "the user can start the server for the whole repository."
            )
        settings = self.settings().model_copy(update={"fresh": fresh})
        folder = Path(log.replace("\0", "?")) if log else None
        return checks.prepare(settings, self.root, span, folder)


def _stored_text(scope: Scope, key: str) -> str:
    review = stored.newest(key) if key.startswith(scope.prefix) else None
    if not (review and scope.holds(review)):
        raise BlindspotError(
            f"No draft here is called '{shorten(key, 200)}'; use the `draft` that "
            "review_draft returned."
        )
    return review.draft


def _draft_file(scope: Scope, name: str) -> Path:
    file = Path(os.path.realpath(scope.root / name.replace("\0", "?")))
    shown = shorten(printable(name), 200)
    if not scope.contains(file):
        raise BlindspotError(f"{shown} leads outside {scope.root}; name a draft inside it.")
    if not os.path.isfile(file):  # noqa: PTH113  (Path's own raises on a long name)
        raise BlindspotError(f"'{shown}' is not a file; give a draft's path from {scope.root}.")
    if file not in scope.readable:
        raise BlindspotError(
            f"{shown} may not be read: it is in .gitignore or .blindspotignore, or is of a "
            "kind that holds credentials."
        )
    if file.suffix.lower() not in SUFFIXES:
        raise BlindspotError(f"{shown} is not a draft; those end in {', '.join(SUFFIXES)}.")
    return file
