"""The smallest edit that deals with a finding."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import Finding, is_persons, wording_of
from blindspot.core.text import folded, printable
from blindspot.core.words import Words
from blindspot.draft.edits import Change, change_in
from blindspot.draft.model import Draft
from blindspot.pipeline.advice import about
from blindspot.pipeline.fields import Number, OptionalText, bounds
from blindspot.pipeline.run import Run

_Verbatim = Annotated[str, BeforeValidator(lambda value: printable(str(value or ""))[:3000])]
_GAP_OR_FIGURE = re.compile(r"\[TODO[^\]]*\]|(?<![A-Za-z\d_.-])\d+(?:[.,:-]\d+)*(?![\d_])")
_LINE_NUMBER = re.compile(r"^ *\d+", re.M)
_MOST_EDITS = 3


class Edit(BaseModel):
    passage: Number
    old: _Verbatim = ""
    new: _Verbatim = ""


class Edits(BaseModel):
    edits: Annotated[list[Edit], bounds(maxItems=_MOST_EDITS)]
    why: OptionalText = ""


@dataclass(frozen=True)
class Suggestion:
    changes: list[Change]
    why: str


async def suggest(run: Run, finding: Finding) -> Suggestion:
    """Asks for edits to the draft. Raises unless every one of them fits its text."""
    draft = run.plan.draft
    own = "The edits are in the draft's own language and markup, whatever the language of why."
    reply = await run.answer(run.question("suggest-wording", Edits, 0.3, about(finding), own))
    known, gap = known_texts(run, [finding]), gap_in(draft)
    changes = [
        change_in(draft, edit.passage, edit.old, without_inventions(edit.new, known, gap))
        for edit in reply.edits[:_MOST_EDITS]
    ]
    if not changes or None in changes:  # Half of an edit may say the opposite of the whole.
        said = Message("The model's edit does not fit the draft's words.") if changes else reply.why
        raise BlindspotError(
            Message("No wording is suggested. {said} Edit the draft yourself.", said=said)
        )
    return Suggestion([change for change in changes if change], reply.why)


def known_texts(run: Run, findings: list[Finding]) -> list[str]:
    """The texts from which a figure may be taken. A critic's own words are not among them."""
    known = [run.plan.draft.text, run.plan.settings.notes, *(one.text for one in run.remarks)]
    for finding in findings:
        known += [one.quote for one in finding.references]
        known += [_LINE_NUMBER.sub("", excerpt) for excerpt in finding.excerpts.values()]
        known += [one.quote for exchange in finding.exchanges for one in exchange.references]
        if is_persons(finding):
            known += [wording_of(finding), finding.suggested_action]
        elif "fact_checker" in finding.sources and finding.references:
            known.append(wording_of(finding))  # Its figures come from the lines that it was shown.
    return known


def gap_in(draft: Draft) -> str:
    """What stands in the draft for a figure that the team must supply."""
    t = Words(draft.language)
    return f"[TODO: {t('figure')}]"


def without_inventions(text: str, known: list[str], gap: str) -> str:
    """Replace each figure that no `known` text gives with a gap, for the team to fill."""
    given = set(_GAP_OR_FIGURE.findall(folded(" ".join(known))))
    return _GAP_OR_FIGURE.sub(
        lambda found: found[0] if found[0][0] == "[" or folded(found[0]) in given else gap, text
    )
