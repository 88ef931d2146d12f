"""The model's answer when someone argues with a finding."""

import asyncio
from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.events import warn
from blindspot.core.report import Actor, Exchange, Finding, Reference, Wording
from blindspot.core.text import shorten
from blindspot.evidence.repository.overview import map_of
from blindspot.pipeline.advice import about
from blindspot.pipeline.critics.fact_checker import Cited, Inquiry, Lookups, open_inquiry
from blindspot.pipeline.fields import AnyCase, Optional, Text
from blindspot.pipeline.plan import REPOSITORY_SKIPPED, skips_repository
from blindspot.pipeline.prompts import fence, load_prompt
from blindspot.pipeline.run import Run

_ROOM = 24_000


class Stand(BaseModel):
    answer: Text
    stance: Annotated[Literal["concedes", "holds", "narrows"], AnyCase]
    title: Optional = ""
    evidence: Optional = ""
    suggested_action: Optional = ""


class CheckedStand(Stand):
    references: list[Cited] = []


async def answer(run: Run, finding: Finding, reply: str, by: Actor) -> Exchange:
    """With a repository, one batch of lookups comes first."""
    plan, references = run.plan, list[Reference]()
    lead = "The team replies:" if by == "person" else "An agent claims, unverified:"
    material = f"{about(finding)}\n\n{lead}\n{fence('reply', reply)}"
    if skips_repository(plan.settings, plan.models):
        warn(run.emit, REPOSITORY_SKIPPED)
    stand: Stand
    if plan.checkout:
        async with open_inquiry(run) as inquiry:
            stand = await _checked(inquiry, material)
            references = inquiry.support(stand.references)["references"]
    else:
        stand = await run.answer(run.question("reply", Stand, 0.2, material))
    narrowed = Wording(
        title=shorten(stand.title, 160) or finding.title,
        evidence=stand.evidence or finding.evidence,
        suggested_action=stand.suggested_action or finding.suggested_action,
    )
    is_narrowed = stand.stance == "narrows" and (stand.title or stand.evidence)
    return Exchange(
        reply=reply,
        by=by,
        stance=stand.stance,
        answer=stand.answer,
        narrowed=narrowed if is_narrowed else None,
        references=references,
    )


async def _checked(inquiry: Inquiry, material: str) -> CheckedStand:
    """Code goes only to the Fact-checker's model, so that one answers."""
    run = inquiry.run
    seen = [await asyncio.to_thread(map_of, inquiry.runner.tree, run.plan.draft)]

    def before() -> str:
        return fence("repository", "\n\n".join(seen)) + f"\n\n{material}"

    task = "This is your only batch. Look up only what would prove or disprove the reply."
    asked = run.question("gate1-fc-lookups", Lookups, 0.2, before(), task)
    seen += await inquiry.batch(await run.answer(asked, "fact_checker"), _ROOM)
    citing = load_prompt("reply-checked", run.emit)
    return await run.answer(
        run.question("reply", CheckedStand, 0.2, before(), citing), "fact_checker"
    )
