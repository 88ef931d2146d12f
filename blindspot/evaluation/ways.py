"""The ways of asking that are compared: the pipeline, and two single prompts."""

import re
from dataclasses import dataclass, field

from blindspot.core.events import Emit, Event
from blindspot.core.progress import Progress
from blindspot.core.report import Finding, wording_of
from blindspot.core.settings import NodeSettings
from blindspot.models.protocol import FreeText, Question
from blindspot.pipeline import graph
from blindspot.pipeline.plan import Plan, make_plan
from blindspot.service.running import running

# These are the yardstick, so they are not in prompts/ and cannot be overridden.
BASELINES = {
    "plain": "List up to 10 risks or weaknesses that the author missed, as a numbered list, most "
    "important first, one or two sentences each.",
    "worded": "List up to 10 problems with this choice that the author has not dealt with, one "
    "idea each, in one or two sentences naming a mechanism and its consequence. Look at the choice "
    "itself, not gaps in the write-up: its standing price even when done well, its premises, and "
    "what teams who chose it most often complain of. Rank by how likely this team is to really run "
    "into the problem and regret the decision for it: a near-certain, lasting cost outranks an "
    "unlikely disaster.",
}
_ITEM_STARTS = (r"^[#*\s]{0,6}\d{1,2}[.)．、]", r"^[-*・] ?", r"\n\n")


@dataclass
class Attempt:
    """What one way of asking gave for one draft.

    `raw` is what the critics raised. It and `findings` are empty for a single prompt.
    """

    texts: list[str]
    seconds: float
    tokens: int
    error: str | None = None
    raw: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    references_dropped: int | None = None


async def attempt(way: str, plan: Plan, emit: Emit) -> Attempt:
    """Asks about one draft in one way: a baseline prompt, or else the whole pipeline."""
    if way in BASELINES:
        return await _single_prompt(BASELINES[way], plan, emit)
    progress = Progress()

    def listen(event: Event) -> None:
        progress.apply(event)
        emit(event)

    with running(plan, listen) as (run, _):
        report = await graph.review(run)
    *critics, judge = (node.seconds for node in report.nodes.values())
    return Attempt(
        texts=list(map(wording_of, report.findings)),
        seconds=judge + (sum(critics) if plan.expected_seconds else max(critics)),
        tokens=sum(node.tokens for node in report.nodes.values()),
        error=next((node.error for node in report.nodes.values() if node.error), None),
        raw=[wording_of(f) for node in progress.nodes.values() for f in node.findings],
        findings=report.findings,
        references_dropped=report.repository.references_dropped if report.repository else None,
    )


async def _single_prompt(prompt: str, plan: Plan, emit: Emit) -> Attempt:
    japanese = " Answer in Japanese." if plan.language == "ja" else ""
    content = f"{plan.draft.text.strip()}\n\n{prompt}{japanese}"
    question = Question([{"role": "user", "content": content}], FreeText, 0.7, cap=800)
    with running(plan, emit) as (run, _):
        outcome = await run.ask("judge", question, shown=False)
    texts = split_list(outcome.reply.text) if outcome.reply else []
    return Attempt(texts, outcome.result.seconds, outcome.result.tokens, outcome.result.error)


def split_list(text: str) -> list[str]:
    """The items of a reply: by its numbers, or else its bullets, or else its paragraphs."""
    for start in _ITEM_STARTS:
        opening, *items = re.split(start, text, flags=re.M)
        if items:
            items = [opening, *items] if start == _ITEM_STARTS[-1] else items
            return [" ".join(item.replace("**", "").split()) for item in items if item.strip()]
    return [text.strip()]


def with_model(plan: Plan, model: str) -> Plan:
    """The plan with another model at the Judge's endpoint."""
    nodes = plan.settings.nodes
    judge = nodes.get("judge", NodeSettings()).model_copy(update={"model": model})
    return make_plan(
        plan.draft, plan.settings.model_copy(update={"nodes": {**nodes, "judge": judge}})
    )
