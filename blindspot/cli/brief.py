"""`blindspot brief`."""

import asyncio
import sys
from argparse import Namespace

from blindspot.cli.arguments import settings_from, stored_review, text_of
from blindspot.cli.progress import display
from blindspot.core.errors import BlindspotError
from blindspot.core.words import STATUS_NOTES, Words
from blindspot.export.brief import FORMATS
from blindspot.service import briefs, recipients


def run(options: Namespace) -> int:
    text, settings = text_of(options.draft), settings_from(options)
    review = stored_review(options, text)
    if review.report.status == "skipped":
        raise BlindspotError(STATUS_NOTES["skipped"])
    if briefs.can_compare(review, settings):
        with display() as progress:
            for line in recipients.of_wording(review, settings).lines(Words("en")):
                progress.say(line)
            progress.bar("brief", "Comparing the options", None)
            kept = asyncio.run(briefs.ask(review, text, settings, progress.show_brief))
        brief = briefs.brief_of(review, text, [kept])
    else:
        brief = briefs.brief_of(review, text, is_small=True)
    sys.stdout.write(FORMATS[options.format](brief))
    return 0
