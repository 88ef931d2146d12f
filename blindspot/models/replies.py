"""The shape that a reply must have, and the way from a model's text to a validated one."""

import functools
import json
import math
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic import BaseModel, ValidationError

from blindspot.core.messages import Message
from blindspot.models.endpoint.quirks import THOUGHT_TAGS
from blindspot.models.loose_json import end_of_object, object_so_far, read_object
from blindspot.models.protocol import FreeText, Question, Reply

# Bounds help a small model, and Anthropic bans them.
_BOUNDS = {"minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum"}
# The probability of a word that is not among the likeliest.
_LEAST_CHANCE = 1e-12
_OBJECT_START = re.compile(r'\{\s*["}]')
_THOUGHTS_START = re.compile(rf"\s*<(?:{THOUGHT_TAGS})>")
# Thoughts may come in many blocks, one after another.
_THOUGHTS_END = re.compile(rf"</(?:{THOUGHT_TAGS})>(?!{_THOUGHTS_START.pattern})")


class BadReply(ValueError):
    """A reply cannot be used. The message says why, in words that can go back to the model."""


def parse_reply(text: str, reply: type[Reply]) -> Reply:
    """Returns the first JSON object that fits `reply`, whatever stands before or after it."""
    if not text.strip():
        raise BadReply(Message("the reply was empty"))
    if starts_with_thoughts(text) and not _THOUGHTS_END.search(text):
        raise BadReply(Message("the reply ended while the model was still thinking"))
    if issubclass(reply, FreeText):
        return _validate({"text": _THOUGHTS_END.split(text)[-1]}, reply)
    # A finding may quote a think tag, and thoughts may hold a first try at the JSON.
    text = text.strip()
    answer = text if _is_one_object(text) else _THOUGHTS_END.split(text, maxsplit=1)[-1]
    problem, resume = None, 0
    for start in islice(_OBJECT_START.finditer(answer), 50):
        if start.start() < resume:
            continue
        try:
            resume = end_of_object(answer, start.start())
            return _validate(read_object(answer[start.start() : resume]), reply)
        except BadReply as error:
            problem = problem or error
        except (ValueError, RecursionError) as error:
            problem = problem or BadReply(Message("the JSON was invalid: {error}", error=error))
    raise problem or BadReply(Message("the reply held no JSON object"))


def lean_of(first_tokens: list[tuple[str, float]]) -> float | None:
    """Returns log P(Yes) - log P(No), from the log probabilities of a reply's likeliest starts.

    It is None unless the reply most likely starts with one of those two words.
    """
    chances = {"yes": _LEAST_CHANCE, "no": _LEAST_CHANCE}
    for token, log_chance in first_tokens:
        if (word := token.strip().lower()) in chances:
            chances[word] += math.exp(min(log_chance, 0))
    if sum(chances.values()) > 0.5:
        return round(math.log(chances["yes"] / chances["no"]), 2)
    return None


def reply_so_far(text: str) -> dict[str, Any]:
    """Returns what can be read of a reply that is still arriving, which may be nothing."""
    with suppress(ValueError):
        return dict(object_so_far(text))
    return {}


def starts_with_thoughts(text: str) -> bool:
    return bool(_THOUGHTS_START.match(text))


def _is_one_object(text: str) -> bool:
    with suppress(ValueError):
        return text.startswith("{") and end_of_object(text, 0) == len(text)
    return False


def _validate(value: object, reply: type[Reply]) -> Reply:
    try:
        return reply.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first.get("ctx", {}).get("error", first["msg"])  # A validator's own Message.
        if place := ".".join(map(str, first["loc"])):
            problem = Message("{subject}: {problem}", subject=place, problem=problem)
        raise BadReply(str(problem)) from None


@functools.lru_cache(maxsize=128)
def reply_schema(reply: type[BaseModel], *, bounds: bool = False) -> dict[str, Any]:
    """Returns a reply's JSON Schema, in the strict subset that hosted models accept."""
    whole = reply.model_json_schema()
    dropped = {"title", "default", "description", "$defs"}
    if not bounds:
        dropped |= _BOUNDS

    def strict(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            return strict(whole["$defs"][schema["$ref"].rsplit("/", 1)[1]])
        result = {name: value for name, value in schema.items() if name not in dropped}
        if "items" in schema:
            result["items"] = strict(schema["items"])
        if "properties" in schema:
            fields = {name: strict(value) for name, value in schema["properties"].items()}
            result |= {"properties": fields, "required": [*fields], "additionalProperties": False}
        return result

    return strict(whole)


def with_schema(question: Question[Reply]) -> Question[Reply]:
    """Describes the reply in the first user message, so that a conversation's start stays put."""
    if issubclass(question.reply, FreeText):
        return question
    schema = json.dumps(reply_schema(question.reply), separators=(",", ":"))
    text = f" Reply with one JSON object, and nothing else, in this schema:\n{schema}"
    messages = list(question.messages)
    first = [message["role"] for message in messages].index("user")
    messages[first] = {"role": "user", "content": messages[first]["content"] + text}
    return replace(question, messages=messages)
