"""The block of YAML or TOML with which a draft may start."""

import re
import tomllib
from dataclasses import dataclass, field

_BLOCK = re.compile(r"\A\s*(---|\+\+\+) *\n(.{0,20000}?)\n(\1|\.\.\.) *$", re.S | re.M)
# People write `title: ADR 4: Queues`, which YAML refuses unless the value is quoted.
_UNQUOTED = re.compile(r"^([\w -]{1,40}): +((?![\"'|>]).*)$", re.M)


@dataclass(frozen=True)
class FrontMatter:
    """The fields at the top of a draft.

    `end` is its length in characters. Each field's value is text, with an item to a line.
    """

    end: int = 0
    fields: dict[str, str] = field(default_factory=dict)


def front_matter(text: str) -> FrontMatter:
    """The front matter of a text. It is empty if there is none, or only something like it."""
    import yaml

    if not (block := _BLOCK.match(text)):
        return FrontMatter()
    for source in (block[2], _UNQUOTED.sub(_quoted, block[2])):
        try:
            is_toml = block[1] == "+++"
            fields = tomllib.loads(source) if is_toml else yaml.load(source, yaml.BaseLoader)
        except (yaml.YAMLError, ValueError, RecursionError):
            continue
        if isinstance(fields, dict) and fields and all(len(name.split()) <= 3 for name in fields):
            return FrontMatter(block.end(), {k.lower(): _as_text(v) for k, v in fields.items()})
    return FrontMatter()


def _quoted(line: re.Match[str]) -> str:
    value = line[2].replace("'", "''")
    return f"{line[1]}: '{value}'"


def _as_text(value: object) -> str:
    """Anything nested deeper than a list is only hinted at, since YAML's aliases can be endless."""
    if isinstance(value, dict):
        value = list(value.values())
    items = value if isinstance(value, list) else [value]
    return "\n".join(
        "…" if isinstance(v, list | dict) else str(v)[:2000].strip() for v in items[:50]
    )
