"""`blindspot show`."""

import sys
from argparse import Namespace

from blindspot.cli.arguments import stored_review, text_of
from blindspot.core.paths import path_in_repository
from blindspot.export.formats import FORMATS
from blindspot.service.stored import as_edited


def run(options: Namespace) -> int:
    text = text_of(options.draft)
    review = as_edited(stored_review(options, text), text)
    report = review.report
    if options.format == "state":  # The contract knows no other `source` unless asked outright.
        report = report.but(
            nodes={n: r for n, r in report.nodes.items() if n in ("devil_advocate", "premortem")}
        )
    path = path_in_repository(options.draft)
    sys.stdout.write(FORMATS[options.format].render([(path, review.but(report=report))]))
    return 3 if report.status == "skipped" else 0
