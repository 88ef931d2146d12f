"""The Pre-mortem: six months on, the decision has failed."""

from pydantic import AliasChoices, Field

from blindspot.pipeline.critic import CriticResult, Point, PointLists, PointParser, ask_critic
from blindspot.pipeline.run import Run


class Scenarios(PointLists):
    # What the Devil's Advocate will say. Naming it first keeps this critic off that ground.
    obvious: list[str] = []
    technical: list[Point]
    operational: list[Point]
    organisational: list[Point] = Field(
        validation_alias=AliasChoices("organisational", "organizational")
    )
    external: list[Point]


async def critique(run: Run) -> CriticResult:
    parser = PointParser("premortem", Point, 2, lambda name, _: {"category": name})
    return await ask_critic(run, run.question("gate1-pm", Scenarios, 0.8), parser)
