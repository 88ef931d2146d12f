"""Adjacent Domain: the critic that argues from retrieved precedents only."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from pydantic import BaseModel

from blindspot.core import log
from blindspot.core.events import warn
from blindspot.core.messages import Message
from blindspot.core.report import NodeResult
from blindspot.core.settings import precedents_folder
from blindspot.evidence.library import Library
from blindspot.evidence.precedent import Archive, ArchiveError, Precedent
from blindspot.evidence.records import Records
from blindspot.evidence.web import Web, query_for
from blindspot.pipeline.critic import CriticResult, Fields, Point, PointParser, ask_critic
from blindspot.pipeline.fields import Number
from blindspot.pipeline.prompts import fence, numbered
from blindspot.pipeline.run import Run


class Sourced(BaseModel):
    source: Number


class Lesson(Point, Sourced):
    pass


class Lessons(BaseModel):
    findings: list[Lesson]


async def _argue(run: Run, precedents: list[Precedent]) -> CriticResult:
    question = run.question("gate1-ad", Lessons, 0.7, before=fenced_sources(precedents))
    parser = PointParser(
        "adjacent_domain", Lesson, 3, lambda _, point: _citation_fields(precedents, point)
    )
    return await ask_critic(run, question, parser)


async def critique(
    run: Run, argue: Callable[[Run, list[Precedent]], Awaitable[CriticResult]] = _argue
) -> CriticResult:
    """Retrieves precedents, and has `argue` draw findings from them."""
    plan = run.plan
    if precedents := await _retrieve(run):
        done = await argue(run, precedents)
    else:
        model = plan.models["adjacent_domain"].profile.name
        done = CriticResult(
            NodeResult(state="done", model=model, notes=[Message("No precedent was found.")])
        )
    return replace(done, queries=[query_for(plan.draft)] if plan.settings.search else [])


def fenced_sources(precedents: list[Precedent]) -> str:
    return fence("sources", numbered(f"{p.citation.title}. {p.account}" for p in precedents))


def _citation_fields(precedents: list[Precedent], point: Sourced) -> Fields | None:
    found = dict(enumerate(precedents, 1)).get(point.source)
    return {"category": found.category, "citations": [found.citation]} if found else None


async def _retrieve(run: Run) -> list[Precedent]:
    """Searches every archive, and returns the team's own records first. A failure is a warning."""
    plan = run.plan
    archives: list[Archive] = [Library()]
    if folder := precedents_folder(plan.settings):
        archives.insert(0, Records(folder, plan.path))
    if plan.settings.search:
        archives.append(Web(plan.settings, run.cache))

    async def find(archive: Archive) -> list[Precedent]:
        try:
            async with asyncio.timeout(plan.deadline("adjacent_domain")):
                return await archive.find(plan.draft)
        except (ArchiveError, TimeoutError) as error:
            message = str(error) or Message(
                "A source of precedents missed its deadline; run again."
            )
            log.warning("blindspot_source_failed", error=message)
            warn(run.emit, message)
            return []

    return [one for found in await asyncio.gather(*map(find, archives)) for one in found]
