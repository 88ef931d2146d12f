"""Auditing a log: a verdict on each decision, a few at a time, on one open repository."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from blindspot.core.audit import VERDICTS, AuditedDecision, AuditReport, Verdict
from blindspot.core.check import LogStatus, left_out
from blindspot.core.events import Emit, Notice, warn
from blindspot.core.messages import Message
from blindspot.draft.model import Draft
from blindspot.evidence.decision_log import DecisionLog
from blindspot.evidence.repository.lookups import LookupRunner
from blindspot.evidence.repository.tree import Tree
from blindspot.pipeline.inquiry import Inquiry, warn_of_gaps
from blindspot.pipeline.log.later import Entry, LaterDecisions
from blindspot.pipeline.log.verdict import MOST_CALLS, DecisionAudit, row_of
from blindspot.pipeline.run import CallFailed, ModelRun

AT_ONCE = 4
# If so many decisions fail before any is answered, the fault is lasting, whatever it is.
_FIRST_FAILURES = 5

# Hears of each standing decision's row, with how many are done and how many stand.
OnVerdict = Callable[[AuditedDecision, int, int], None]


async def audit(
    run: ModelRun, log: DecisionLog, on_verdict: OnVerdict, at_once: int = AT_ONCE
) -> AuditReport:
    """Gives each decision of the log a verdict. The caller adds the warnings."""
    checkout = run.plan.checkout
    assert checkout
    unread = list(_unread(log, run.emit))
    if not log.standing:
        warn(run.emit, Message("No decision in this log stands, so there was nothing to audit."))
    with await asyncio.to_thread(Tree, checkout, leaves_out=_belonging_to(log)) as tree:
        if not tree.files:
            warn(
                run.emit, Message("No file beside the log may be read, so nothing can be verified.")
            )
        runner = await asyncio.to_thread(LookupRunner, tree)
        whole = _Audit(run, [Entry(one) for one in log.standing], runner, on_verdict)
        await whole.work_through(at_once)
    inquiries = whole.inquiries
    warn_of_gaps(run.emit, [result for inquiry in inquiries for result in inquiry.results])
    rows = [whole.rows.get(one.path) or retired(one.path, one.draft) for one in log.decisions]
    return AuditReport(
        status=_status({row.verdict for row in [*rows, *unread]}),
        repository=checkout.name,
        commit=tree.commit,
        language=run.plan.language,
        model=run.plan.models["fact_checker"].profile.name,
        decisions=sorted([*rows, *unread], key=lambda row: VERDICTS.index(row.verdict)),
        calls=sum(call.state != "cached" for inquiry in inquiries for call in inquiry.calls),
        usage=run.usage,
    )


def _status(verdicts: set[Verdict]) -> LogStatus:
    if "failed" not in verdicts:
        return "complete"
    return "partial" if verdicts - {"failed", "retired"} else "skipped"


def _unread(log: DecisionLog, emit: Emit) -> Iterator[AuditedDecision]:
    """A failed row for each decision that could not be read. One that may not be is a warning."""
    for path, reason in log.unread.items():
        if (one := left_out(path, reason)).is_gap:
            yield AuditedDecision(path=path, title=None, status=None, verdict="failed", why=one.why)
        else:
            warn(emit, Message("{path} was not audited. {why}", path=path, why=one.why))


def retired(path: str, draft: Draft) -> AuditedDecision:
    return row_of(path, draft, verdict="retired", why=Message("It is not in force."))


def _belonging_to(log: DecisionLog) -> Callable[[str], bool]:
    """Picks the log's own files: its decisions, and the index or template that stands beside them.

    They say what was decided, not what was done. Searched, they would also hide every absence.
    """
    paths = {*(one.path for one in log.decisions), *log.unread}
    # Text files are too often meant for programs, as requirements.txt is.
    kinds = {_kind(path) for path in paths if not path.endswith(".txt")}
    return lambda path: path in paths or _kind(path) in kinds


def _kind(path: str) -> tuple[str, str]:
    """A file's folder and suffix."""
    return path.rpartition("/")[0], path.rpartition(".")[2]


@dataclass
class _Audit:
    """The audit under way. Once there is a `fault`, no further decision goes to the model."""

    run: ModelRun
    standing: list[Entry]
    runner: LookupRunner
    on_verdict: OnVerdict
    rows: dict[str, AuditedDecision] = field(default_factory=dict)
    inquiries: list[Inquiry] = field(default_factory=list)
    fault: str = ""
    failures: int = 0
    answered: bool = False

    async def work_through(self, at_once: int) -> None:
        waiting: list[Entry] = []
        for entry in self.standing:
            one = self._of_decision(entry)
            if row := await one.cached():
                self.inquiries.append(one.inquiry)
                self._record(row)
            else:
                waiting.append(entry)
        forecast = Message(
            "Decisions that stand: {standing}. To audit: {waiting}, in at most {calls} calls.",
            standing=len(self.standing),
            waiting=len(waiting),
            calls=len(waiting) * MOST_CALLS,
        )
        self.run.emit(Notice(message=forecast))
        queue = iter(waiting)

        async def work() -> None:
            for entry in queue:
                self._record(await self._ask_about(entry))

        workers = [asyncio.create_task(work()) for _ in range(at_once)]
        try:
            await asyncio.gather(*workers)
        finally:  # None may outlive the open repository.
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    def _of_decision(self, entry: Entry) -> DecisionAudit:
        later = LaterDecisions(entry, self.standing)
        return DecisionAudit(entry.path, entry.draft, later, Inquiry.sharing(self.run, self.runner))

    async def _ask_about(self, entry: Entry) -> AuditedDecision:
        if self.fault:
            why = Message("Not tried, since the audit had stopped. {error}", error=self.fault)
            return row_of(entry.path, entry.draft, verdict="failed", why=why)
        one = self._of_decision(entry)
        self.inquiries.append(one.inquiry)
        try:
            row = await one.ask()
        except CallFailed as failure:
            if not failure.too_long:
                self.failures += 1
            if failure.lasting or (self.failures >= _FIRST_FAILURES and not self.answered):
                self.fault = failure.error
            return row_of(entry.path, entry.draft, verdict="failed", why=failure.error)
        self.answered = True
        return row

    def _record(self, row: AuditedDecision) -> None:
        self.rows[row.path] = row
        self.on_verdict(row, len(self.rows), len(self.standing))
