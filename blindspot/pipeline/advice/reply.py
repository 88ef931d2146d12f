"""The model's answer when someone argues with a finding."""

import asyncio
from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.events import warn
from blindspot.core.report import Actor, Exchange, Finding, Reference, Wording
from blindspot.core.text import shorten
from blindspot.evidence.repository.overview import map_of
from blindspot.pipeline.advice import about
from blindspot.pipeline.fields import AnyCase, OptionalText, Text
from blindspot.pipeline.inquiry import Cited, Inquiry, Lookups, open_inquiry
from blindspot.pipeline.plan import REPOSITORY_SKIPPED, skips_repository
from blindspot.pipeline.prompts import fence, load_prompt
from blindspot.pipeline.run import Run

_LOOKUP_CHARS = 24_000


class Response(BaseModel):
    answer: Text
    stance: Annotated[Literal["concedes", "holds", "narrows"], AnyCase]
    title: OptionalText = ""
    evidence: OptionalText = ""
    suggested_action: OptionalText = ""


class CheckedResponse(Response):
    references: list[Cited] = []


async def answer(run: Run, finding: Finding, reply: str, by: Actor) -> Exchange:
    """Asks the model to concede, hold or narrow. With a repository, it looks things up first."""
    plan, references = run.plan, list[Reference]()
    lead = "The team replies:" if by == "person" else "An agent claims, unverified:"
    material = f"{about(finding)}\n\n{lead}\n{fence('reply', reply)}"
    if skips_repository(plan.settings, plan.models):
        warn(run.emit, REPOSITORY_SKIPPED)
    response: Response
    if plan.checkout:
        async with open_inquiry(run, run.plan.path, run.plan.draft.text) as inquiry:
            response = await _respond_from_code(run, inquiry, material)
            references = inquiry.support(response.references)["references"]
    else:
        response = await run.answer(run.question("reply", Response, 0.2, material))
    narrowed = Wording(
        title=shorten(response.title, 160) or finding.title,
        evidence=response.evidence or finding.evidence,
        suggested_action=response.suggested_action or finding.suggested_action,
    )
    is_narrowed = response.stance == "narrows" and (response.title or response.evidence)
    return Exchange(
        reply=reply,
        by=by,
        stance=response.stance,
        answer=response.answer,
        narrowed=narrowed if is_narrowed else None,
        references=references,
    )


async def _respond_from_code(run: Run, inquiry: Inquiry, material: str) -> CheckedResponse:
    """Runs one batch of lookups, then asks the Fact-checker's model: no other may get code."""
    seen = [await asyncio.to_thread(map_of, inquiry.runner.tree, run.plan.draft)]

    def before() -> str:
        return fence("repository", "\n\n".join(seen)) + f"\n\n{material}"

    task = "This is your only batch. Look up only what would prove or disprove the reply."
    asked = run.question("gate1-fc-lookups", Lookups, 0.2, before(), task)
    seen += await inquiry.batch(await run.answer(asked, "fact_checker"), _LOOKUP_CHARS)
    citing = load_prompt("reply-checked", run.emit)
    return await run.answer(
        run.question("reply", CheckedResponse, 0.2, before(), citing), "fact_checker"
    )
