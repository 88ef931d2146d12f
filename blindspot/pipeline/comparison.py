"""Asking which earlier finding each new one repeats, and what an edit did to the earlier ones."""

from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.events import Notice, warn
from blindspot.core.messages import Message
from blindspot.core.report import Finding, Report, Wording, wording_of
from blindspot.core.text import shorten
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.model import Draft
from blindspot.draft.risk_entries import name_of, read_entries
from blindspot.models.protocol import Question
from blindspot.pipeline.fields import AnyCase, Number, Text, bounds
from blindspot.pipeline.prompts import fence, numbered
from blindspot.pipeline.run import Run
from blindspot.triage.links import PartialLinks, adopt_better_words, compare_in_code, is_foreign
from blindspot.triage.records import Links, Resolution
from blindspot.triage.state import DocumentState

_TRANSLATE = "translations: each earlier finding that no new one repeats, translated."


class Repeat(BaseModel):
    new: Number
    earlier: Number


class Addressed(BaseModel):
    earlier: Number
    passage: Number
    outcome: Annotated[Literal["fixed", "admitted"], AnyCase] = "fixed"


class Answer(BaseModel):
    repeats: Annotated[list[Repeat], bounds(maxItems=10)]
    addressed: Annotated[list[Addressed], bounds(maxItems=5)] = []


class Translation(BaseModel):
    earlier: Number
    title: Text
    evidence: Text
    suggested_action: Text


class TranslatedAnswer(Answer):
    translations: list[Translation] = []


async def compare(run: Run, previous: DocumentState, report: Report) -> Links:
    """Link a report to the earlier findings: in code first, and then by the Judge's model."""
    found = compare_in_code(previous, report, run.plan.draft)
    is_due = previous.report.language != report.language or bool(previous.coverage.provisional)
    translate = is_due and any(is_foreign(old, report.language) for old in found.earlier)
    has_edit = found.edit.changed or found.edit.removed
    if found.earlier and (found.unknown or has_edit or translate):
        await _ask_for_links(run, found, translate)
    adopt_better_words(found, report)
    return found.links


async def _ask_for_links(run: Run, found: PartialLinks, translate: bool) -> None:
    """Add the model's answer to the links that were found in code."""
    run.emit(Notice(message=Message("Comparing with the earlier findings.")))
    outcome = await run.ask("judge", _question(run, found, translate), shown=False)
    if outcome.reply is None:
        warn(run.emit, _failure_warning(found, outcome.result.error))
        found.links.failed = True
        return
    _add_repeats(found, outcome.reply.repeats)
    _add_resolutions(found, outcome.reply.addressed, run.plan.draft)
    if isinstance(outcome.reply, TranslatedAnswer):
        _add_translations(found, outcome.reply.translations)


def _question(run: Run, found: PartialLinks, translate: bool) -> Question[Answer]:
    def described(old: Finding) -> str:
        gone = " (The words that it was about have been removed.)" if old.former_quote else ""
        action = f" Action: {old.suggested_action}" if translate else ""
        return f"{wording_of(old)}{action}{gone}"

    edited = ", ".join(str(passage.number) for passage in found.edit.changed)
    material = [
        fence("earlier", numbered(map(described, found.earlier))),
        fence("findings", numbered(map(wording_of, found.unknown))),
        f"Edited passages: {edited or 'none'}",
    ]
    after = _TRANSLATE if translate else ""
    shape = TranslatedAnswer if translate else Answer
    return run.question("carry-over", shape, 0.2, "\n\n".join(material), after)


def _failure_warning(found: PartialLinks, error: str | None) -> str:
    if found.unknown:
        return Message(
            "The findings could not be compared with the earlier ones, so one may be listed "
            "twice, or a dismissed one may have returned: {error}",
            error=error,
        )
    return Message(
        "A finding that your edit deals with may still show as open: {error}", error=error
    )


def _add_repeats(found: PartialLinks, repeats: list[Repeat]) -> None:
    olds, news = dict(enumerate(found.earlier, 1)), dict(enumerate(found.unknown, 1))
    for repeat in repeats:
        old, new = olds.get(repeat.earlier), news.get(repeat.new)
        if old and new:
            found.links.repeats.setdefault(new.id, old.id)


def _add_resolutions(found: PartialLinks, claims: list[Addressed], draft: Draft) -> None:
    """Take each claim that the edit dealt with a finding, if it points at a part of the edit."""
    olds, edit, resolved = dict(enumerate(found.earlier, 1)), found.edit, found.links.resolved
    risk_lines = {n for e in read_entries(draft) for n in range(e.passage.line, e.last_line + 1)}
    for claim in claims:
        old, passage = olds.get(claim.earlier), draft.passage(claim.passage)
        by_deletion = edit.removed and not claim.passage and claim.outcome == "fixed"
        if old and passage in edit.changed:
            proof = closest_sentence(passage, f"{wording_of(old)} {old.suggested_action}")
            # A passage that records the risk fixes nothing, whatever the model makes of it.
            records = passage.line in risk_lines or name_of(old.title) in name_of(passage.text)
            outcome = "admitted" if records else claim.outcome
            resolved[old.id] = Resolution(outcome=outcome, proof=proof)
        elif old and by_deletion:
            resolved[old.id] = Resolution(outcome="fixed", proof=None)


def _add_translations(found: PartialLinks, translations: list[Translation]) -> None:
    olds = dict(enumerate(found.earlier, 1))
    for translation in translations:
        if old := olds.get(translation.earlier):
            found.links.reworded[old.id] = Wording(
                title=shorten(translation.title, 160),
                evidence=translation.evidence,
                suggested_action=translation.suggested_action,
            )
