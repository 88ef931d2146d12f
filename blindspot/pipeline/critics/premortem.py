"""The Pre-mortem: six months on, the decision has failed."""

from pydantic import AliasChoices, Field

from blindspot.pipeline.critic import CriticResult, Critique, Point, Reading, ask_critic
from blindspot.pipeline.run import Run


class Scenarios(Critique):
    # What the Devil's Advocate will say. Naming it first keeps this critic off that ground.
    obvious: list[str] = []
    technical: list[Point]
    operational: list[Point]
    organisational: list[Point] = Field(
        validation_alias=AliasChoices("organisational", "organizational")
    )
    external: list[Point]


async def critique(run: Run) -> CriticResult:
    reading = Reading("premortem", Point, 2, lambda name, _: {"category": name})
    return await ask_critic(run, run.question("gate1-pm", Scenarios, 0.8), reading)
