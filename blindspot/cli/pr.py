"""`blindspot pr`."""

import asyncio
import sys
from argparse import Namespace
from pathlib import Path

from blindspot.cli.arguments import settings_from
from blindspot.cli.batch import Batch, for_each
from blindspot.cli.progress import Display, display
from blindspot.core.errors import BlindspotError
from blindspot.core.settings import Settings
from blindspot.core.words import Words
from blindspot.export.check import summary
from blindspot.service.pull_check import PullCheck
from blindspot.service.pull_requests import PullReview


def run(options: Namespace) -> int:
    if options.log and not options.check:
        raise BlindspotError("--log names the decisions for --check; add --check.")
    if options.log and (options.log.anchor or ".." in options.log.parts):
        raise BlindspotError("Name --log from the top of the repository, as in docs/adr.")
    options.repo = options.repo or False  # The settings file does not send a stranger's code.
    settings = settings_from(options)
    pull = PullReview(options.repository, options.number, settings, options.glob, options.comment)
    if not (pull.is_needed or options.check):
        print("This pull request changes no draft; --glob says where to look.", file=sys.stderr)
        return 0
    lines = (line for notice in pull.notices() for line in notice.lines(Words("en")))
    for line in dict.fromkeys(lines):
        print(line, file=sys.stderr)
    with pull, display() as progress:
        batch = Batch()
        if pull.paths:
            batch = asyncio.run(for_each(pull.paths, pull.review, progress, pull.settled))
        if options.check:
            _check(pull.check, settings, options.log, progress)
    try:
        pull.post(
            {path: why for path, why in batch.outcomes.items() if isinstance(why, str)},
            options.dry_run,
        )
    finally:
        sys.stdout.write("\n".join(pull.posting.blocks))
        for warning in pull.posting.warnings:
            print(warning, file=sys.stderr)
    if pull.unlisted:
        print(
            f"GitHub did not list {pull.unlisted} of the changed files, so a draft may have been "
            "missed; run again, or split the pull request.",
            file=sys.stderr,
        )
    if batch.exit_code:
        return batch.exit_code
    if pull.skipped or (pull.check.report and pull.check.report.status == "skipped"):
        return 3
    return 2 if pull.unread or pull.unlisted or pull.check.refusal else 0


def _check(check: PullCheck, settings: Settings, log: Path | None, progress: Display) -> None:
    t = Words("en")
    for notice in check.prepare(settings, log.as_posix() if log else None):
        for line in notice.lines(t):
            progress.say(line)
    asyncio.run(check.run(progress.show_all))
    if check.refusal:
        progress.say(f"The change was not checked. {check.refusal}")
    elif report := check.report:
        progress.say(" ".join([summary(report, t), *report.errors]))
        for file in report.not_checked:
            progress.say(f"Not checked: {file.path}. {file.why}")
        if report.calls:
            progress.say_usage(report.usage)
    else:
        progress.say("The diff and the decisions are unchanged, so the earlier check stands.")
