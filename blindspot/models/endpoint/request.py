"""The request to an endpoint, and how it is adapted when a part of it is refused."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from blindspot.core.messages import Message
from blindspot.models.endpoint.address import Endpoint
from blindspot.models.endpoint.quirks import means, room_in
from blindspot.models.protocol import CallError, FreeText, Question, Reply, YesOrNo
from blindspot.models.replies import reply_schema

# Reasoning counts against the cap, so a hosted model gets a generous one.
_HOSTED_CAP, _LARGEST_CAP, _LEAST_CAP = 16000, 64000, 500
# A cap that was lowered and then served is kept for the process, unless only a long draft explains
# it. It is not stored, since it follows the account's credit and plan.
_caps: dict[tuple[str, str], int] = {}
_LEAST_KEPT = 2000
_largest_served: dict[tuple[str, str], int] = {}
# A model may take one effort and refuse another. With none set it would think at a middling one.
_NEAREST_EFFORTS = {
    "none": ["minimal", "low"],
    "minimal": ["low"],
    "xhigh": ["high"],
    "max": ["xhigh", "high"],
}
_TOP_TOKENS = 20
_CAP_NAMES = ("max_tokens", "max_completion_tokens")
# How a refusal names each optional part of a request.
_PARTS = {
    "logprobs": r"log_?probs|log.probabilit",
    "temperature": r"temperature",
    "reasoning_effort": r"\breasoning|\bthink(ing)?|\beffort\b",
    "stream_options": r"stream_options|include_usage",
    "prompt_cache_options": r"prompt_cache",
    "cap": r"max_?(completion_?|output_?|new_)?tokens|in the (completion|output)|output tokens",
    "format": r"response_format|json_schema|json_object|json mode|structured output|schema",
    "stream": r"\bstream(ing)?\b",
    "body": r"\bstore\b|chat_template_kwargs",
}
_TOO_LARGE = r"too (large|high|big)|less than|at most|exceed|maximum|range|limited|<="
_NOTES = {
    "temperature": Message("The model refused a temperature, so none was set."),
    "json_schema": Message(
        "The endpoint refused a JSON schema, so the prompt alone described the reply."
    ),
    "json_object": Message("The endpoint refused JSON mode too."),
    "max_tokens": Message("The endpoint refused max_tokens, so it was not sent."),
    "max_completion_tokens": Message(
        "The endpoint refused max_completion_tokens, so it was not sent."
    ),
    "stream": Message("The endpoint refused to stream, so the reply came in one piece."),
}


class Request:
    """The form of one question's requests. `known` holds the parts that the model refuses.

    `lowered_by` is the refusal that last made the cap smaller.
    """

    def __init__(self, endpoint: Endpoint, small_cap: int, known: set[str]) -> None:
        self.endpoint, self._known = endpoint, set(known)
        self._model = endpoint.base_url, endpoint.model
        wanted = [endpoint.effort, *_NEAREST_EFFORTS.get(endpoint.effort, [])]
        self._efforts = {f"reasoning_effort={effort}": effort for effort in wanted if effort}
        self._guess: set[str] = set()
        self._guesses: Iterator[set[str]] | None = None
        self._usual_cap = _caps.get(self._model, _HOSTED_CAP)
        thinks = "small_cap" in known or endpoint.effort not in ("", "none")
        self._cap = small_cap if endpoint.small and not thinks else self._usual_cap
        self.lowered_by: CallError | None = None
        self._lowered_on_guess = self._raised = False

    @property
    def refused(self) -> set[str]:
        return self._known | self._guess

    @property
    def has_reduced_cap(self) -> bool:
        """True if a large model has less room for its reply than it is usually given."""
        return not self.endpoint.small and self._cap < _HOSTED_CAP

    @property
    def _effort(self) -> str:
        """The nearest to the wanted effort that the model has not refused, if any."""
        return next((one for name, one in self._efforts.items() if name not in self.refused), "")

    def body(self, question: Question[Reply]) -> dict[str, Any]:
        endpoint, refused = self.endpoint, self.refused
        body: dict[str, Any] = {"messages": question.messages}
        if "temperature" not in refused:
            body["temperature"] = question.temperature
        if self._effort:
            body["reasoning_effort"] = self._effort
        if "stream" not in refused:
            body["stream"] = True
            if "stream_options" not in refused:
                body["stream_options"] = {"include_usage": True}
        if cap := next((n for n in (endpoint.provider.cap, *_CAP_NAMES) if n not in refused), None):
            body[cap] = self._cap
        if question.reply is YesOrNo and "logprobs" not in refused:
            body |= {"logprobs": True, "top_logprobs": _TOP_TOKENS}
        shaped = not issubclass(question.reply, FreeText)
        if shaped and "json_schema" not in refused:
            schema = reply_schema(question.reply, bounds=endpoint.small)
            named = {"name": question.reply.__name__, "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        elif shaped and "json_object" not in refused:
            body["response_format"] = {"type": "json_object"}
        is_read_once = endpoint.provider.charges_cache_writes and not question.is_conversation
        if is_read_once and "prompt_cache_options" not in refused:
            body["prompt_cache_options"] = {"mode": "explicit"}  # With no breakpoint, no write.
        return body if "body" in refused else body | endpoint.provider.body

    def _cap_may_exceed_quota(self, error: CallError) -> bool:
        """True if the cap alone may be over the minute's tokens, so that no wait would help."""
        proven = max(_largest_served.get(self._model, 0), _LEAST_KEPT)
        about_tokens = error.limited and means(error.clues, "token_rate")
        return about_tokens and self._cap > proven and not self._raised

    def adapt(self, error: CallError, body: dict[str, Any]) -> bool:
        """Changes the request to avoid a refusal. Returns False if no change would help."""
        if self._cap_may_exceed_quota(error):
            # Only a guess, so a reply that does not fit may still have more room.
            self._cap = max(self._cap // 4, _largest_served.get(self._model, 0), _LEAST_KEPT)
            self._lowered_on_guess = True
            return True
        if error.limited:
            return False
        if means(error.clues, "some_part"):
            self._guesses = self._guesses or self._parts_to_try_without(body)
            self._guess = next(self._guesses, set())
            return bool(self._guess)
        room = self._cap_that_fits(error.clues) if body.keys() & _CAP_NAMES else None
        if room is not None and room < _LEAST_CAP:
            return False
        if room is not None and room < self._cap:
            # At least by half, since the room that is stated may be too hopeful.
            self._cap, self.lowered_by = min(room, max(self._cap // 2, _LEAST_CAP)), error
            return True
        if error.lasting:
            return False
        named = [part for part, sign in _PARTS.items() if re.search(sign, error.clues)]
        # An error's parameter comes first among its clues.
        named.sort(key=lambda part: not re.match(_PARTS[part], error.clues))
        for part in named:
            if (part == "cap" or not error.too_long) and (name := self._name_of(part, body)):
                self._known.add(name)
                return True
        if "logprobs" in body and error.clues and not (error.retry or error.too_long):
            self._known.add("logprobs")  # It is the one part that earlier questions lacked.
            return True
        return False

    def raise_cap(self) -> bool:
        """Raises the token cap after a reply used it up. Returns False if it can go no higher."""
        if self.lowered_by or self.endpoint.provider.embedded or self._cap >= _LARGEST_CAP:
            return False
        if self.endpoint.small:
            self._known.add("small_cap")
        least = 0 if self._lowered_on_guess else self._usual_cap
        self._cap, self._raised = min(max(least, 2 * self._cap), _LARGEST_CAP), True
        return True

    def remember_cap(self) -> None:
        """Keeps the cap that worked, for later questions to the same model."""
        _largest_served[self._model] = max(self._cap, _largest_served.get(self._model, 0))
        if self.lowered_by and self._cap >= _LEAST_KEPT:
            _caps[self._model] = self._cap
        elif self._lowered_on_guess or self._cap > _caps.get(self._model, _LARGEST_CAP):
            _caps[self._model] = min(_largest_served[self._model], _HOSTED_CAP)

    def notes(self) -> list[str]:
        """Returns a sentence for the report about each change that was made."""
        notes: list[str] = [note for part, note in _NOTES.items() if part in self.refused]
        if self._efforts and not self._effort:
            notes.append(Message("The model refused that reasoning_effort, so none was set."))
        elif self._effort != self.endpoint.effort:
            notes.append(
                Message(
                    "The model refused that reasoning_effort, so '{effort}' was set.",
                    effort=self._effort,
                )
            )
        if self.lowered_by or self._lowered_on_guess or self._cap == self._usual_cap < _HOSTED_CAP:
            notes.append(
                Message("The endpoint refused the usual token cap, so a smaller one was set.")
            )
        return notes

    def _cap_that_fits(self, clues: str) -> int | None:
        if (stated := room_in(clues, self._cap)) is not None:
            return stated
        about_cap = re.search(rf"{_PARTS['cap']}|\b{self._cap}\b", clues)
        if about_cap and re.search(_TOO_LARGE, clues) and self._cap >= 2 * _LEAST_CAP:
            return self._cap // 2
        return None

    def _name_of(self, part: str, body: dict[str, Any]) -> str | None:
        """Returns the name under which to remember a refused part, if `body` carried it."""
        if part == "cap":
            return next((name for name in _CAP_NAMES if name in body), None)
        if part == "format":
            return str(body["response_format"]["type"]) if "response_format" in body else None
        if part == "body":
            return part if body.keys() & self.endpoint.provider.body.keys() else None
        if part not in body:
            return None
        return f"{part}={body[part]}" if part == "reasoning_effort" else part

    def _parts_to_try_without(self, body: dict[str, Any]) -> Iterator[set[str]]:
        """Lists the sets of parts to leave out when a refusal names none, the smallest first."""
        formats: list[set[str]] = [set()]
        if sent := self._name_of("format", body):
            formats += [{sent}, {sent, "json_object"}]
        others = [set(self._efforts), body.keys() & {"temperature"}, body.keys() & {"logprobs"}]
        ways = product(formats, *([set(), names] for names in others))
        guesses = dict.fromkeys(frozenset().union(*way) for way in ways)
        return map(set, sorted(filter(None, guesses), key=_count_parts))


def _count_parts(names: frozenset[str]) -> int:
    """Counts the parameters among refused names. All the values of one parameter count once."""
    return len({name.partition("=")[0] for name in names})
