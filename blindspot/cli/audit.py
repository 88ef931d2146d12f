"""`blindspot audit`."""

import asyncio
import sys
from argparse import Namespace

from blindspot.cli.arguments import settings_from
from blindspot.cli.progress import display
from blindspot.core.audit import AuditedDecision
from blindspot.core.errors import BlindspotError
from blindspot.core.words import Words
from blindspot.export.audit import FORMATS
from blindspot.service import audits, recipients
from blindspot.service.decision_logs import open_log


def run(options: Namespace) -> int:
    if options.folder and options.log and options.folder != options.log:
        raise BlindspotError("FOLDER and --log both name the log; give only one of them.")
    opened = open_log(options.folder or options.log)
    plan = audits.plan_audit(opened, settings_from(options))
    with display() as progress:

        def show(row: AuditedDecision, done: int, total: int) -> None:
            progress.say(f"[{done}/{total}] {row.path}: {row.verdict}")
            progress.bar("decisions", "Auditing decisions", done / total)

        if opened.log.standing:
            notice = recipients.of_log(plan, str(opened.checkout.folder), "audit")
            for line in notice.lines(Words("en")):
                progress.say(line)
            progress.bar("decisions", "Auditing decisions", 0)
        report = asyncio.run(audits.audit(opened, plan, progress.show_brief, show))
        if report.calls:
            progress.say_usage(report.usage)
    sys.stdout.write(FORMATS[options.format](report))
    return 3 if report.status == "skipped" else 0
