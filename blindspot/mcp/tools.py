"""The tools. Each docstring is the description that an agent reads."""

import asyncio
from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from blindspot.core.check import CheckReport
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, Notice
from blindspot.core.paths import path_in_repository
from blindspot.core.report import by_id
from blindspot.core.words import Words
from blindspot.draft.files import read_file
from blindspot.export.markdown import to_markdown
from blindspot.mcp import results
from blindspot.mcp.folder import Folder
from blindspot.mcp.progress import with_progress
from blindspot.service import advice, checks, decisions, recipients, reviews
from blindspot.service.risks import all_risks
from blindspot.service.stored import as_edited
from blindspot.triage.review import Review

Name = Annotated[
    str,
    Field(description="The draft's path in the folder, or the `draft` that review_draft returned."),
]
Number = Annotated[int, Field(description="The finding's number in the report.")]
_WITHOUT_CODE = (
    "The model answered without the repository that the review read, because this server may not "
    "read that, or the Fact-checker's model is a small one."
)


def _say_where(emit: Emit, found: recipients.Recipients) -> None:
    emit(Notice(message=" ".join(found.lines(Words("en")))))


class Tools:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        # Two reviews of one new draft, at once, would each start a document.
        self._locks = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def review_draft(
        self,
        context: Context[Any, Any],
        draft: Name = "",
        text: Annotated[str, Field(description="The whole draft, if it is not in a file.")] = "",
        fresh: Annotated[bool, Field(description="Ask again, ignoring the cache.")] = False,
    ) -> results.Findings:
        """Review a draft technical decision (ADR, RFC, design note) for what its author missed.

        Give `draft` or `text`. The draft is sent to the user's models, with code if the user has
        allowed that. It can take minutes; an unchanged draft comes from the cache. After editing
        it, call this again: numbers and decisions carry over, and findings that the edit dealt with
        are closed. If the call fails, the draft was not reviewed.
        """

        async def work(emit: Emit) -> Review:
            async with self._locks[draft]:
                job = await asyncio.to_thread(self._folder.job, draft, text, fresh)
                _say_where(emit, await asyncio.to_thread(recipients.of_job, job))
                return await reviews.review(job, emit)

        review = await with_progress(context, work)
        results.require_reviewed(review.report)
        return results.findings(self._folder.scope().name_of(review), review, False, "all")

    def list_findings(
        self, draft: Name, state: Literal["all", results.State] = "all"
    ) -> results.Findings:
        """List the findings of a draft's stored review, with what was decided and by whom.

        No model is called. `open` means undecided.
        """
        return results.findings(draft, *self._open(draft), state)

    async def reply(
        self,
        context: Context[Any, Any],
        draft: Name,
        number: Number,
        text: Annotated[str, Field(description="What the finding gets wrong, or does not know.")],
    ) -> results.Answered:
        """Answer a finding with a fact or an argument. The model concedes, holds or narrows it.

        This decides nothing. The reply is stored as an agent's, and later reviews take it as an
        unverified claim.
        """
        seen, edited = await asyncio.to_thread(self._open, draft)
        key = decisions.numbered(seen, number).id
        settings, scope = self._folder.settings(), self._folder.scope()
        readable = seen if scope.may_send(seen.repo) else seen.but(repo="")
        notice = recipients.of_reply(readable, settings)

        async def work(emit: Emit) -> Review:
            _say_where(emit, notice)
            return await advice.reply(seen, key, text, settings, emit, by="agent", scope=scope)

        review = await with_progress(context, work)
        about = results.about(draft, review, edited)
        if review.repo and not notice.repository:
            about = about.but(warnings=[*about.warnings, _WITHOUT_CODE])
        finding = by_id(review.report)[key]
        return results.Answered(
            **dict(about), finding=results.listed(finding), exchange=finding.exchanges[-1]
        )

    def decide(
        self,
        draft: Name,
        number: Number,
        decision: Literal["accept", "dismiss", "fixed", "reopen", "undo"],
        reason: Annotated[str, Field(description="Why. It is needed to dismiss.")] = "",
        owner: Annotated[str, Field(description="For accept: the role that watches it.")] = "",
        look_again: Annotated[date | None, Field(description="For accept: YYYY-MM-DD.")] = None,
        warning_sign: Annotated[str, Field(description="For accept: how it would show.")] = "",
    ) -> results.Decided:
        """Record a decision on a finding. It is shown to people as an agent's.

        accept: the risk is real, and is taken knowingly. dismiss: the finding is wrong or does not
        apply. fixed: its cause is gone, which admitting the risk does not achieve. reopen: take
        back a closed or accepted one. undo: go back one step of an agent's. Decide only what the
        user asked you to. A finding that a person has decided on cannot be changed.
        """
        seen, edited = self._open(draft)
        key = decisions.numbered(seen, number).id
        given = {"owner": owner, "look_again": look_again, "warning_sign": warning_sign}
        terms: dict[str, Any] = {name: value for name, value in given.items() if value}
        if terms and decision != "accept":
            raise BlindspotError("An owner, a date and a warning sign go with accept only.")
        if decision == "dismiss" and not reason.strip():
            raise BlindspotError("Give a reason for dismissing it; a person will read it.")
        if decision == "undo":
            review = decisions.undo(seen, key, by="agent")
        else:
            review = decisions.decide(seen, key, decision, reason, by="agent", **terms)
        return results.Decided(
            **dict(results.about(draft, review, edited)),
            finding=results.listed(by_id(review.report)[key]),
        )

    def get_report(self, draft: Name) -> results.Markdown:
        """Get a draft's Blind-spot Report as Markdown, for a pull request's description.

        No model is called. Paste it whole and unchanged: its hidden comments carry the decisions.
        """
        review, edited = self._open(draft)
        present = as_edited(review, read_file(Path(review.path))) if edited else review
        markdown = to_markdown(present, review.path and path_in_repository(review.path))
        return results.Markdown(**dict(results.about(draft, review, edited)), markdown=markdown)

    def list_risks(
        self,
        due: Annotated[bool, Field(description="Only those to look at again by today.")] = False,
    ) -> results.Risks:
        """List the risks accepted in this folder's decisions, with their owners, what is due first.

        They come from stored reviews and from the drafts themselves. Those that a Risks section
        states with no owner or date are listed apart. No model is called.
        """
        scope = self._folder.scope()
        risks, unread = all_risks(scope.root, date.today(), whole_history=True, scope=scope)
        wanted = [one for one in risks if one.due or not due]
        return results.Risks(
            risks=[one for one in wanted if not one.is_untended],
            stated=[one for one in wanted if one.is_untended],
            unread=unread,
        )

    async def check_change(
        self,
        context: Context[Any, Any],
        base: Annotated[
            str, Field(description="BASE or BASE..HEAD. By default, the default branch.")
        ] = "",
        log: Annotated[
            str, Field(description="The folder of decisions, if it is not a usual one.")
        ] = "",
        fresh: Annotated[bool, Field(description="Ask again, ignoring the cache.")] = False,
    ) -> CheckReport:
        """Check your work, uncommitted and new files included, against the team's decisions.

        Call it before you commit. The change and the standing decisions are sent to the user's
        model. Each breach quotes a decision and the changed line that goes against it: keep to the
        decision, or ask the user whether to amend it. If `status` is partial, `not_checked` says
        what was missed. If the call fails, the change was not checked.
        """

        async def work(emit: Emit) -> CheckReport:
            job = await asyncio.to_thread(self._folder.check_job, base, log, fresh)
            if job.asks_model:
                _say_where(emit, recipients.of_log(job.plan, job.repository, "check"))
            return await checks.check(job, emit)

        report = await with_progress(context, work)
        if report.status == "skipped":
            causes = report.errors or [f"{one.path}: {one.why}" for one in report.not_checked]
            raise BlindspotError(" ".join(["The change was not checked.", *causes]))
        return report

    def _open(self, draft: str) -> tuple[Review, bool]:
        review, edited = self._folder.review_of(draft)
        results.require_reviewed(review.report)
        return review, edited
