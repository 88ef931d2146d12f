"""The options of a draft, compared against its open findings in one call."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel

from blindspot.core.brief import Alternative, Cell, Comparison, Effect
from blindspot.core.report import Finding, wording_of
from blindspot.core.text import folded, one_line
from blindspot.core.words import Words
from blindspot.pipeline.advice.wording import gap_in, known_texts, without_inventions
from blindspot.pipeline.fields import AnyCase, Number, OptionalText, Text
from blindspot.pipeline.prompts import fence, numbered
from blindspot.pipeline.run import Run

_MOST_OWNERS = 3
_QUOTED = re.compile(r'“([^”]+)”|"([^"]+)"|「([^」]+)」')


class Plainly(BaseModel):
    finding: Number
    plainly: OptionalText = ""


class Fate(BaseModel):
    finding: Number
    effect: Annotated[Effect, AnyCase]
    because: OptionalText = ""


class Other(BaseModel):
    option: Number
    about: OptionalText = ""
    effects: list[Fate] = []
    objection: OptionalText = ""
    why_not: OptionalText = ""


class Owner(BaseModel):
    finding: Number
    role: OptionalText = ""


class Compared(BaseModel):
    proposal: Text
    why: OptionalText = ""
    proposed: Number = 0
    findings: list[Plainly] = []
    others: list[Other]
    unknown: OptionalText = ""
    divides: OptionalText = ""
    test: OptionalText = ""
    owners: list[Owner] = []


def listed(findings: list[Finding]) -> str:
    """The findings as material, each under its own number."""
    lines = []
    for finding in findings:
        severity = finding.severity if finding.rated else "not rated"
        parts = [f"{finding.number}. ({severity}, {finding.kind}) {wording_of(finding)}"]
        parts += [f"Action: {finding.suggested_action}"] if finding.suggested_action else []
        parts += [f"The repository shows: {one.place} {one.quote}" for one in finding.references]
        lines.append(one_line(" ".join(parts)))
    return fence("findings", "\n".join(lines))


async def compare(run: Run, findings: list[Finding]) -> Comparison:
    """Asks for the comparison, and keeps only what names a real finding, option, quote or figure.

    An option or a finding that the model passes over stays in the table, as unknown.
    """
    draft, t = run.plan.draft, Words(run.plan.language)
    names = draft.options if len(draft.options) > 1 else [*draft.options, ""]
    options = numbered(name or "Do nothing: leave things as they are today" for name in names)
    material = f"{listed(findings)}\n\n{fence('options', options)}"
    reply = await run.answer(run.question("brief", Compared, 0.2, material))
    known, numbers = known_texts(run, findings), {finding.number for finding in findings}

    def checked(text: str) -> str:
        return _checked(text, known, f"[{t('figure not given')}]")

    by_number = dict(enumerate(names, 1))
    # Doing nothing is ours, and so is never what the draft proposes.
    proposed = by_number.pop(reply.proposed) if by_number.get(reply.proposed) else ""
    said = {other.option: other for other in reversed(reply.others)}
    others = []
    for number, name in by_number.items():
        other = said.get(number, Other(option=number))
        why_not = _checked(other.why_not, known, gap_in(draft))
        others.append(_alternative(name, other, numbers, checked).but(why_not=why_not))
    owners = [one for one in reply.owners if one.finding in numbers][:_MOST_OWNERS]
    return Comparison(
        model=run.plan.models["judge"].profile.name,
        proposal=checked(reply.proposal),
        why=checked(reply.why),
        proposed=proposed,
        plainly={f.finding: checked(f.plainly) for f in reply.findings if f.finding in numbers},
        others=others,
        unknown=checked(reply.unknown),
        divides=checked(reply.divides),
        test=checked(reply.test),
        owners={one.finding: checked(one.role) for one in owners},
    )


def _alternative(
    name: str, other: Other, numbers: set[int], checked: Callable[[str], str]
) -> Alternative:
    cells = {number: Cell() for number in sorted(numbers)}
    for fate in reversed(other.effects):
        if fate.finding in numbers:
            cells[fate.finding] = Cell(effect=fate.effect, because=checked(fate.because))
    return Alternative(
        name=name, about=checked(other.about), cells=cells, objection=checked(other.objection)
    )


def _checked(text: str, known: list[str], gap: str) -> str:
    """The text with a gap for each invented figure, and no quotation marks on invented words."""
    given = one_line(folded(" ".join(known)))

    def marked_if_given(quoted: re.Match[str]) -> str:
        words = quoted[quoted.lastindex or 0]
        return quoted[0] if folded(words).strip(" .,。") in given else words

    return without_inventions(_QUOTED.sub(marked_if_given, text), known, gap)
