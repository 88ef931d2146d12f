"""`blindspot doctor`."""

import asyncio
from argparse import Namespace
from contextlib import suppress

from blindspot.core.errors import BlindspotError
from blindspot.core.paths import data_folder, weights_folder
from blindspot.core.settings import Settings, load_settings, settings_file
from blindspot.core.words import Words
from blindspot.service import recipients
from blindspot.service.setup import diagnoses


def run(options: Namespace) -> int:
    settings = load_settings()
    print(f"Settings: {settings_file()}{'' if settings_file().exists() else ' (not written yet)'}")
    print(f"Data:     {data_folder()}\nWeights:  {weights_folder()}", flush=True)
    healthy = asyncio.run(_models_answer(settings))
    with suppress(BlindspotError):  # Such as a model that is not named yet, which is listed above.
        _say_where("In a review:", settings.model_copy(update={"repo": False}))
        _say_where(
            "In a review that reads the repository:", settings.model_copy(update={"repo": True})
        )
    return 0 if healthy else 2


def _say_where(heading: str, settings: Settings) -> None:
    lines = recipients.of_settings(settings).lines(Words("en"))
    print(f"\n{heading}", *(f"  {line}" for line in lines), sep="\n")


async def _models_answer(settings: Settings) -> bool:
    healthy = True
    async for model, nodes, diagnosis in diagnoses(settings):
        place = model.address if model.host else f"{model.address}, on this machine"
        print(f"\n{model.name or 'No model'} ({place})")
        if not model.on_this_machine:
            print(f"  Drafts go to: {model.host}")
        if model.effort:
            print(f"  Reasoning effort: {model.effort}")
        print(f"  For: {', '.join(map(Words('en').label, nodes))}")
        print(f"  {'OK' if diagnosis.ok else 'FAILED'}: {diagnosis.message}", flush=True)
        if diagnosis.models:
            print(f"  Models there: {', '.join(diagnosis.models)}")
        healthy &= diagnosis.ok
    return healthy
