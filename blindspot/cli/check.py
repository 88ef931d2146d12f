"""`blindspot check`."""

import asyncio
import sys
from argparse import Namespace

from blindspot.cli.arguments import settings_from
from blindspot.cli.progress import display
from blindspot.core.words import Words
from blindspot.export.check import CHECK_FORMATS
from blindspot.service import checks, recipients


def run(options: Namespace) -> int:
    job = checks.prepare(settings_from(options), span=options.span, log_folder=options.log)
    with display() as progress:
        if job.asks_model:
            for line in recipients.of_log(job.plan, job.repository, "check").lines(Words("en")):
                progress.say(line)
        report = asyncio.run(checks.check(job, progress.show_all))
        if report.calls:
            progress.say_usage(report.usage)
    sys.stdout.write(CHECK_FORMATS[options.format](report))
    return 3 if report.status == "skipped" else 0
