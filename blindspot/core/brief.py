"""The brief: one page for the meeting that decides. It holds no score and no verdict."""

from typing import Literal

from blindspot.core.messages import Message, Translatable
from blindspot.core.report import Finding, Frozen

Effect = Literal["applies", "avoided", "worse", "unknown"]
EFFECTS: dict[Effect, str] = {
    "applies": Message("Applies"),
    "avoided": Message("Avoided"),
    "worse": Message("Worse"),
    "unknown": Message("Unknown"),
}


class Cell(Frozen):
    """What becomes of one finding under one option."""

    effect: Effect = "unknown"
    because: str = ""


class Alternative(Frozen):
    """An option that is not proposed. One with no `name` is doing nothing.

    `cells` go by a finding's number. `why_not` is a sentence that the draft could take.
    """

    name: str
    about: str = ""
    cells: dict[int, Cell] = {}
    objection: str = ""
    why_not: str = ""


class Comparison(Frozen):
    """What a model adds to a brief, once code has checked it.

    `proposed` names the draft's own option, if it lists that. `plainly` and `owners` go by a
    finding's number.
    """

    model: str
    proposal: str
    why: str
    proposed: str
    plainly: dict[int, str]
    others: list[Alternative]
    unknown: str
    divides: str
    test: str
    owners: dict[int, str]


class KeptComparison(Frozen):
    """A comparison, with hashes of the findings, the draft and the passages that it was made of."""

    comparison: Comparison
    findings_hash: str
    draft_hash: str
    passage_hashes: list[str]


class Brief(Frozen):
    """`decision` and `context` are the draft's own words, and `options` the names that it lists.

    `threats` are the most serious open findings, in that order, and `more_threats` counts the
    rest. `to_own` are the risks that need an owner's word, and `more_to_own` counts likewise.
    A brief that `is_behind` has a comparison from before the draft gained some text.
    """

    title: str
    language: str
    decision: str
    context: str
    options: list[str]
    threats: list[Finding]
    more_threats: int
    to_own: list[Finding]
    more_to_own: int
    notes: list[Translatable]
    comparison: Comparison | None = None
    is_behind: bool = False
