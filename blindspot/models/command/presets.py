"""The clients that Blindspot knows how to run with their tools off."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from blindspot.core.messages import Message


@dataclass(frozen=True)
class Preset:
    """One row of `presets.toml`, whose head explains the fields.

    `name` is the row's, and is empty for a person's own command.
    """

    label: str
    program: str
    name: str = ""
    docs: str = ""
    tried: str = ""
    install: str = ""
    login: str = Message("log in with it")
    arguments: list[str] = field(default_factory=list)
    implied: list[str] = field(default_factory=list)
    also_named: list[str] = field(default_factory=list)
    model_flag: str = ""
    model: str = ""
    keys: list[str] | None = None
    mentions: str = ""
    transcripts: str = ""
    home_variable: str = ""
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)


PRESETS: dict[str, Preset] = {
    name: Preset(name=name, **row)
    for name, row in tomllib.loads(
        Path(__file__).with_name("presets.toml").read_text("utf-8")
    ).items()
}
