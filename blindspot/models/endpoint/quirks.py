"""Reading what an endpoint says, by the rows of quirks.toml."""

import email.utils
import math
import re
import time
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

QUIRKS: dict[str, list[dict[str, str]]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text("utf-8")
)
THOUGHT_FIELDS = [row["field"] for row in QUIRKS["thoughts"] if "field" in row]
THOUGHT_TAGS = "|".join(row["tag"] for row in QUIRKS["thoughts"] if "tag" in row)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def means(clues: str, meaning: str) -> bool:
    """Returns True if an error's text matches a row of quirks.toml that has this meaning."""
    return any(row["means"] == meaning for row, _ in _matches("errors", clues))


def room_in(clues: str, cap: int) -> int | None:
    """Returns the cap that a refusal of `cap` says would fit. It may be negative."""
    for _, found in _matches("caps", clues):
        said = {name: int(number[:12]) for name, number in found.groupdict().items()}
        if "room" in said:
            return said["room"]
        return said["limit"] - (said["prompt"] if "prompt" in said else said["asked"] - cap)
    return None


def wait_in(headers: Mapping[str, str], clues: str) -> float | None:
    """Returns the seconds that a refusal asks us to wait, if it says."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait := float(headers[name]) * unit):
                return max(0, wait)
    with suppress(KeyError, ValueError, OverflowError):
        moment = email.utils.parsedate_to_datetime(headers["retry-after"])
        return max(0, moment.timestamp() - time.time())
    stated = [_seconds(found["wait"]) for _, found in _matches("waits", clues)]
    return max(stated, default=0) or spacing_in(headers) or None


def spacing_in(headers: Mapping[str, str]) -> float:
    """Returns the least time to the next request, if the headers say that none is left."""
    for row in QUIRKS["counters"]:
        with suppress(KeyError, ValueError, ArithmeticError):
            if float(headers[row["remaining"]]) < 1:
                return _seconds(headers[row["reset"]]) / max(1, int(headers.get(row["limit"], 1)))
    return 0


def _matches(table: str, clues: str) -> Iterator[tuple[dict[str, str], re.Match[str]]]:
    return ((row, found) for row in QUIRKS[table] if (found := re.search(row["sign"], clues)))


def _seconds(text: str) -> float:
    """Reads a wait from `1m30.5s`, a number of seconds, or a Unix time in s or ms."""
    if re.fullmatch(r"\d{1,15}(\.\d+)?", text):
        number = float(text) / (1000 if float(text) > 1e12 else 1)
        return max(0, number - time.time()) if number > 1e9 else number
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?) ?(ms|h|m|s)", text)
    return sum(float(number) * _UNITS[unit] for number, unit in parts)
