"""Checking a change against the decisions that stand. Nothing is stored but the cache."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from blindspot.core.check import CheckReport
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, ignore
from blindspot.core.messages import Message, joined
from blindspot.core.paths import work_tree
from blindspot.core.settings import Settings
from blindspot.evidence.decision_log import DecisionLog, NoLog, find_log, read_log
from blindspot.evidence.repository.change import Change, Rules
from blindspot.evidence.repository.diff import Span, find_span, open_sides
from blindspot.evidence.repository.files import Checkout, checkout_at
from blindspot.evidence.repository.git import GitError, absent_from, unpack_commit
from blindspot.pipeline.log.check import OpenHead, check_change, most_calls
from blindspot.service.decision_logs import LogPlan, known_decisions, plan_log, running_log


@dataclass(frozen=True)
class CheckJob:
    """A check that is ready to start, whatever its log and its change came from.

    `open_head` gives the files as the change leaves them. It is entered once, in a thread, and
    only if the model asks for a lookup. `repository` is what the notice calls the code's source.
    """

    plan: LogPlan
    log: DecisionLog
    change: Change
    open_head: OpenHead
    span: Span
    repository: str

    @cached_property
    def most_calls(self) -> int:
        return most_calls(self.log, self.change)

    @property
    def asks_model(self) -> bool:
        """False if nothing will be sent: no decision stands, or no line outside the log changes."""
        return self.most_calls > 0


def prepare(
    settings: Settings, start: Path = Path(), span: str = "", log_folder: Path | None = None
) -> CheckJob:
    """Reads a change in the repository around `start`. Bad input stops here; no model is called.

    `span` is BASE, BASE..HEAD or empty. A relative `log_folder` counts from `start`. Async
    code calls it in a thread.
    """
    start = Path(os.path.realpath(start))
    if not (root := work_tree(start)):
        raise BlindspotError(
            Message("{folder} lies in no git repository; run the check inside one.", folder=start)
        )
    named = _from_top(root, start / log_folder) if log_folder else None
    try:
        commits = find_span(root, span)
        with open_sides(root, commits) as sides:
            paths, read = sides.base.blobs, sides.base.read
            place = find_log(paths, read, named)
            decisions = list(filter(place.holds, paths))
            rules = sides.rules([*decisions, *(n for file in sides.touched for n in file.names)])
            with known_decisions(root, place) as known:
                log = read_log(decisions, read, place, rules.why_closed, known)
            change = sides.change(rules)
    except NoLog as error:
        where = Message("Decisions count once they are committed on the base branch.")
        raise NoLog(joined(str(error), where)) from None
    except GitError as error:
        raise BlindspotError(
            Message("The change cannot be read ({error}); check the repository.", error=error)
        ) from None
    head = partial(_head, root, commits.head, rules)
    return CheckJob(plan_log(settings, log.language), log, change, head, commits, str(root))


async def check(job: CheckJob, emit: Emit = ignore) -> CheckReport:
    """Emits the Fact-checker's NodeChanged for each call, and each LookupMade and Notice."""
    with running_log(job.plan, emit) as (run, warnings):
        report = await check_change(run, job.log, job.change, job.open_head)
    return report.but(**vars(job.span), usage=run.usage, warnings=warnings)


def _from_top(root: Path, folder: Path) -> str:
    real = Path(os.path.realpath(folder))
    if not real.is_relative_to(root):
        raise BlindspotError(
            Message(
                "{folder} lies outside this repository; name a folder of decisions inside it.",
                folder=real,
            )
        )
    return real.relative_to(root).as_posix()


@contextmanager
def _head(root: Path, commit: str | None, rules: Rules) -> Iterator[Checkout]:
    checkout = replace(checkout_at(root), more_ignores=rules.by_folder())
    if commit is None:
        yield checkout
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(os.path.realpath(name))
        if not unpack_commit(root, commit, folder, whole=False):
            raise BlindspotError(Message("The commit {commit} cannot be unpacked.", commit=commit))
        absent = absent_from(root, commit, folder)
        yield replace(checkout, folder=folder, commit=commit, absent=absent)
