"""Running every way of asking on every case. Each reply is cached, so a rerun resumes."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.report import MAX_FINDINGS, Reference
from blindspot.core.settings import Settings
from blindspot.draft.files import read_file
from blindspot.evaluation.cases import BlindSpot, Case
from blindspot.evaluation.matching import Ranks, match_by_meaning, match_by_stems
from blindspot.evaluation.ways import Attempt, attempt, with_model
from blindspot.pipeline.plan import Plan, make_plan


@dataclass(frozen=True)
class Result:
    """How one way of asking did on one case."""

    case: str
    way: str
    attempt: Attempt
    found: Ranks
    found_before_judge: Ranks
    found_in_other_draft: Ranks
    raised_again: Ranks
    non_issues_raised: Ranks
    references_held: list[bool]


async def evaluate(
    cases: list[Case],
    ways: list[str],
    settings: Settings,
    grader: str | None,
    clones: Path,
    emit: Emit,
) -> AsyncIterator[Result]:
    """Yields a result for each case and way of asking. With no `grader`, stems are matched."""
    if not grader and (
        unmatchable := [c.name for c in cases if not all(s.signals for s in c.spots)]
    ):
        raise BlindspotError(
            f"The case {unmatchable[0]} has no signals; add them, or use --grader MODEL."
        )
    with_repository, settings = bool(settings.repo), settings.model_copy(update={"repo": False})
    for at, case in enumerate(cases):
        # Halfway round the list, because neighbours by name often come from one project.
        other = cases[(at + len(cases) // 2) % len(cases)]
        with case.opened(clones, with_repository) as (draft, checkout):
            path = str(checkout.folder / case.path) if checkout else ""
            plan = make_plan(draft, settings, path, checkout)
            grading = with_model(make_plan(draft, settings), grader) if grader else None
            for way in ways:
                yield await _result(case, other, way, plan, grading, emit)


async def _result(
    case: Case, other: Case, way: str, plan: Plan, grading: Plan | None, emit: Emit
) -> Result:
    async def match(texts: list[str], spots: list[BlindSpot]) -> Ranks:
        if grading:
            return await match_by_meaning(texts, spots, grading, emit)
        return match_by_stems(texts, [spot for spot in spots if spot.signals])

    tried = await attempt(way, plan, emit)
    texts, again = tried.texts[:MAX_FINDINGS], []
    if case.full:
        whole = await attempt(
            way, make_plan(case.full, plan.settings, plan.path, plan.checkout), emit
        )
        again = await match(whole.texts[:MAX_FINDINGS], case.spots)
        tried.error = tried.error or whole.error
    references = [reference for finding in tried.findings for reference in finding.references]
    return Result(
        case.name,
        way,
        tried,
        found=await match(texts, case.spots),
        found_before_judge=await match(tried.raw, case.spots) if tried.raw else [],
        found_in_other_draft=await match(texts, [] if other is case else other.spots),
        raised_again=again,
        non_issues_raised=await match(texts, case.non_issues),
        references_held=[_holds(one, plan.checkout.folder) for one in references if plan.checkout],
    )


def _holds(reference: Reference, folder: Path) -> bool:
    """Whether the quote is on its line. The file is read anew, apart from the check under test."""
    lines = read_file(folder / reference.path).split("\n")
    return reference.quote in "".join(lines[reference.line - 1 : reference.line])
