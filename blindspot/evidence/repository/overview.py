"""The map of a repository that the Fact-checker starts from."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from os.path import commonprefix
from pathlib import PurePath

from blindspot.core.errors import BlindspotError
from blindspot.core.text import shorten, terms
from blindspot.draft.discovery import is_changed_draft, is_draft
from blindspot.draft.files import SUFFIXES
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.evidence.repository.gaps import described
from blindspot.evidence.repository.tree import Tree

_FOLDERS, _TOP, _MANIFESTS, _DECISIONS = 4000, 800, 1000, 5000
_MOST_DECISIONS = 80
_IS_MANIFEST = re.compile(
    r"/(package\.json|pyproject\.toml|requirements\.txt|setup\.py|go\.mod|Cargo\.toml|Gemfile|pom\.xml"
    r"|build\.gradle(\.kts)?|composer\.json|mix\.exs|Chart\.yaml|Dockerfile|Makefile|[^/]+\.(cabal|csproj)"
    r"|(docker-)?compose[^/]*\.ya?ml|workflows/[^/]+\.ya?ml)$"
).search


def map_of(tree: Tree, draft: Draft) -> str:
    """Describes the repository for a model: its folders, manifests and other decisions."""
    files = tree.files
    manifests = sorted(filter(_IS_MANIFEST, files), key=lambda path: path.count("/"))
    parts = {
        "The draft's own file, which is not searched": tree.own,
        "Folders, with the number of files in each": _joined_to_fit(
            _folders(files), _FOLDERS, ", "
        ),
        "Files at the top": _joined_to_fit((path for path in files if "/" not in path), _TOP, ", "),
        "Manifests and workflows": _joined_to_fit(manifests, _MANIFESTS, ", "),
        "Other decisions": _decisions(tree, draft),
        "Not searched, so nothing can be shown to be absent there": described(tree.gaps),
    }
    return "\n\n".join(f"{name}:\n{text}" for name, text in parts.items() if text)


def _joined_to_fit(items: Iterable[str], room: int, between: str) -> str:
    items, kept = list(items), []
    for item in items:
        if (room := room - len(item) - len(between)) < 0:
            break
        kept.append(item)
    if len(kept) < len(items):
        kept.append(f"and {len(items) - len(kept)} more")
    return between.join(kept)


def _folders(files: list[str]) -> list[str]:
    """Each folder with its count of files. Shallow and full ones come first, so that they fit."""
    counts: Counter[str] = Counter()
    for parent, count in Counter(path.rpartition("/")[0] for path in files).items():
        parts = parent.split("/") if parent else []
        counts.update({"/".join(parts[:depth]): count for depth in range(1, len(parts) + 1)})
    ranked = sorted(counts, key=lambda folder: (folder.count("/"), -counts[folder]))
    lengths = accumulate(len(f"{folder}/ {counts[folder]}, ") for folder in ranked)
    fitting = sum(length <= _FOLDERS for length in lengths)
    return [
        f"{folder}/ {counts[folder]}" for folder in [*sorted(ranked[:fitting]), *ranked[fitting:]]
    ]


def decision_files(files: list[str], beside: str = "") -> list[str]:
    """The decision records: those in the usual folders, and those next to the file `beside`."""
    home = beside.rpartition("/")[0] if beside else None
    written = (path for path in files if path.lower().endswith(SUFFIXES))
    return [
        path
        for path in written
        if is_changed_draft(path, None)
        or (path.rpartition("/")[0] == home and is_draft(PurePath(path)))
    ]


def _decisions(tree: Tree, draft: Draft) -> str:
    """Lists the other decisions, preferring those named like the draft, and then the newest."""
    subject = terms(" ".join([draft.title or "", *(p.text for p in draft.passages_in("decision"))]))
    paths = decision_files(tree.files, tree.own)
    likeliest = sorted(paths, key=lambda path: len(subject & terms(path.rpartition("/")[2])))[::-1]
    shared = commonprefix(paths).rpartition("/")[0]
    lines, room = {}, _DECISIONS
    for path in likeliest[:_MOST_DECISIONS]:
        if (entry := _title_and_status(tree, path)) is not None:
            line = f"{path.removeprefix(f'{shared}/')}{entry}"
            if (room := room - len(line) - 1) < 0:
                break
            lines[path] = line
            tree.shown.setdefault(path, {})
    listing = [lines[path] for path in sorted(lines)]
    if shared and lines:
        listing.insert(0, f"(in {shared}/)")
    if left_out := len(paths) - len(lines):
        listing.append(f"and {left_out} more")
    return "\n".join(listing)


def _title_and_status(tree: Tree, path: str) -> str | None:
    with suppress(BlindspotError):
        other = read_draft("\n".join((tree.lines(path) or [])[:60])[:8000])
        title = shorten(other.title or "", 100)
        return f": {title} ({other.status})" if other.status else f": {title}"
    return None
