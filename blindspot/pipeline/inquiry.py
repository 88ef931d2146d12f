"""Looking things up in the repository for a model, and checking what it then cites."""

import asyncio
import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, model_validator

from blindspot.core.events import Emit, LookupMade, warn
from blindspot.core.messages import Message
from blindspot.core.report import (
    Gap,
    NodeResult,
    Reference,
)
from blindspot.evidence.repository.gaps import by_reason, first_few
from blindspot.evidence.repository.lookups import MOST_LOOKUPS, LookupRunner, Read, Result, Search
from blindspot.evidence.repository.tree import Tree
from blindspot.pipeline.critic import Fields
from blindspot.pipeline.fields import Number, OptionalText
from blindspot.pipeline.run import ModelRun

_MOST_REFERENCES = 8
_Verbatim = Annotated[str, BeforeValidator(lambda value: value or "")]


class WantedSearch(BaseModel):
    pattern: _Verbatim
    path: _Verbatim = ""

    @model_validator(mode="before")
    @classmethod
    def _bare_pattern(cls, value: Any) -> Any:
        return {"pattern": value} if isinstance(value, str) else value


class WantedRead(BaseModel):
    path: _Verbatim
    first_line: Number = 0
    last_line: Number = 0


class Lookups(BaseModel):
    searches: list[WantedSearch]
    reads: list[WantedRead]


class Cited(BaseModel):
    path: OptionalText
    line: Number
    quote: OptionalText


@dataclass
class Inquiry:
    """One model's lookups in an open repository: their results, and what its calls have cost."""

    run: ModelRun
    runner: LookupRunner
    results: list[Result] = field(default_factory=list)
    calls: list[NodeResult] = field(default_factory=list)
    dropped: set[tuple[str, int, str]] = field(default_factory=set)

    @classmethod
    def sharing(cls, run: ModelRun, runner: LookupRunner) -> Self:
        """An inquiry beside others on one open repository. It can cite only what it was shown."""
        own = copy.copy(runner)
        own.tree = runner.tree.with_nothing_shown()
        return cls(run, own)

    async def batch(self, asked: Lookups, room: int) -> list[str]:
        """Runs a model's batch of lookups, and returns the numbered results to show it."""
        reads = [Read(one.path, one.first_line, one.last_line) for one in asked.reads]
        searches = [Search(one.pattern, one.path) for one in asked.searches]
        searches = searches[: max(MOST_LOOKUPS - len(reads), MOST_LOOKUPS // 2)]
        first = len(self.results) + 1
        reads = reads[: MOST_LOOKUPS - len(searches)]
        results = await asyncio.to_thread(self.runner.answer, searches, reads, room)
        for result in results:
            self.run.emit(LookupMade(node="fact_checker", lookup=result.lookup))
        self.results += results
        shown = [f"({number}) {result.text}" for number, result in enumerate(results, first)]
        if surplus := len(asked.searches) + len(asked.reads) - len(results):
            shown.append(f"{surplus} more were not run: a batch holds {MOST_LOOKUPS} lookups.")
        return shown

    def absences(self, numbers: list[int]) -> list[str]:
        """Those of the numbered lookups that were whole searches, and found nothing."""
        made = [self.results[n - 1].lookup for n in numbers if 1 <= n <= len(self.results)]
        return list(dict.fromkeys(lookup.asked for lookup in made if lookup.proves_absence))

    def support(self, cited: list[Cited]) -> Fields:
        """The references that hold, as a finding's fields."""
        tree, held = self.runner.tree, list[Reference]()
        for one in cited[:_MOST_REFERENCES]:
            if reference := tree.reference(one.path, one.line, one.quote):
                held.append(reference)
            else:
                self.dropped.add((one.path, one.line, one.quote))
        references = list({reference.place: reference for reference in held}.values())
        return {
            "references": references,
            "check": "confirmed" if references else "unchecked",
            "excerpts": {reference.place: tree.excerpt(reference) for reference in references},
            "commit": tree.commit if references else None,
        }


@asynccontextmanager
async def open_inquiry(run: ModelRun, own: str = "", text: str = "") -> AsyncIterator[Inquiry]:
    """Opens the plan's repository, and at the end warns of whatever the lookups did not cover.

    The draft under review is no evidence about itself: `own` is its file, or else `text` its text.
    """
    plan = run.plan
    assert plan.checkout
    with await asyncio.to_thread(Tree, plan.checkout, own, text) as tree:
        inquiry = Inquiry(run, await asyncio.to_thread(LookupRunner, tree))
        try:
            yield inquiry
        finally:
            warn_of_gaps(run.emit, inquiry.results)


def warn_of_gaps(emit: Emit, results: list[Result]) -> None:
    missed = by_reason({path: gap for result in results for path, gap in result.gaps.items()})
    for stop in ("timed_out", "cut"):
        if asked := [one.lookup.asked for one in results if stop in one.lookup.not_searched]:
            missed[stop] = list(dict.fromkeys(asked))
    for gap, names in missed.items():
        warn(emit, _gap_warning(gap, first_few(names)))


def _gap_warning(gap: Gap, names: str) -> str:
    match gap:
        case "absent":
            return Message(
                "Tracked files that this checkout lacks were not searched: {names}.", names=names
            )
        case "submodule":
            return Message(
                "Submodules and nested repositories were not searched: {names}.", names=names
            )
        case "lfs":
            return Message(
                "Files that Git LFS has not fetched were not searched: {names}.", names=names
            )
        case "too_large":
            return Message("Files over 2 MB were not searched: {names}.", names=names)
        case "unreadable":
            return Message(
                "Files that cannot be read as text were not searched: {names}.", names=names
            )
        case "timed_out":
            return Message(
                "These searches ran out of time, so they prove nothing: {names}.", names=names
            )
        case "cut":
            return Message(
                "These searches were too broad, so not every file was searched: {names}.",
                names=names,
            )
