"""What front ends show and change before any review: models, prompts and the cache."""

from collections.abc import AsyncIterator

from blindspot.core import option_names
from blindspot.core.events import Emit
from blindspot.core.messages import Message
from blindspot.core.report import NODES, NodeName
from blindspot.core.settings import Settings
from blindspot.models.choice import models_for
from blindspot.models.endpoint.model import EndpointModel
from blindspot.models.protocol import Diagnosis, Profile
from blindspot.pipeline.plan import check_archives as check_archives
from blindspot.pipeline.plan import check_settings
from blindspot.pipeline.prompts import prompt_names as prompt_names
from blindspot.pipeline.prompts import shipped_prompt as shipped_prompt
from blindspot.store.cache import DiskCache


def destinations(settings: Settings) -> dict[Profile, list[NodeName]]:
    """Each model that a review would use, with its nodes. Raises if a setting cannot work."""
    found: dict[Profile, list[NodeName]] = {}
    for node, model in check_settings(settings).items():
        found.setdefault(model.profile, []).append(node)
    return found


def missing_keys(settings: Settings) -> list[Message]:
    """A warning for each provider that is chosen, needs a key and has none."""
    models = models_for(settings, NODES, need_name=False).values()
    endpoints = (model.endpoint for model in models if isinstance(model, EndpointModel))
    lacking = {one.host: one.provider.key_env for one in endpoints if not one.key}
    return [
        Message(
            "{host} needs a key, and none is held, so a review would fail. A typed key is "
            "forgotten when the dashboard stops: fill in {option}, or set {variable}.",
            host=host,
            option=option_names.KEY,
            variable=variable,
        )
        for host, variable in lacking.items()
        if variable
    ]


async def diagnoses(settings: Settings) -> AsyncIterator[tuple[Profile, list[NodeName], Diagnosis]]:
    """Tests each model that the settings name, and yields it with its nodes and the outcome."""
    models = models_for(settings, NODES, need_name=False)
    for model in dict.fromkeys(models.values()):
        nodes = [node for node in NODES if models[node] == model]
        yield model.profile, nodes, await model.diagnose(settings.timeout or 60)


async def cache_size(emit: Emit) -> tuple[int, int]:
    """How many entries the cache holds, and how many bytes."""
    with DiskCache(emit) as cache:
        return await cache.size()


async def clear_cache(emit: Emit) -> None:
    with DiskCache(emit) as cache:
        await cache.clear()
