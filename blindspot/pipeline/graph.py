"""The review: critics in parallel, then the Judge, then the checks in code."""

import asyncio

from blindspot.core import log
from blindspot.core.events import Notice, RunStarted, warn
from blindspot.core.report import (
    CRITICS,
    CriticName,
    NodeName,
    NodeResult,
    Report,
    SetAside,
    Status,
)
from blindspot.core.words import Words
from blindspot.draft.unread import unread_warnings
from blindspot.models.protocol import TooLong
from blindspot.pipeline import comparison, judge
from blindspot.pipeline.critic import CriticResult
from blindspot.pipeline.critics import critic
from blindspot.pipeline.plan import REPOSITORY_SKIPPED, skips_repository
from blindspot.pipeline.rulings import Judgement, apply_rulings
from blindspot.pipeline.run import Run
from blindspot.pipeline.small import comparison as small_comparison
from blindspot.pipeline.small import critics as small_critics
from blindspot.pipeline.small import judge as small_judge
from blindspot.triage.records import Links
from blindspot.triage.state import DocumentState


async def review(run: Run) -> Report:
    """Runs the review. A node that fails shows in the report's status, and does not raise."""
    plan = run.plan
    _announce_start(run)
    results = await _run_critics(run)
    if all(results[name].too_long for name in ("devil_advocate", "premortem")):
        raise TooLong(results["premortem"].result.error, run.usage.tokens)
    nodes = {name: done.result for name, done in results.items()}
    checked = {finding.id: finding for done in results.values() for finding in done.checked}
    raised = [checked.get(f.id, f) for done in results.values() for f in done.findings]
    refuted = [finding for finding in raised if isinstance(finding, SetAside)]
    raw = [finding for finding in raised if not isinstance(finding, SetAside)]
    status: Status = "partial" if any(node.error for node in nodes.values()) else "complete"

    profile = plan.models["judge"].profile
    if raw:
        rule = small_judge.rule if profile.small else judge.rule
        judgement = await rule(run, raw, cached=status == "complete")
    else:
        judgement = Judgement(NodeResult(state="skipped", model=profile.name))
        if not refuted:
            status = "skipped"
    run.finish("judge", judgement.result)
    if judgement.result.error:
        log.warning("blindspot_judge_failed", node="judge", error=judgement.result.error)
        status = "unjudged"
        findings, set_aside = [finding.but(judged=False) for finding in raw], list[SetAside]()
    else:
        findings, set_aside = apply_rulings(raw, judgement)

    return Report(
        status=status,
        title=plan.draft.title,
        key=plan.key,
        draft_hash=plan.draft.hash,
        language=plan.language,
        summary=judgement.summary,
        findings=findings,
        set_aside=[*set_aside, *refuted],
        nodes={**nodes, "judge": judgement.result},
        perspectives=plan.perspectives,
        seed=plan.seed,
        queries=[query for done in results.values() for query in done.queries],
        repository=next((done.repository for done in results.values() if done.repository), None),
        usage=run.usage,
    )


async def compare(run: Run, previous: DocumentState, report: Report) -> Links:
    """How a new report relates to the document's earlier findings."""
    if run.plan.models["judge"].profile.small:
        return await small_comparison.compare(run, previous, report)
    return await comparison.compare(run, previous, report)


async def _run_critics(run: Run) -> dict[NodeName, CriticResult]:
    names = [name for name in CRITICS if name in run.plan.models]
    run.raised = {name: asyncio.get_running_loop().create_future() for name in names}
    try:
        async with asyncio.TaskGroup() as group:
            tasks = {name: group.create_task(_run_critic(run, name)) for name in names}
    except ExceptionGroup as failures:  # The model cannot be had, or a listener raised.
        raise failures.exceptions[0] from None
    return {name: task.result() for name, task in tasks.items()}


async def _run_critic(run: Run, name: CriticName) -> CriticResult:
    critique = critic(name)
    if run.plan.models[name].profile.small:
        critique = small_critics.BY_NAME.get(name, critique)
    done = await critique(run)
    run.raised[name].set_result(done.findings)
    run.finish(name, done.result)
    if done.result.error:
        log.warning("blindspot_node_failed", node=name, error=done.result.error)
    return done


def _announce_start(run: Run) -> None:
    plan = run.plan
    log.info("constitution_perspectives_selected", perspectives=plan.perspectives, seed=plan.seed)
    run.emit(
        RunStarted(
            models={node: model.profile.name for node, model in plan.models.items()},
            perspectives=plan.perspectives,
            seed=plan.seed,
            expected_seconds=plan.expected_seconds,
        )
    )
    for name, download in plan.downloads.items():
        said = Words(plan.language).download(name, download.size, download.fallback_size)
        run.emit(Notice(message=said))
    for caution in [*plan.cautions, *unread_warnings(plan.draft)]:
        warn(run.emit, caution)
    if skips_repository(plan.settings, plan.models):
        warn(run.emit, REPOSITORY_SKIPPED)
