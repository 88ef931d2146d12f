"""The Devil's Advocate: objections to the choice itself."""

from blindspot.core.constitution import constitution
from blindspot.pipeline.critic import (
    CriticResult,
    Fields,
    Point,
    PointLists,
    PointParser,
    ask_critic,
)
from blindspot.pipeline.fields import Number
from blindspot.pipeline.prompts import numbered
from blindspot.pipeline.run import Run


class Objection(Point):
    perspective: Number = 0


class Objections(PointLists):
    findings: list[Objection]


async def critique(run: Run) -> CriticResult:
    drawn = dict(enumerate(run.plan.perspectives, 1))
    lenses = (constitution()[key] for key in drawn.values())
    listed = numbered(f"{lens.name}: {lens.question}" for lens in lenses)

    def extra_fields(name: str, point: Objection) -> Fields:
        return {"category": drawn.get(point.perspective, "premises")}

    question = run.question("gate1-da", Objections, 0.95, after=f"[Constitution]\n{listed}")
    return await ask_critic(
        run, question, PointParser("devil_advocate", Objection, 5, extra_fields)
    )
