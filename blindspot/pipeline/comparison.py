"""Asking which earlier finding each new one repeats, and what an edit did to the earlier ones."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel

from blindspot.core.events import Notice, warn
from blindspot.core.report import Finding, Report, wording_of
from blindspot.core.text import shorten
from blindspot.draft.anchors import closest_sentence
from blindspot.draft.risk_entries import name_of, read_entries
from blindspot.pipeline.fields import AnyCase, Number, Text, bounds
from blindspot.pipeline.prompts import fence, numbered
from blindspot.pipeline.run import Run
from blindspot.triage.links import Links, Resolution, is_foreign, obvious_links
from blindspot.triage.standing import Standing


class Repeat(BaseModel):
    new: Number
    earlier: Number


class Addressed(BaseModel):
    earlier: Number
    passage: Number
    outcome: Annotated[Literal["fixed", "admitted"], AnyCase] = "fixed"


class Comparison(BaseModel):
    repeats: Annotated[list[Repeat], bounds(maxItems=10)]
    addressed: Annotated[list[Addressed], bounds(maxItems=5)] = []


class Translation(BaseModel):
    earlier: Number
    title: Text
    evidence: Text
    suggested_action: Text


class TranslatedComparison(Comparison):
    translations: list[Translation] = []


async def compare(run: Run, previous: Standing, report: Report) -> Links:
    links = obvious_links(previous, report, run.plan.draft)
    new_language = previous.report.language != report.language
    left_over = previous.provisional and any(is_foreign(f, report.language) for f in links.earlier)
    await ask_for_links(run, links, "carry-over", translate=new_language or bool(left_over))
    return links


async def ask_for_links(
    run: Run,
    links: Links,
    prompt: str,
    *,
    translate: bool = False,
    plausible: Callable[[Finding, str], bool] = lambda finding, text: True,
) -> None:
    """`plausible` may refuse the model's link from an earlier finding to a text."""
    edit, draft = links.edit, run.plan.draft
    if not links.earlier or not (links.unknown or edit.changed or edit.removed or translate):
        return
    run.emit(Notice(message="Comparing with the earlier findings."))

    def described(old: Finding) -> str:
        gone = " (The words that it was about have been removed.)" if old.former_quote else ""
        return f"{wording_of(old)}{f' Action: {old.suggested_action}' * translate}{gone}"

    material = [
        fence("earlier", numbered(map(described, links.earlier))),
        fence("findings", numbered(map(wording_of, links.unknown))),
        f"Edited passages: {', '.join(str(passage.number) for passage in edit.changed) or 'none'}",
    ]
    after = "translations: each earlier finding that no new one repeats, translated." * translate
    shape = TranslatedComparison if translate else Comparison
    question = run.question(prompt, shape, 0.2, "\n\n".join(material), after)
    outcome = await run.ask("judge", question, shown=False)
    if (reply := outcome.reply) is None:
        loss = (
            "The findings could not be compared with the earlier ones, so one may be listed twice, "
            "or a dismissed one may have returned"
            if links.unknown
            else "A finding that your edit deals with may still show as open"
        )
        warn(run.emit, f"{loss}: {outcome.result.error}")
        links.failed = True
        return

    olds, news = dict(enumerate(links.earlier, 1)), dict(enumerate(links.unknown, 1))
    for repeat in reply.repeats:
        old, new = olds.get(repeat.earlier), news.get(repeat.new)
        if old and new and plausible(old, wording_of(new)):
            links.repeats.setdefault(new.id, old.id)
    recording = {n for e in read_entries(draft) for n in range(e.passage.line, e.last_line + 1)}
    for claim in reply.addressed:
        old, passage = olds.get(claim.earlier), draft.passage(claim.passage)
        by_deletion = edit.removed and not claim.passage and claim.outcome == "fixed"
        if old and passage in edit.changed and plausible(old, passage.text):
            proof = closest_sentence(passage, f"{wording_of(old)} {old.suggested_action}")
            # A passage that records the risk fixes nothing, whatever the model makes of it.
            records = passage.line in recording or name_of(old.title) in name_of(passage.text)
            links.resolved[old.id] = Resolution("admitted" if records else claim.outcome, proof)
        elif old and by_deletion and plausible(old, ""):
            links.resolved[old.id] = Resolution("fixed", None)
    for own in reply.translations if isinstance(reply, TranslatedComparison) else []:
        if old := olds.get(own.earlier):
            wording = own.model_dump(exclude={"earlier"}) | {"title": shorten(own.title, 160)}
            links.translations[old.id] = wording
