"""What the check and the audit share: opening a log, and a run of calls about it.

`plan_log` settles the model, and `recipients.of_log` gives the notice.
"""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from blindspot.core.errors import BlindspotError
from blindspot.core.events import Channel, Emit, ignore
from blindspot.core.messages import Message
from blindspot.core.paths import work_tree
from blindspot.core.text import digest
from blindspot.draft.model import Draft
from blindspot.evidence.decision_log import DecisionLog, LogPlace, find_log, read_log
from blindspot.evidence.decision_log import NoLog as NoLog
from blindspot.evidence.repository.change import Rules
from blindspot.evidence.repository.diff import on_disk
from blindspot.evidence.repository.files import Checkout, Listing, checkout_at, list_files
from blindspot.evidence.repository.git import in_work_tree, split
from blindspot.pipeline.log.plan import LogPlan as LogPlan
from blindspot.pipeline.log.plan import SmallModel as SmallModel
from blindspot.pipeline.log.plan import plan_log as plan_log
from blindspot.pipeline.run import ModelRun
from blindspot.store.cache import DiskCache

_DRAFTS = TypeAdapter(dict[str, Draft])


@dataclass(frozen=True)
class OpenLog:
    """A log as it is on disk, with the whole repository that it lies in."""

    checkout: Checkout
    log: DecisionLog


def open_log(folder: Path | None = None, start: Path = Path()) -> OpenLog:
    """Opens the log in `folder`, or else that of the repository around `start`.

    It needs no model. Raises NoLog if there is no decision. Async code calls it in a thread.
    """
    start = Path(os.path.realpath(start))
    if folder is None:
        root, named = work_tree(start) or start, None
    else:
        inside = Path(os.path.realpath(start / folder))
        if not os.path.isdir(inside):  # noqa: PTH112 (Path's own raises on a long name)
            raise BlindspotError(
                Message(
                    "{folder} is not a folder; name the one that holds your decisions.",
                    folder=folder,
                )
            )
        root = work_tree(inside) or (start if inside.is_relative_to(start) else inside)
        named = inside.relative_to(root).as_posix()
    checkout, read = checkout_at(root), on_disk(root)
    with tempfile.TemporaryDirectory() as scratch:
        listing = list_files(checkout, Path(scratch))
    place = find_log(listing.files, read, named)
    closed = _closed_decisions(root, place, listing)
    with known_decisions(root, place) as known:
        log = read_log([*listing.files, *closed], read, place, closed.get, known)
    if not log.decisions and "ignored" in closed.values():
        raise NoLog(
            Message(
                "Ignore rules keep the decisions from being read; "
                "take them out of .blindspotignore."
            )
        )
    return OpenLog(checkout, log)


def _closed_decisions(root: Path, place: LogPlace, listing: Listing) -> dict[str, str]:
    """The decisions that the listing leaves out, each with a key of WHY_LEFT_OUT."""
    closed = {path: "absent" for path in listing.gaps if place.holds(path)}
    tracked = split(in_work_tree(root, root, "ls-files", "-z")) if work_tree(root) else []
    for path in filter(place.holds, set(tracked).difference(listing.files, closed)):
        if os.path.lexists(file := root / path):
            closed[path] = "link" if file.is_symlink() else Rules().why_closed(path) or "ignored"
    return closed


@contextmanager
def known_decisions(root: Path, place: LogPlace) -> Iterator[dict[str, Draft]]:
    """This log's decisions as they were last read, since masking and parsing them takes long."""
    key, known = digest("decisions", str(root), repr(place), _reading_code()), dict[str, Draft]()
    with DiskCache(ignore) as cache:
        with suppress(ValidationError):  # A missing or damaged entry is a miss.
            known = _DRAFTS.validate_json(asyncio.run(cache.get(key)))
        before = set(known)
        yield known
        if set(known) != before:
            asyncio.run(cache.set(key, _DRAFTS.dump_json(known).decode()))


def _reading_code() -> str:
    """A hash of the code that masks and parses, so that no update leaves a stale reading."""
    package = Path(__file__).parent.parent
    files = [*package.glob("draft/**/*"), *package.glob("evidence/**/*")]
    sources = sorted(file for file in files if file.suffix in (".py", ".toml"))
    return digest(*(file.read_text("utf-8") for file in sources))


@contextmanager
def running_log(plan: LogPlan, emit: Emit) -> Iterator[tuple[ModelRun, list[str]]]:
    """A run with the cache, and the list in which its warnings collect.

    Its cache entries belong to no document, so deleting any document erases them, apart from
    the verdicts that do not rest on it.
    """
    channel = Channel(emit)
    with DiskCache(channel) as cache:
        yield ModelRun(plan, cache, channel), channel.warnings
