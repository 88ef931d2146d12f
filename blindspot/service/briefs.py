"""The brief of a stored review: what code can supply, and the comparison that a model adds."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from blindspot.core.brief import Alternative, Brief, Comparison, KeptComparison
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, ignore
from blindspot.core.messages import Message
from blindspot.core.report import MAX_FINDINGS, SEVERITIES, Finding, is_accepted, is_open
from blindspot.core.settings import Settings
from blindspot.core.text import digest, one_line, sentences, shorten
from blindspot.core.words import STATUS_NOTES
from blindspot.draft.edits import change_in
from blindspot.draft.headings import as_shown
from blindspot.draft.model import Draft, Passage
from blindspot.pipeline.advice.brief import compare, listed
from blindspot.pipeline.advice.wording import Suggestion
from blindspot.pipeline.plan import check_settings, make_plan
from blindspot.service.advice import settings_for_advice
from blindspot.service.running import erased_if_deleted, running
from blindspot.service.stored import as_edited
from blindspot.store.cache import DiskCache
from blindspot.triage.remarks import remarks_on
from blindspot.triage.review import Review

_TOO_SMALL = Message(
    "A small model cannot compare options, so this brief holds only the draft's words and the "
    "findings. To have them compared, give the Judge a larger model."
)
_BEHIND = Message("Text was added to the draft after the options were compared.")
_MOST_TO_OWN = 6
_EXCERPT_CHARS = 360
_STOPS = tuple(".!?:;,。！？：、")


def can_compare(seen: Review, settings: Settings) -> bool:
    """Whether the Judge's model is large enough to be asked. Raises if a setting cannot work."""
    return not check_settings(settings_for_advice(seen, settings))["judge"].profile.small


async def ask(seen: Review, text: str, settings: Settings, emit: Emit) -> KeptComparison:
    """Has the options compared, for the draft as `text` has it. It costs one call, or none."""
    if not can_compare(seen, settings):
        raise BlindspotError(_TOO_SMALL)
    review, draft = as_edited(seen, text), seen.read(text)
    plan = make_plan(draft, settings_for_advice(seen, settings), seen.path)
    with erased_if_deleted(seen), running(plan, emit, remarks_on(review.report)) as (run, _):
        kept = KeptComparison(
            comparison=await compare(run, _open_findings(review)[:MAX_FINDINGS]),
            findings_hash=_findings_hash(review),
            draft_hash=draft.hash,
            passage_hashes=_passage_hashes(draft),
        )
        for key in _cache_keys(review, draft):
            await run.cache.set(key, kept.model_dump())
    return kept


def brief_of(
    seen: Review, text: str, at_hand: Iterable[KeptComparison] = (), *, is_small: bool = False
) -> Brief:
    """The brief for the draft as `text` has it. No model is called.

    It takes a comparison of these findings from `at_hand` or the cache. One that was made before
    text was added to the draft still serves, and says so; one that knows removed words does not.
    With none, it says why if the Judge's model `is_small`.
    """
    review, draft = as_edited(seen, text), seen.read(text)
    findings_hash, passages = _findings_hash(review), set(_passage_hashes(draft))
    fitting = [
        kept
        for kept in [*at_hand, *asyncio.run(_cached(_cache_keys(review, draft)))]
        if kept.findings_hash == findings_hash and passages.issuperset(kept.passage_hashes)
    ]
    if not (kept := max(fitting, key=lambda one: one.draft_hash == draft.hash, default=None)):
        brief = _assembled(review, draft, None)
        return brief.but(notes=[*brief.notes, _TOO_SMALL]) if is_small else brief
    brief = _assembled(review, draft, kept.comparison)
    if kept.draft_hash == draft.hash:
        return brief
    return brief.but(is_behind=True, notes=[*brief.notes, _BEHIND])


def why_not(seen: Review, text: str, option: Alternative) -> Suggestion:
    """The edit that adds why this option is not chosen, as a paragraph that ends the decision."""
    draft = seen.read(text)
    homes = [s for role in ("decision", "options") for s in draft.sections if s.role == role]
    passages = next((section.passages for section in homes if section.passages), draft.passages)
    if not (change := passages and change_in(draft, passages[-1].number, "", option.why_not)):
        raise BlindspotError(Message("That wording is no longer on offer; ask for it again."))
    return Suggestion([replace(change, new=f"\n\n{option.why_not}")], "")


def _assembled(review: Review, draft: Draft, comparison: Comparison | None) -> Brief:
    report, waiting = review.report, _open_findings(review)
    if comparison:
        to_own = [finding for finding in waiting if finding.number in comparison.owners]
    else:
        to_own = [f for f in waiting if f.judged and f.actionability == "add_to_risks"]
    to_own = _worst_first([*to_own, *filter(is_accepted, report.findings)])
    notes: list[str] = [STATUS_NOTES[report.status]] if report.status in STATUS_NOTES else []
    if draft.hash != review.read().hash:
        notes.append(report.warnings[-1])  # `as_edited` has added it.
    return Brief(
        title=draft.title or "",
        language=report.language,
        decision=_opening(draft.passages_in("decision") or draft.passages_in("title", "other")),
        context=_opening(draft.passages_in("context")),
        options=draft.options,
        threats=waiting[:MAX_FINDINGS],
        more_threats=len(waiting[MAX_FINDINGS:]),
        to_own=to_own[:_MOST_TO_OWN],
        more_to_own=len(to_own[_MOST_TO_OWN:]),
        notes=notes,
        comparison=comparison,
    )


def _open_findings(review: Review) -> list[Finding]:
    return _worst_first(filter(is_open, review.report.findings))


def _worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By severity, whoever raised them, and then in the report's order."""
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def _opening(passages: list[Passage]) -> str:
    """The first sentences of their prose, on one line."""
    prose = [as_shown(p.text) for p in passages[:20] if p.kind != "code" and p.text[:1] != "|"]
    text = " ".join(one if one.endswith(_STOPS) else f"{one};" for one in prose).rstrip(";")
    ends = [start + len(sentence) for start, sentence in sentences(text)]
    end = max((end for end in ends if end <= _EXCERPT_CHARS), default=len(text))
    return shorten(text[:end], _EXCERPT_CHARS)


def _findings_hash(review: Review) -> str:
    """Changes with the open findings, and with what the team has said of any finding."""
    remarks = (remark.model_dump_json() for remark in remarks_on(review.report))
    return digest(review.report.language, listed(_open_findings(review)), *remarks)


def _passage_hashes(draft: Draft) -> list[str]:
    texts = [*(s.heading for s in draft.sections), *(one_line(p.text) for p in draft.passages)]
    return [digest(text)[:12] for text in texts]


def _cache_keys(review: Review, draft: Draft) -> list[str]:
    """Where the comparison of this very text is kept, and where the latest of any text is."""
    latest = digest("brief", review.report.key, _findings_hash(review))
    return [digest(latest, draft.hash), latest]


async def _cached(keys: list[str]) -> list[KeptComparison]:
    found = []
    with DiskCache(ignore) as cache:
        for key in keys:
            with suppress(ValueError):  # A miss, or a damaged entry.
                found.append(KeptComparison.model_validate(await cache.get(key)))
    return found
