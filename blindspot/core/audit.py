"""What an audit of a decision log returns. The cache holds it as JSON: give new fields defaults."""

import datetime
from collections import Counter
from typing import Literal, get_args

from blindspot.core.check import LogStatus
from blindspot.core.messages import Translatable
from blindspot.core.report import Anchor, Frozen, Reference, Usage

Verdict = Literal["drifted", "failed", "unverifiable", "holds", "retired"]
# In the order in which a report lists them.
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
# The cache key of a verdict starts with this. Its entry has `sources`.
VERDICT_KEY = "verdict:"


class Sources(Frozen):
    """What a cached verdict was made from, so that it can go with a deleted document.

    `files` are real paths, `hashes` are those of decisions, and `quotes` are words that it repeats.
    """

    files: list[str]
    hashes: list[str]
    quotes: list[str]


class AuditedDecision(Frozen):
    """One decision, and whether the code still keeps to it. Paths start at the repository's top.

    `status` is the decision's own. `commitment` holds its words that were tested, `searches` are
    whole searches that found nothing, and `conflicts_with` are the paths of later decisions that
    contradict it. `excerpts` holds the lines around each reference, by its place. `audited_on` and
    `commit` say when the verdict was last found true of the code; a `retired` or `failed` decision
    has neither. For a `failed` one, `why` is the error.
    """

    path: str
    title: str | None
    status: str | None
    verdict: Verdict
    why: Translatable = ""
    commitment: Anchor | None = None
    references: list[Reference] = []
    searches: list[str] = []
    conflicts_with: list[str] = []
    excerpts: dict[str, str] = {}
    audited_on: datetime.date | None = None
    commit: str | None = None


class AuditReport(Frozen):
    """`decisions` has one row for each decision of the log, what has drifted first.

    `calls` counts the questions that went to the model, and so leaves out what the cache answered.
    """

    status: LogStatus
    repository: str
    commit: str | None = None
    language: str
    model: str
    decisions: list[AuditedDecision]
    warnings: list[Translatable] = []
    calls: int = 0
    usage: Usage = Usage()

    @property
    def counts(self) -> dict[Verdict, int]:
        """How many decisions have each verdict that occurs, in the order of `VERDICTS`."""
        found = Counter(decision.verdict for decision in self.decisions)
        return {verdict: found[verdict] for verdict in VERDICTS if found[verdict]}
