"""Everything about a review that is settled before the first model call."""

from dataclasses import dataclass

from blindspot.core import option_names
from blindspot.core.constitution import draw_perspectives
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import CRITICS, NodeName
from blindspot.core.settings import NodeSettings, Settings, precedents_folder, repository_folder
from blindspot.core.text import digest, encodable, estimate_tokens
from blindspot.draft.model import Draft
from blindspot.draft.substance import require_substance
from blindspot.evidence.repository.files import Checkout, checkout_at
from blindspot.evidence.web import check_search
from blindspot.models.choice import models_for, usual_deadline
from blindspot.models.protocol import Download, Forecast, Model

_RUN_SECONDS = 15 * 60
REPOSITORY_SKIPPED = Message(
    "The repository is not read, because a small model cannot check a draft against code. "
    "To have it checked, give the Fact-checker a larger model."
)


@dataclass(frozen=True)
class ModelPlan:
    """Which model each node asks, in which language, and the repository that may be read."""

    settings: Settings
    language: str
    models: dict[NodeName, Model]
    forecasts: dict[NodeName, Forecast]
    checkout: Checkout | None

    @property
    def expected_seconds(self) -> int | None:
        return max(forecast.seconds or 0 for forecast in self.forecasts.values()) or None

    @property
    def cautions(self) -> list[str]:
        return list(dict.fromkeys(f.caution for f in self.forecasts.values() if f.caution))

    @property
    def downloads(self) -> dict[str, Download]:
        """What has to be fetched before the review can start, by the model's name."""
        return {
            self.models[node].profile.name: forecast.download
            for node, forecast in self.forecasts.items()
            if forecast.download and is_asked(node, self.models)
        }

    def timeout(self, node: NodeName) -> float | None:
        """Returns the hard deadline that the user set for a node, if any."""
        return self.settings.nodes.get(node, NodeSettings()).timeout or self.settings.timeout

    def deadline(self, node: NodeName) -> float:
        """Returns a node's deadline in seconds: the user's, or else a soft one of our own."""
        usual = usual_deadline(self.models[node])
        return self.timeout(node) or max(usual, 3 * (self.forecasts[node].seconds or 0))

    def notes(self, node: NodeName) -> list[str]:
        own = self.settings.nodes.get(node, NodeSettings())
        wanted = own.reasoning_effort or self.settings.reasoning_effort
        if wanted and not self.models[node].profile.effort:
            return [Message("Only an endpoint takes reasoning_effort, so none was set.")]
        return []

    @property
    def run_deadline(self) -> float:
        """The review's limit in seconds, which by default lets every call use its deadline."""
        seconds = sum(map(self.deadline, self.models)) + self.deadline("judge")
        if self.checkout:
            seconds += 4 * self.deadline("fact_checker")
        return self.settings.run_timeout or max(_RUN_SECONDS, seconds)


@dataclass(frozen=True)
class Plan(ModelPlan):
    """The plan of one draft's review. `path` is the draft's file, and `key` names its document."""

    draft: Draft
    path: str
    key: str
    seed: int
    perspectives: list[str]


def check_settings(settings: Settings) -> dict[NodeName, Model]:
    """Returns the nodes that will run, each with its model. Raises if a setting cannot work.

    The Fact-checker is left out if its model is a small one.
    """
    has_archives = bool(settings.precedents or settings.search)
    optional = {
        "adjacent_domain": has_archives if settings.adjacent is None else settings.adjacent,
        "fact_checker": bool(settings.repo),
    }
    if optional["adjacent_domain"]:
        check_archives(settings)
    critics = [name for name in CRITICS if optional.get(name, True)]
    models = models_for(settings, [*critics, "judge"])
    if "fact_checker" in models and models["fact_checker"].profile.small:
        del models["fact_checker"]
    return models


def check_archives(settings: Settings) -> None:
    """Raises if the web search or the precedents folder cannot be used."""
    check_search(settings)
    if (folder := precedents_folder(settings)) and not folder.is_dir():
        raise BlindspotError(
            Message(
                "The precedents folder {folder} does not exist; correct {option}.",
                folder=settings.precedents,
                option=option_names.PRECEDENTS,
            )
        )


def is_asked(node: NodeName, models: dict[NodeName, Model]) -> bool:
    """Whether a node's model gets any question. A small Judge rates only small critics' work."""
    if node == "judge" and models[node].profile.small:
        return any(model.profile.small for name, model in models.items() if name != "judge")
    return True


def skips_repository(settings: Settings, models: dict[NodeName, Model]) -> bool:
    """Whether a repository was asked for, but `check_settings` left the Fact-checker out."""
    return bool(settings.repo) and "fact_checker" not in models


def make_plan(
    draft: Draft, settings: Settings, path: str = "", checkout: Checkout | None = None
) -> Plan:
    """Plans the review of a draft. Raises if it cannot be reviewed.

    `path` is its file, if it has one. A `checkout` stands in for the repository in the settings.
    """
    require_substance(draft)
    if not checkout and (folder := repository_folder(settings, path)):
        checkout = checkout_at(folder)
    settings = settings.model_copy(update={"repo": checkout and checkout.folder})
    language = draft.language if settings.language == "auto" else settings.language
    models = check_settings(settings)
    if skips_repository(settings, models):
        checkout = None
    key = encodable(settings.key or draft.default_key)
    seed = int(digest(key)[:8], 16) if settings.seed is None else settings.seed
    tokens = estimate_tokens(settings.notes) + sum(
        estimate_tokens(passage.text) + 3 for passage in draft.passages
    )
    forecasts = {
        node: model.forecast(tokens, len(models), (draft.language, language))
        for node, model in models.items()
    }
    perspectives = draw_perspectives(seed)
    return Plan(
        settings, language, models, forecasts, checkout, draft, path, key, seed, perspectives
    )
