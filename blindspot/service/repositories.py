"""The drafts of a repository, for a person to pick from."""

from pathlib import Path

from blindspot.core.settings import repository_named
from blindspot.draft.discovery import is_draft
from blindspot.evidence.repository.files import readable_in
from blindspot.evidence.repository.overview import decision_files


def drafts_of(name: str) -> tuple[Path, list[str]]:
    """The folder, and its documents: those in the usual decision folders first, newest first."""
    folder = repository_named(name)
    files = readable_in(folder)
    others = (path for path in files if is_draft(Path(path)))
    return folder, list(dict.fromkeys([*reversed(decision_files(files)), *others]))
