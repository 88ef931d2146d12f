"""Asking which earlier finding each new one repeats, and what an edit did to the earlier ones."""

from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.events import Notice, warn
from blindspot.core.messages import Message
from blindspot.core.report import Finding, Report, Wording, wording_of
from blindspot.core.text import shorten
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.risk_entries import name_of, read_entries
from blindspot.pipeline.fields import AnyCase, Number, Text, bounds
from blindspot.pipeline.prompts import fence, numbered
from blindspot.pipeline.run import Run
from blindspot.triage.links import Comparison, adopt_better_words, compare_in_code, is_foreign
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


async def _ask_for_links(run: Run, found: Comparison, translate: bool) -> None:
    """Add the model's answer to the links that were found in code."""
    links, edit, draft = found.links, found.edit, run.plan.draft
    run.emit(Notice(message=Message("Comparing with the earlier findings.")))

    def described(old: Finding) -> str:
        gone = " (The words that it was about have been removed.)" if old.former_quote else ""
        action = f" Action: {old.suggested_action}" if translate else ""
        return f"{wording_of(old)}{action}{gone}"

    material = [
        fence("earlier", numbered(map(described, found.earlier))),
        fence("findings", numbered(map(wording_of, found.unknown))),
        f"Edited passages: {', '.join(str(passage.number) for passage in edit.changed) or 'none'}",
    ]
    after = _TRANSLATE if translate else ""
    shape = TranslatedAnswer if translate else Answer
    question = run.question("carry-over", shape, 0.2, "\n\n".join(material), after)
    outcome = await run.ask("judge", question, shown=False)
    if (reply := outcome.reply) is None:
        error = outcome.result.error
        if found.unknown:
            loss = Message(
                "The findings could not be compared with the earlier ones, so one may be listed "
                "twice, or a dismissed one may have returned: {error}",
                error=error,
            )
        else:
            loss = Message(
                "A finding that your edit deals with may still show as open: {error}", error=error
            )
        warn(run.emit, loss)
        links.failed = True
        return

    olds, news = dict(enumerate(found.earlier, 1)), dict(enumerate(found.unknown, 1))
    for repeat in reply.repeats:
        old, new = olds.get(repeat.earlier), news.get(repeat.new)
        if old and new:
            links.repeats.setdefault(new.id, old.id)
    recording = {n for e in read_entries(draft) for n in range(e.passage.line, e.last_line + 1)}
    for claim in reply.addressed:
        old, passage = olds.get(claim.earlier), draft.passage(claim.passage)
        by_deletion = edit.removed and not claim.passage and claim.outcome == "fixed"
        if old and passage in edit.changed:
            proof = closest_sentence(passage, f"{wording_of(old)} {old.suggested_action}")
            # A passage that records the risk fixes nothing, whatever the model makes of it.
            records = passage.line in recording or name_of(old.title) in name_of(passage.text)
            outcome_now = "admitted" if records else claim.outcome
            links.resolved[old.id] = Resolution(outcome=outcome_now, proof=proof)
        elif old and by_deletion:
            links.resolved[old.id] = Resolution(outcome="fixed", proof=None)
    for own in reply.translations if isinstance(reply, TranslatedAnswer) else []:
        if old := olds.get(own.earlier):
            wording = own.model_dump(exclude={"earlier"}) | {"title": shorten(own.title, 160)}
            links.reworded[old.id] = Wording(**wording)
