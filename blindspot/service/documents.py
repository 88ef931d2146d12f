"""Finding the document that a draft belongs to."""

import os
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.paths import is_file, work_tree
from blindspot.core.text import encodable
from blindspot.draft.files import read_file
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.service.scope import Scope
from blindspot.store.history import History, HistoryError
from blindspot.triage.identity import Candidate, Identity, identify


def place_of(path: str) -> str:
    """A draft's real path, as the history keeps it."""
    return encodable(os.path.realpath(path)) if path else ""


def find_document(
    history: History,
    draft: Draft,
    place: str,
    beside: Collection[str] = (),
    scope: Scope | None = None,
) -> Identity:
    """Which stored document a draft is. `beside` are the places of the drafts reviewed with it."""
    documents = history.resembling(draft, place)
    documents.sort(key=lambda one: (one.path == place, one.used), reverse=True)
    candidates = []
    for document in documents:
        with suppress(HistoryError):  # One damaged review must not stop other documents.
            newest = history.newest_revision(document.key)
            if newest and (not scope or scope.may_continue(newest, place)):
                known = newest.read()
                has_own_file = place not in ("", document.path) and _still_holds(
                    document.path, known
                )
                is_neighbour = document.path in beside or _in_one_log(document.path, place)
                is_another = has_own_file and is_neighbour
                same_place = _same_place(document.path, place)
                candidates.append(Candidate(document.key, known, same_place, is_another))
    return identify(draft, candidates)


def free_key(history: History, wanted: str) -> str:
    """The wanted key or, if a document has that, the same with a number."""
    keys = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
    return next(key for key in keys if not history.revisions(key))


def home_of(history: History, key: str, place: str) -> str:
    """Where the document's own file is. A copy does not take a document away from its file."""
    document, newest = history.document(key), history.newest_revision(key)
    if not (document and newest) or document.path == place:
        return place
    return place if place and not _still_holds(document.path, newest.read()) else document.path


def _still_holds(path: str, known: Draft) -> bool:
    """Whether the file at `path` is still that draft, edited or not."""
    with suppress(BlindspotError):
        if is_file(path):
            there = read_draft(read_file(Path(path)), path)
            return bool(identify(there, [Candidate("known", known, same_place=True)]).key)
    return False


def _same_place(known: str, place: str) -> bool:
    """Whether both paths are one file, or the same path in a checkout that has moved."""
    if not (known and place):
        return False
    file = Path(place)
    inside = file.relative_to(work_tree(file) or file.parent).parts
    moved = not os.path.lexists(known) and Path(known).parts[-len(inside) :] == inside
    return known == place or moved


def _in_one_log(first: str, second: str) -> bool:
    """Whether two files lie in one work tree or, outside any, in one folder."""
    return len({work_tree(file) or file.parent for file in (Path(first), Path(second))}) == 1
