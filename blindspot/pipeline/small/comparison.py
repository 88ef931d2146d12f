"""Carrying findings over on a small model, which is not asked: its links cannot be trusted.

A wrong link hides a finding or closes it. So only the very same words are linked, and only a
person says that an edit fixed something.
"""

from blindspot.core.events import warn
from blindspot.core.messages import Message
from blindspot.core.report import Report, is_closed
from blindspot.pipeline.run import Run
from blindspot.triage.links import compare_in_code
from blindspot.triage.records import Links
from blindspot.triage.state import DocumentState


async def compare(run: Run, previous: DocumentState, report: Report) -> Links:
    found = compare_in_code(previous, report, run.plan.draft)
    if (found.edit.changed or found.edit.removed) and not all(map(is_closed, found.earlier)):
        warn(
            run.emit, Message("A small model cannot tell what your edit fixed; mark that yourself.")
        )
    if found.earlier and found.unknown:
        warn(
            run.emit, Message("On a small model, an earlier finding may come back in other words.")
        )
    return found.links
