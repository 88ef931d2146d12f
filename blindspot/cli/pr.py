"""`blindspot pr`."""

import asyncio
import sys
from argparse import Namespace

from blindspot.cli.arguments import settings_from
from blindspot.cli.batch import for_each
from blindspot.cli.progress import display
from blindspot.core.words import Words
from blindspot.service.pull_requests import PullReview


def run(options: Namespace) -> int:
    options.repo = options.repo or False  # The settings file does not send a stranger's code.
    settings = settings_from(options)
    pull = PullReview(options.repository, options.number, settings, options.glob, options.comment)
    if not pull.is_needed:
        print("This pull request changes no draft; --glob says where to look.", file=sys.stderr)
        return 0
    lines = (line for notice in pull.notices() for line in notice.lines(Words("en")))
    for line in dict.fromkeys(lines):
        print(line, file=sys.stderr)
    with pull, display() as progress:
        batch = asyncio.run(for_each(pull.paths, pull.review, progress, pull.settled))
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
    if pull.skipped:
        return 3
    return 2 if pull.unread or pull.unlisted else 0
