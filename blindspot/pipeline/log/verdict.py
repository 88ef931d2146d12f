"""One decision's verdict: a batch of lookups, perhaps a second, and a ruling that code checks."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.audit import VERDICT_KEY, AuditedDecision, Sources
from blindspot.core.cache import Cache
from blindspot.core.messages import WITH_IDS, Message
from blindspot.core.report import Frozen
from blindspot.core.text import digest, encodable, shorten
from blindspot.draft.anchors import find_quote
from blindspot.draft.model import Draft
from blindspot.evidence.repository.files import Checkout
from blindspot.evidence.repository.overview import map_of
from blindspot.models.protocol import Reply
from blindspot.pipeline.fields import AnyCase, Number, OptionalText, Text
from blindspot.pipeline.inquiry import Cited, Inquiry, Lookups, WantedRead, WantedSearch
from blindspot.pipeline.log.later import LaterDecisions
from blindspot.pipeline.prompts import fence, load_prompt, with_notes, with_passage_numbers

MOST_CALLS = 3
_BATCH_CHARS, _MOST_LATER, _LATER_CHARS = 26_000, 4, 6000
_PROMPTS = ("audit-system", "audit-lookups", "audit-verdict")
_MAY_LOOK_AGAIN = (
    "If more lookups would settle a doubt, ask for up to 12 in searches and reads, as before, and "
    "you will be asked again. Do so before you rule drifted on a guess, or unverifiable for want "
    "of a lookup. Otherwise leave both empty. A search has a Perl-compatible pattern, and a path "
    'or ""; a read has a path, first_line and last_line.'
)
_LINE_NUMBERS = re.compile(r"^ *\d+: |, which has \d+ lines$", re.M)


class _Wanted(Lookups):
    later: list[OptionalText] = []


class _Commitment(BaseModel):
    passage: Number = 0
    quote: OptionalText = ""


class _Ruling(BaseModel):
    commitment: _Commitment = _Commitment()
    references: list[Cited] = []
    empty_searches: list[Number] = []
    conflicts_with: list[OptionalText] = []
    why: Text
    verdict: Annotated[Literal["holds", "drifted", "unverifiable"], AnyCase]


class _RulingOrMore(_Ruling):
    searches: list[WantedSearch] = []
    reads: list[WantedRead] = []


class _CachedVerdict(Frozen):
    """A verdict in the cache. It stays good while its lookups, run again, give the same `basis`."""

    row: AuditedDecision
    ruling: _Ruling
    batches: list[Lookups]
    later_read: list[str]
    basis: str
    sources: Sources


def row_of(path: str, draft: Draft, **fields: object) -> AuditedDecision:
    return AuditedDecision.model_validate(
        {"path": path, "title": draft.title, "status": draft.status, **fields}
    )


async def last_verdict(
    cache: Cache, checkout: Checkout, path: str, draft: Draft
) -> AuditedDecision | None:
    """What the last audit said of this text, whatever the code has done since."""
    if not (kept := await _kept(cache, checkout, path, draft)):
        return None
    commitment = kept.row.commitment and find_quote(draft, kept.row.commitment.quote)
    return kept.row.but(title=draft.title, status=draft.status, commitment=commitment)


def _key(checkout: Checkout, path: str, draft: Draft) -> str:
    return VERDICT_KEY + digest(str(checkout.folder), path, draft.hash)


async def _kept(cache: Cache, checkout: Checkout, path: str, draft: Draft) -> _CachedVerdict | None:
    with suppress(ValueError):  # A missing or damaged entry is a miss.
        return _CachedVerdict.model_validate(await cache.get(_key(checkout, path, draft)))
    return None


@dataclass
class DecisionAudit:
    """One attempt at one decision's verdict, with an inquiry of its own."""

    path: str
    draft: Draft
    later: LaterDecisions
    inquiry: Inquiry
    _batches: list[Lookups] = field(default_factory=list)
    _seen: list[str] = field(default_factory=list)
    _later_read: list[str] = field(default_factory=list)

    async def cached(self) -> AuditedDecision | None:
        """The cached verdict, if all that it rests on is unchanged. It calls no model."""
        run, checkout = self.inquiry.run, self.inquiry.runner.tree.checkout
        kept = await _kept(run.cache, checkout, self.path, self.draft)
        if not kept or run.plan.settings.fresh:
            return None
        self._later_read = kept.later_read
        for batch in kept.batches:
            await self._look_up(batch)
        return await self._conclude(kept.ruling) if self._basis(kept.ruling) == kept.basis else None

    async def ask(self) -> AuditedDecision:
        """Asks the model, at most MOST_CALLS times. Raises CallFailed if a call fails."""
        overview = await asyncio.to_thread(map_of, self.inquiry.runner.tree, self.draft)
        wanted = await self._ask(overview, "audit-lookups", _Wanted)
        self._later_read = self.later.among(wanted.later)[:_MOST_LATER]
        await self._look_up(wanted)
        first = await self._ask(overview, "audit-verdict", _RulingOrMore, _MAY_LOOK_AGAIN)
        if not (first.searches or first.reads):
            return await self._conclude(first)
        await self._look_up(first)
        return await self._conclude(await self._ask(overview, "audit-verdict", _Ruling))

    async def _look_up(self, asked: Lookups | _RulingOrMore) -> None:
        batch = Lookups(searches=asked.searches, reads=asked.reads)
        self._batches.append(batch)
        self._seen += await self.inquiry.batch(batch, _BATCH_CHARS)

    async def _ask(self, overview: str, prompt: str, reply: type[Reply], note: str = "") -> Reply:
        run = self.inquiry.run
        later = [self.later.listing() or "None."]
        for path in self._later_read:
            text = with_passage_numbers(self.later.drafts[path], numbers=False)
            later.append(f"{path} says:\n{shorten(text, _LATER_CHARS)}")
        parts = [
            fence("decision", f"{self.path}\n{with_passage_numbers(self.draft)}"),
            with_notes(run.plan.settings.notes),
            "The standing decisions that came after it:\n" + fence("later", "\n\n".join(later)),
            fence("repository", "\n\n".join([overview, *self._seen])),
            load_prompt(prompt, run.emit),
            note,
        ]
        question = run.question_from(parts, reply, 0.2, "audit-system")
        outcome = await run.ask("fact_checker", question, shown=False)
        self.inquiry.calls.append(outcome.result)
        return outcome.required()

    def _basis(self, ruling: _Ruling) -> str:
        """A hash of what a verdict rests on, beside its decision.

        The map, unrelated later decisions and line numbers are left out: any commit may move them.
        """
        run, later = self.inquiry.run, self.later
        model = run.plan.models["fact_checker"].profile
        asker = [
            model.address,
            model.name,
            model.effort,
            run.plan.language,
            run.plan.settings.notes,
        ]
        prompts = [load_prompt(name, run.emit) for name in _PROMPTS]
        bearing = {*later.related, *later.among([*self._later_read, *ruling.conflicts_with])}
        others = [(path, later.drafts[path].hash) for path in sorted(bearing)]
        seen = [_LINE_NUMBERS.sub("", text) for text in self._seen]
        return digest(json.dumps([asker, prompts, others, seen]))

    def _sources(self, ruling: _Ruling) -> Sources:
        """This decision, the later ones that were read or named, and every file that was shown."""
        tree, later = self.inquiry.runner.tree, self.later
        read = later.among([*self._later_read, *ruling.conflicts_with])
        drafts = [self.draft, *(later.drafts[path] for path in read)]
        paths = [self.path, *read, *tree.shown]
        quotes = [ruling.commitment.quote, *(one.quote for one in ruling.references)]
        return Sources(
            files=[encodable(str(tree.checkout.folder / path)) for path in paths],
            hashes=[draft.hash for draft in drafts],
            quotes=[*quotes, *(draft.title for draft in drafts if draft.title)],
        )

    async def _conclude(self, ruling: _Ruling) -> AuditedDecision:
        row, tree = self._checked(ruling), self.inquiry.runner.tree
        kept = _CachedVerdict(
            row=row,
            ruling=ruling,
            batches=self._batches,
            later_read=self._later_read,
            basis=self._basis(ruling),
            sources=self._sources(ruling),
        )
        entry = kept.model_dump(mode="json", context=WITH_IDS)
        await self.inquiry.run.cache.set(_key(tree.checkout, self.path, self.draft), entry)
        return row

    def _checked(self, ruling: _Ruling) -> AuditedDecision:
        """The ruling, with only the quotes, lines, searches and decisions that bear checking."""
        support = self.inquiry.support(ruling.references)
        searches = self.inquiry.absences(ruling.empty_searches)
        commitment = find_quote(self.draft, ruling.commitment.quote, ruling.commitment.passage)
        verdict, why = ruling.verdict, ruling.why
        if verdict != "unverifiable" and not commitment:
            verdict = "unverifiable"
            why = Message("The model's verdict rested on words that are not in the decision.")
        elif verdict != "unverifiable" and not (support["references"] or searches):
            verdict = "unverifiable"
            why = Message("No line of the repository, and no whole search, bore out the model.")
        return row_of(
            self.path,
            self.draft,
            verdict=verdict,
            why=why,
            commitment=commitment,
            references=support["references"],
            searches=searches,
            conflicts_with=sorted(self.later.among(ruling.conflicts_with)),
            excerpts=support["excerpts"],
            audited_on=date.today(),
            commit=self.inquiry.runner.tree.commit,
        )
