"""Which findings a playback shows. A review also holds those that earlier runs raised."""

from contextlib import suppress

from blindspot.core.events import Emit
from blindspot.core.report import Report, by_id
from blindspot.examples.library import series_of
from blindspot.examples.replay import replay
from blindspot.service import stored
from blindspot.service.stored import HistoryError
from blindspot.triage.review import Review


def last_run(review: Review) -> Report:
    """Returns the report of one run. An example keeps no runs, so it gives what was new in it."""
    with suppress(HistoryError):
        if review.revision and (run := stored.last_run(review)):
            return run
    earlier = (one for one in series_of(review) if one.recorded_revision < review.recorded_revision)
    known = {finding_id for one in earlier for finding_id in by_id(one.report)}
    return review.report.but(
        findings=[one for one in review.report.findings if one.id not in known],
        set_aside=[one for one in review.report.set_aside if one.id not in known],
    )


async def play(review: Review, emit: Emit) -> Review:
    await replay(last_run(review), emit)
    return review
