"""Checking a pull request against the decision log. Its report keeps the check's state."""

from pathlib import Path

from blindspot.core.check import CheckReport, NotChecked
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.messages import Message, joined
from blindspot.core.report import NodeResult, Report, RepositoryRead
from blindspot.core.settings import Settings
from blindspot.core.text import digest
from blindspot.evidence.repository.change import shown_path
from blindspot.export.carried import CHECK
from blindspot.github.client import Changes, PullRequest
from blindspot.service import checks, recipients
from blindspot.service.checks import CheckJob
from blindspot.service.pull_breaches import findings_after, remembered_lines
from blindspot.service.pull_change import PullChange
from blindspot.service.recipients import Recipients
from blindspot.triage.records import Coverage
from blindspot.triage.state import DocumentState

_MOST_NAMED = 100
_NOT_CHECKED = Message("The change was not checked.")
_INCOMPLETE = Message("The check is incomplete.")
_EARLIER = Message("What follows is from an earlier check.")
_HELD_BACK = Message("An ignore rule that the base branch lacks keeps it from being read.")
NO_CHECK_YET = DocumentState(
    report=Report(
        status="complete",
        title=None,
        key=CHECK,
        draft_hash="",
        language="en",
        findings=[],
        set_aside=[],
        nodes={"fact_checker": NodeResult(state="done", model="")},
        perspectives=[],
        seed=0,
    )
)


class PullCheck:
    """Call `prepare`, show its notice, and `run`. Neither raises: a failure goes into `entry`.

    `entry` is the check as the pull request's report will carry it. `report` is None if the
    earlier check still holds, or if there is a `refusal`, which says why none could be made.
    """

    def __init__(
        self, pull: PullRequest, changes: Changes, earlier: DocumentState | None, clone: Path
    ) -> None:
        self._pull, self._changes, self._clone = pull, changes, clone
        self.entry = earlier or NO_CHECK_YET
        self.report: CheckReport | None = None
        self.refusal = ""
        self._job: CheckJob | None = None
        self._held_back: list[str] = []

    def prepare(self, settings: Settings, log_folder: str | None) -> list[Recipients]:
        """Reads the change and the log, and returns who will get them."""
        if self.entry is NO_CHECK_YET and settings.language == "ja":
            self.entry = self.entry.but(report=self.entry.report.but(language="ja"))
        try:
            if self._changes.unlisted:
                raise BlindspotError(
                    Message(
                        "GitHub did not list {count} of the changed files; "
                        "run again, or split the pull request.",
                        count=self._changes.unlisted,
                    )
                )
            source = PullChange(self._pull, self._changes, self._clone)
            job, self._held_back = source.job(settings, log_folder), source.held_back()
        except BlindspotError as error:
            self._refuse(error)
            return []
        if self._fingerprint(job) == self.entry.report.draft_hash and not settings.fresh:
            return []
        self._job = job
        return [recipients.of_log(job.plan, job.repository, "check")] if job.asks_model else []

    async def run(self, emit: Emit) -> None:
        if job := self._job:
            try:
                self.report = self._with_held_back(await checks.check(job, emit))
            except BlindspotError as error:
                self._refuse(error)
            else:
                self.entry = self._entry_for(self.report, job)

    def _refuse(self, error: BlindspotError) -> None:
        self.refusal, report = str(error), self.entry.report
        warning = joined(_NOT_CHECKED, self.refusal, _EARLIER if report.findings else "")
        nodes = {name: node.but(notes=[]) for name, node in report.nodes.items()}
        report = report.but(status="partial", draft_hash="", warnings=[warning], nodes=nodes)
        self.entry = self.entry.but(report=report)

    def _with_held_back(self, report: CheckReport) -> CheckReport:
        """A pull request may keep a file from the model, but cannot pass as clean by doing so."""
        if not (held_back := set(map(shown_path, self._held_back))):
            return report
        return report.but(
            status="skipped" if report.status == "skipped" else "partial",
            not_checked=[
                one.but(reason="absent", why=_HELD_BACK) if one.path in held_back else one
                for one in report.not_checked
            ],
        )

    def _entry_for(self, report: CheckReport, job: CheckJob) -> DocumentState:
        earlier = self.entry
        findings = findings_after(earlier, report, job)
        warnings = []
        if report.status == "skipped":
            warnings = [joined(_NOT_CHECKED, *report.errors[:3], _EARLIER if findings else "")]
        elif report.status == "partial":
            warnings = [joined(_INCOMPLETE, *report.errors[:3], _gaps(report.not_checked))]
        node = NodeResult(state="done", model=report.model, notes=_named(report.not_checked))
        carried = earlier.report.but(
            status="partial" if warnings else "complete",
            draft_hash="" if report.errors else self._fingerprint(job),
            language="ja" if report.language == "ja" else "en",
            findings=findings,
            nodes={"fact_checker": node},
            repository=RepositoryRead(name="", commit=job.span.base),
            warnings=warnings,
        )
        # The lines of a check that failed were seen by nobody, so no dismissal covers them.
        seen = earlier.coverage.baseline if report.errors else remembered_lines(findings, job)
        return DocumentState(
            report=carried,
            coverage=Coverage(baseline=seen),
            last_number=max([earlier.last_number, *(one.number for one in findings)]),
        )

    def _fingerprint(self, job: CheckJob) -> str:
        """A hash of the decisions and the diff. A rebase that only moves lines leaves it alone."""
        parts = [job.plan.language, *self._held_back, *map(repr, job.log.unread.items())]
        parts += [f"{one.path} {one.draft.hash}" for one in job.log.standing]
        parts += [f"{one.path} {one.reason}" for one in job.change.not_checked]
        for one in job.change.files:
            parts += [repr(one.file), *(at.sign + at.text for hunk in one.hunks for at in hunk)]
        return digest(*parts)[:16]


def _gaps(not_checked: list[NotChecked]) -> str:
    count = len({one.path for one in not_checked if one.is_gap})
    return Message("Files that could not be checked: {count}.", count=count) if count else ""


def _named(not_checked: list[NotChecked]) -> list[str]:
    """A line for each file that was left out. Those that make the check incomplete come first."""
    in_order = sorted(not_checked, key=lambda one: not one.is_gap)
    lines: list[str] = [Message("{path}: {why}", path=one.path, why=one.why) for one in in_order]
    if (more := len(lines) - _MOST_NAMED) > 0:
        lines[_MOST_NAMED:] = [Message("The command's output names {count} more.", count=more)]
    return lines
