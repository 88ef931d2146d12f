"""The files of a repository that may be read, and the drafts among them."""

import tempfile
from pathlib import Path

from blindspot.core.settings import Settings, repository_folder
from blindspot.draft.discovery import is_draft
from blindspot.evidence.repository.files import checkout_at, list_files
from blindspot.evidence.repository.overview import decision_files


def readable_in(folder: Path) -> list[str]:
    """By the Fact-checker's rules: no link, ignored file or credential."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        return list_files(checkout_at(folder), Path(scratch)).files


def drafts_of(name: str) -> tuple[Path, list[str]]:
    """The folder, and its documents: those in the usual decision folders first, newest first."""
    folder = repository_folder(Settings(repo=name), "")
    assert folder
    files = readable_in(folder)
    others = (path for path in files if is_draft(Path(path)))
    return folder, list(dict.fromkeys([*reversed(decision_files(files)), *others]))
