"""Finding the names of credentials in a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from blindspot.evidence.repository.masking.source import Source, indent_of
from blindspot.evidence.repository.masking.words import (
    JAPANESE,
    STEMS,
    Certainty,
    certainty_of,
    is_key_variable,
)

_NAME_BACKWARDS = re.compile(r"[\w.-]{0,80}+(?: (?i:ipa|terces|ssecca|esnecil)\b)?", re.A)
_NAME_END = re.compile(r"(?:[.-]?\w){0,80}+", re.A)
_TAKES_VALUE = re.compile(r"""["']?\]? ?(?:=>|[:=]) ?[^\s=]|>\w""")
_TAKES_STRING = re.compile(r"""["']?\]? ?(?:=>|[:=]) ?\[?["']""")
_TAKES_MANY = re.compile(
    r"""["']?(?:: [\w\[\], ]{1,30})? ?(?::?=|:) ?"""
    r"(?:(?:\[\]string|%w|array|set|\w+\.of)?[(\[{](?!\s*+\{)|\r?\n *- )"
)
_LAST_NAME = re.compile(r"""([\w.-]++)[\s"'\]>:=({]*+$""")
_REACH = 600


@dataclass(frozen=True)
class Name:
    source: Source
    text: str
    start: int
    end: int
    certainty: Certainty
    before: str


def names_in(source: Source) -> Iterator[Name]:
    """Finds each name that may be a credential's, in the order of the text."""
    text, done = source.text, 0
    for start, end in sorted(source.find(STEMS)):
        if end <= done:
            continue
        if source.lower[start:end] in JAPANESE:
            start -= len(re.split(r"\W", text[max(start - 12, 0) : start])[-1])
        else:
            start -= length_of(_NAME_BACKWARDS, text[max(start - 90, 0) : start][::-1], 0)
            end += length_of(_NAME_END, text, end)
        done = end
        if certainty := _certainty_at(source, start, end):
            yield Name(source, text[start:end], start, end, certainty, source.before(start))


def _certainty_at(source: Source, start: int, end: int) -> Certainty | None:
    """A vague name becomes a sure one by where it stands, as `Key` does under `Jwt`."""
    text = source.text
    name = text[start:end]
    certainty = certainty_of(name)
    if certainty != "maybe":
        return certainty
    takes_value = _TAKES_STRING if source.kind == "code" else _TAKES_VALUE
    if name.lower() in ("key", "keys") and takes_value.match(text, end):
        parent = re.sub(r"(?i)[_.-]?(?:settings|options|config\w*)$", "", _parent(source, start))
        # A Kubernetes `secret` has a name and a key, which say where a credential is.
        if parent.lower() != "secret" and certainty_of(f"{parent}_key") == "sure":
            return "sure"
    elif name.lower().endswith(("tokens", "secrets")) and _TAKES_MANY.match(text, end):
        # In settings, `secrets` lists names. A tokenizer's lists have names such as `stop_tokens`.
        is_names = name.lower().endswith("secrets") and source.kind != "code"
        if not is_names and not re.search("(?i)stop|special|added|design|color", name):
            return certainty_of(name[:-1])
    elif source.kind != "code" and is_key_variable(name):
        return "sure"
    return certainty


def _parent(source: Source, at: int) -> str:
    """The name of the mapping, element or section in which the name here stands."""
    above = source.text[max(at - _REACH, 0) : at]
    if joined := re.search(r"(\w+):$", above[-40:]):  # "Jwt:Key"
        return joined[1]
    *lines, own = above.split("\n")
    unclosed = re.sub(r"\{[^{}]*\}", "", own)
    if "{" in unclosed:
        opening = unclosed.rpartition("{")[0]
    elif indent_of(own):
        outer = (line for line in reversed(lines) if indent_of(line) < indent_of(own))
        opening = next(filter(str.strip, outer), "")
    else:
        opening = next((line for line in reversed(lines) if line.startswith("[")), "")
    name = _LAST_NAME.search(opening[-80:])
    return name[1] if name else ""


def length_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return len(found[0]) if found else 0
