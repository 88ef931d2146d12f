"""Which model answers for each node."""

from collections import defaultdict
from collections.abc import Iterable

from blindspot.core.report import NodeName
from blindspot.core.settings import NodeSettings, Settings
from blindspot.models.command.line import command_for
from blindspot.models.command.model import CommandModel
from blindspot.models.embedded.catalogue import local_model
from blindspot.models.embedded.model import EmbeddedModel
from blindspot.models.embedded.server import Turn
from blindspot.models.endpoint.address import EMBEDDED, endpoint_for
from blindspot.models.endpoint.model import EndpointModel
from blindspot.models.exchange import Exchange
from blindspot.models.protocol import Model

# A model that reasons sends nothing until it has finished, and a command shows nothing at all.
_DEADLINE = 600
_EMBEDDED_DEADLINE = 90


def models_for(
    settings: Settings, nodes: Iterable[NodeName], *, need_name: bool = True
) -> dict[NodeName, Model]:
    """Returns the model of each node, for one review."""
    turn = Turn()
    unanswered: dict[str, set[Exchange]] = defaultdict(set)

    def model_for(node: NodeName) -> Model:
        own = settings.nodes.get(node, NodeSettings())
        if settings.command and not own.base_url:
            return CommandModel(command_for(settings, own.model or settings.model))
        endpoint = endpoint_for(_for_endpoints(settings), node, need_model=need_name)
        if endpoint.base_url != EMBEDDED:
            return EndpointModel(endpoint, unanswered[endpoint.host])
        weights = local_model(endpoint.model or settings.local_model)
        return EmbeddedModel(weights, settings.compact is not False, turn)

    return {node: model_for(node) for node in nodes}


def usual_deadline(model: Model) -> float:
    """Returns the seconds for which a model may be silent, when the settings give none."""
    return _EMBEDDED_DEADLINE if isinstance(model, EmbeddedModel) else _DEADLINE


def _for_endpoints(settings: Settings) -> Settings:
    """Drops the model and key that were meant for a command, so that no endpoint inherits them."""
    unshared = dict.fromkeys(("model", "api_key", "api_key_env"))
    return settings.model_copy(update=unshared) if settings.command else settings
