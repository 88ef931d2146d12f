"""What is settled before the first call about a log."""

from dataclasses import dataclass

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.settings import Settings
from blindspot.evidence.repository.files import Checkout
from blindspot.models.choice import models_for
from blindspot.models.protocol import Profile
from blindspot.pipeline.plan import ModelPlan

_DAY = 24 * 3600


class SmallModel(BlindspotError):
    """The Fact-checker's model is too small for work on a log."""


@dataclass(frozen=True)
class LogPlan(ModelPlan):
    """A plan whose only node is the Fact-checker."""

    @property
    def model(self) -> Profile:
        return self.models["fact_checker"].profile

    @property
    def run_deadline(self) -> float:
        """The number of calls grows with the log, so by default only each call is bounded."""
        return self.settings.run_timeout or _DAY


def plan_log(settings: Settings, language: str, checkout: Checkout | None = None) -> LogPlan:
    """`language` is the log's, which the setting overrules. Raises SmallModel on a small model."""
    models = models_for(settings, ["fact_checker"])
    model = models["fact_checker"]
    if model.profile.small:
        raise SmallModel(
            Message(
                "{model} is a small model, which cannot hold code against decisions; "
                "give the Fact-checker a larger model.",
                model=model.profile.name,
            )
        )
    if settings.language != "auto":
        language = settings.language
    forecast = model.forecast(0, 1, (language, language))
    return LogPlan(settings, language, models, {"fact_checker": forecast}, checkout)
