"""Auditing a decision log, and recalling what the last audit said."""

from blindspot.core.audit import AuditedDecision, AuditReport
from blindspot.core.events import Emit, ignore
from blindspot.core.settings import Settings
from blindspot.pipeline.log import audit as pipeline
from blindspot.pipeline.log.audit import AT_ONCE, OnVerdict
from blindspot.pipeline.log.verdict import MOST_CALLS, last_verdict
from blindspot.service.decision_logs import LogPlan, OpenLog, plan_log, running_log
from blindspot.store.cache import DiskCache


def plan_audit(opened: OpenLog, settings: Settings) -> LogPlan:
    """Settles the model, for `audit` and for `recipients.of_log`. Raises if there is none."""
    return plan_log(settings, opened.log.language, opened.checkout)


def most_calls(opened: OpenLog) -> int:
    """How many calls an audit makes at most, if no verdict is cached."""
    return MOST_CALLS * len(opened.log.standing)


async def audit(
    opened: OpenLog,
    plan: LogPlan,
    emit: Emit = ignore,
    on_verdict: OnVerdict = lambda row, done, total: None,
    at_once: int = AT_ONCE,
) -> AuditReport:
    """Audits the log. Each verdict is cached as it comes, so an audit that is cut short resumes.

    Before the first call, a Notice says how many there will be at most.
    """
    with running_log(plan, emit) as (run, warnings):
        report = await pipeline.audit(run, opened.log, on_verdict, at_once)
    return report.but(warnings=warnings)


async def last_verdicts(opened: OpenLog) -> dict[str, AuditedDecision]:
    """The last verdict on each decision's present text, by its path, with its date and commit.

    It calls no model and reads no code, so the code may have moved since. A decision that does not
    stand is `retired`, and one that has not been audited in this wording is left out.
    """
    rows = {}
    with DiskCache(ignore) as cache:
        for one in opened.log.decisions:
            if not one.stands:
                rows[one.path] = pipeline.retired(one.path, one.draft)
            elif row := await last_verdict(cache, opened.checkout, one.path, one.draft):
                rows[one.path] = row
    return rows
