"""What front ends show and change before any review: models, prompts and the cache."""

import time
from collections.abc import AsyncIterator
from dataclasses import replace

from blindspot.core import option_names
from blindspot.core.events import Emit
from blindspot.core.messages import Message
from blindspot.core.report import NODES, NodeName
from blindspot.core.settings import Settings
from blindspot.models.choice import models_for
from blindspot.models.endpoint.model import EndpointModel
from blindspot.models.protocol import Diagnosis, Profile
from blindspot.pipeline.plan import check_archives as check_archives
from blindspot.pipeline.plan import check_settings, make_plan
from blindspot.pipeline.prompts import prompt_names as prompt_names
from blindspot.pipeline.prompts import shipped_prompt as shipped_prompt
from blindspot.service.reviews import Job
from blindspot.store.cache import DiskCache
from blindspot.triage.review import new_id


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


def another_try(job: Job, settings: Settings) -> Job:
    """The same draft, document, repository and perspectives, with the settings as they now are."""
    plan, was = job.plan, job.plan.settings
    same = {"key": plan.key, "seed": plan.seed, "repo": was.repo or False, "fresh": was.fresh}
    plan = make_plan(plan.draft, settings.model_copy(update=same), plan.path)
    return replace(job, plan=plan, id=new_id(), asked=time.time())


async def diagnoses(settings: Settings) -> AsyncIterator[tuple[Profile, list[NodeName], Diagnosis]]:
    models = models_for(settings, NODES, need_name=False)
    for model in dict.fromkeys(models.values()):
        nodes = [node for node in NODES if models[node] == model]
        yield model.profile, nodes, await model.diagnose(settings.timeout or 60)


async def cache_size(emit: Emit, *, clear: bool = False) -> tuple[int, int]:
    """Entries and bytes."""
    with DiskCache(emit) as cache:
        if clear:
            await cache.clear()
        return await cache.size()
