"""A document's state from a report alone, for tests and benchmarks that run no review."""

from blindspot.triage.outline import Outline
from blindspot.triage.records import Coverage
from blindspot.triage.state import DocumentState


def state_after(report, draft):
    outline = Outline.of(draft)
    return DocumentState(report=report, outline=outline, coverage=Coverage(baseline=outline.hashes))
