"""From the `command` setting to what is run: the words and the environment."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.settings import Settings
from blindspot.models.command.clients import preset_for
from blindspot.models.command.presets import PRESETS, Preset
from blindspot.models.command.program import WINDOWS
from blindspot.models.endpoint.address import PROVIDERS

_OUR_KEYS = {"BLINDSPOT_API_KEY", "INPUT_API_KEY", "GITHUB_TOKEN", "BRAVE_SEARCH_API_KEY"}
_PROVIDER_KEYS = {provider.key_env for provider in PROVIDERS.values() if provider.key_env}
_MODEL_NAME = re.compile(r"\w[\w.:/@+\[\]-]*", re.ASCII)


@dataclass(frozen=True)
class Command:
    """What to run. `withheld` names the environment variables that the program must not see.

    A person's own command line gets a `client` too: a nameless preset that turns nothing off.
    """

    setting: str = field(repr=False)
    model: str
    client: Preset = field(compare=False, repr=False)
    withheld: frozenset[str]

    @property
    def is_preset(self) -> bool:
        return bool(self.client.name)

    @property
    def arguments(self) -> list[str]:
        flag = self.client.model_flag
        return [*self.client.arguments, *([flag, self.model] if flag and self.model else [])]

    @property
    def files(self) -> dict[str, str]:
        return {
            name: text.replace("{model}", self.model) for name, text in self.client.files.items()
        }

    @property
    def environment(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if name not in self.withheld}
        return kept | {"NO_COLOR": "1", "PYTHONUTF8": "1"} | self.client.environment


def command_for(settings: Settings, model: str | None) -> Command:
    """Returns what to run for the `command` setting, which names a preset or is a line."""
    setting = (settings.command or "").strip()
    client = PRESETS.get(setting) or _parse_line(setting)
    model = (model or client.model).strip()
    if model and client.model_flag and not _MODEL_NAME.fullmatch(model):
        raise BlindspotError(
            Message(
                "The model's name holds a space or a sign that cannot be passed to {client}; "
                "correct {option}.",
                client=client.label,
                option=option_names.MODEL,
            )
        )
    named = {part.api_key_env or "" for part in (settings, *settings.nodes.values())}
    needed = _PROVIDER_KEYS if client.keys is None else set(client.keys)
    return Command(setting, model, client, frozenset((_OUR_KEYS | _PROVIDER_KEYS | named) - needed))


def _parse_line(line: str) -> Preset:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if WINDOWS:
        words.escape = ""  # A backslash there is part of a path.
    try:
        program, *arguments = words
    except ValueError:
        program, arguments = "", []
    # The line is never repeated in a message: it may hold a key.
    if not program or "\0" in line:
        raise BlindspotError(
            Message(
                "The command (BLINDSPOT_COMMAND or command) is empty or has an unclosed quote; "
                "write a command line, or one of {presets}.",
                presets=", ".join(PRESETS),
            )
        )
    # First, since a script, as advised below, would run a known client without its guards.
    client = preset_for(Preset(PureWindowsPath(program).name, program, arguments=arguments))
    if re.match(r"\w+=", program) or {"|", "||", "&&", ";", ">", "<"} & {*arguments}:
        raise BlindspotError(
            Message(
                "The command runs with no shell, so it cannot hold a pipe, a redirection or "
                "NAME=value; put those in a script, and name that."
            )
        )
    return client
