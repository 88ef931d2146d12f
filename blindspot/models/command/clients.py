"""Recognising a known client in a command line, so that it never runs without its guards."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.models.command.presets import PRESETS, Preset
from blindspot.models.command.program import locate

# A wrapper such as `sh -c` takes a whole command line as one word.
_BETWEEN_COMMANDS = re.compile(r"""[\s;&|()<>'"`]+""")
_VERSION_OR_ENDING = r"(?:(?:@|==)[^/]*|\.(?:exe|com|cmd|bat|ps1))?"
_MODEL_FLAGS = ("-m", "--model")
_NAMING_FLAGS = (*_MODEL_FLAGS, "--provider", "--backend")


def preset_for(own: Preset) -> Preset:
    """Returns the preset of the client that a command line runs, or `own` if it runs none.

    Raises if the line holds more than the preset can stand in for: a wrapper or another flag could
    undo a guard.
    """
    if client := _client_named(own.program) or _client_linked(own):
        return replace(client, program=own.program, model=_model_in(own.arguments, client))
    if client := _client_wrapped(own):
        raise _refusal(client)
    return own


def _client_named(path: str) -> Preset | None:
    path = path.replace("\\", "/").lower()
    for client in PRESETS.values():
        names = "|".join([client.program, *client.also_named])
        if re.search(rf"(?:^|[/:=])(?:{names}){_VERSION_OR_ENDING}$", path):
            return client
    return None


def _client_linked(own: Preset) -> Preset | None:
    """Returns the client that the program is a link to, if it is one."""
    with suppress(BlindspotError):  # A missing program is reported when it is asked.
        return _client_named(str(locate(own, []).resolve()))
    return None


def _client_wrapped(own: Preset) -> Preset | None:
    """Returns the client that the line starts through another program, such as `npx`."""
    words = _BETWEEN_COMMANDS.split(" ".join([own.program, *own.arguments]))
    runs_modules = any(re.search(r"(?:^|[/\\])(?:python[\d.]*|py)(?:\.exe)?$", w) for w in words)
    for before, word in pairwise(["", *words]):
        is_module = runs_modules and before == "-m" and word == "llm"
        only_names = before in _NAMING_FLAGS or word.partition("=")[0] in _NAMING_FLAGS
        if (is_module or not only_names) and (client := _client_named(word)):
            return client
    return None


def _model_in(arguments: list[str], client: Preset) -> str:
    model, words = client.model, iter(arguments)
    for word in words:
        if word in _MODEL_FLAGS:
            model = next(words, model)
        elif word.startswith("--model="):
            model = word.removeprefix("--model=")
        elif word not in (*client.arguments, *client.implied):
            raise _refusal(client)
    return model


def _refusal(client: Preset) -> BlindspotError:
    return BlindspotError(
        Message(
            "The command runs {client} with a wrapper or options that could let a draft use its "
            "tools or leave a copy; set the command to just '{program}' or its full path, name "
            "the model with --model, and export any variables beforehand.",
            client=client.label,
            program=client.program,
        )
    )
