"""An OpenAI-compatible endpoint as a Model."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from blindspot.core import option_names, retry
from blindspot.core.messages import Message, joined
from blindspot.core.text import digest, estimate_tokens
from blindspot.models.endpoint.address import Endpoint
from blindspot.models.endpoint.failures import redact
from blindspot.models.endpoint.pace import pace_of
from blindspot.models.endpoint.quirks import spacing_in
from blindspot.models.endpoint.request import Request
from blindspot.models.exchange import Exchange, gave_up_waiting
from blindspot.models.protocol import (
    Answer,
    Call,
    CallError,
    Diagnosis,
    Forecast,
    FreeText,
    Profile,
    Question,
    Reply,
    YesOrNo,
    greet,
)
from blindspot.models.replies import (
    BadReply,
    lean_of,
    parse_reply,
    starts_with_thoughts,
    with_schema,
)

if TYPE_CHECKING:
    from blindspot.models.endpoint.client import Completion


@dataclass(frozen=True)
class EndpointModel:
    """`unanswered` holds this review's calls to the same host that have had no text yet."""

    endpoint: Endpoint
    unanswered: set[Exchange] = field(compare=False)

    @property
    def profile(self) -> Profile:
        own = self.endpoint
        return Profile(own.model, own.base_url, own.recipient, own.is_local, own.small, own.effort)

    def forecast(self, tokens: int, calls: int, languages: tuple[str, str]) -> Forecast:
        return Forecast()

    async def ask(self, question: Question[Reply], call: Call) -> Answer[Reply]:
        key = digest("refused", self.endpoint.base_url, self.endpoint.model)
        stored = call.cache and await call.cache.get(key)
        known = set(map(str, stored)) if isinstance(stored, list) else set()
        request = Request(self.endpoint, question.cap, known)
        answer = await EndpointExchange(request, call, self.unanswered).ask(with_schema(question))
        # Only after a success: a part dropped on the way to a failure may not have been the cause.
        if call.cache and request.refused != known:
            await call.cache.set(key, sorted(request.refused))
        return answer

    async def diagnose(self, seconds: float) -> Diagnosis:
        from blindspot.models.endpoint.client import list_models

        models: list[str] = []
        try:
            models = await asyncio.wait_for(list_models(self.endpoint), 10)
        except (CallError, TimeoutError) as error:
            # Not every endpoint lists its models, so only one that cannot be asked is judged by it.
            if not self.endpoint.model and re.search("key|reached|certificate|proxy", str(error)):
                return Diagnosis(False, str(error))
        if not self.endpoint.model:
            return Diagnosis(
                False,
                Message("No model is named; set {option}.", option=option_names.MODEL),
                models,
            )
        return replace(await greet(self, seconds), models=models)


class EndpointExchange(Exchange):
    def __init__(self, request: Request, call: Call, unanswered: set[Exchange]) -> None:
        super().__init__(request.endpoint.model, call)
        self._request, self._endpoint, self._unanswered = request, request.endpoint, unanswered
        self._told_of_limit = False

    async def ask(self, question: Question[Reply]) -> Answer[Reply]:
        answer, request = await super().ask(question), self._request
        request.remember_cap()
        temperature = None if "temperature" in request.refused else question.temperature
        return replace(answer, temperature=temperature, notes=request.notes())

    def timeout_message(self) -> str:
        message, provider = super().timeout_message(), self._endpoint.provider
        if provider.embedded or provider.ignores_effort:
            return message
        advice = Message(
            "A reasoning model answers sooner with a lower {option}.", option=option_names.EFFORT
        )
        return joined(message, advice)

    async def attempt(self, question: Question[Reply]) -> Reply:
        """Waiting out a rate limit, or adapting the request, is part of the same attempt."""
        while True:
            completion = await self._send(self._request.body(question))
            if completion and (reply := self._read(completion, question)) is not None:
                return reply

    async def _send(self, body: dict[str, Any]) -> "Completion | None":
        """Sends one request at the endpoint's pace. Returns None if it should be sent again."""
        # Imported here, so that a cached review never loads the HTTP libraries.
        from blindspot.models.endpoint.client import Completion, complete

        endpoint, call, pace = self._endpoint, self.call, pace_of(self._endpoint.base_url)
        allowance = self.allowance()
        self.set_deadline(None)
        ticket = await pace.wait_for_turn()
        self.set_deadline(allowance)
        completion, refused = Completion(), False

        def on_headers(headers: Mapping[str, str]) -> None:
            pace.answered(ticket, spacing_in(headers))

        if not self.last_error:
            self._unanswered.add(self)
        try:
            await complete(endpoint, body, completion, on_headers, self._on_text)
            return completion
        except CallError as error:
            refused = not error.lost
            if self._request.adapt(error, body):
                return None
            if completion.begun or not (error.limited and error.retry and call.waits_out_limits):
                raise
            if not pace.refused(ticket, endpoint.model, error.wait or retry.FIRST_WAIT):
                raise gave_up_waiting(error) from None
        finally:
            pace.ended(ticket)
            self._unanswered.discard(self)
            tokens = completion.prompt_tokens + completion.completion_tokens
            if tokens or completion.begun or (completion.sent and not refused):
                call.on_spent(tokens or None)
                call.on_cached(completion.cached_tokens)
        self.set_deadline(allowance)  # A rate limit costs none of the deadline.
        if not self._told_of_limit:
            self._told_of_limit = True
            call.on_retry(
                Message(
                    "{host} limits the rate of requests, so calls take turns.", host=endpoint.host
                )
            )
        return None

    def _on_text(self, text: str) -> None:
        self.reply_begun = True
        pace_of(self._endpoint.base_url).served(self._endpoint.model)
        self.set_deadline(self.allowance())
        self._unanswered.discard(self)
        # A server that takes one request at a time has not started on the others yet.
        for other in self._unanswered:
            other.set_deadline(other.call.seconds)
        self.call.on_text(text)

    def _read(self, completion: "Completion", question: Question[Reply]) -> Reply | None:
        """Returns the reply, or None if it hit the token cap and the cap has now been raised."""
        request, is_prose = self._request, issubclass(question.reply, FreeText)
        _require_whole_prompt(self._endpoint, question, completion.prompt_tokens)
        if question.reply is YesOrNo:
            tokens = completion.first_tokens
            weighed = {"lean": lean_of(tokens), "has_probabilities": bool(tokens)}
            return question.reply.model_validate({"text": completion.text, **weighed})
        text, hit_cap = completion.text, completion.finish_reason == "length"
        thinks = completion.thinks or starts_with_thoughts(text) or not text.strip()
        if not (text.strip() or hit_cap or is_prose):
            text = redact(completion.thoughts, self._endpoint.key)  # See quirks.toml.
        # Prose that thoughts have cut short would pass for whole.
        if hit_cap and thinks and is_prose and request.raise_cap():
            return None
        try:
            return parse_reply(text, question.reply)
        except BadReply as problem:
            if not hit_cap:
                raise self.reject(problem) from None
        if (refusal := request.lowered_by) and (refusal.lasting or refusal.too_long):
            raise refusal  # The cap that the endpoint accepts leaves no room for an answer.
        if (thinks or request.has_reduced_cap) and request.raise_cap():
            return None
        if thinks and not self._endpoint.provider.embedded:
            raise CallError(
                Message(
                    "{name} reached its token limit while it was still thinking; "
                    "lower {option}, or choose another model.",
                    name=self.name,
                    option=option_names.EFFORT,
                )
            )
        raise self.reject(BadReply(Message("it reached its token limit before it finished")))


def _require_whole_prompt(endpoint: Endpoint, question: Question[Reply], read: int) -> None:
    """Raises if the server cut the prompt. Ollama does so in silence; only its count tells."""
    sent = sum(estimate_tokens(" ".join(m["content"].split())) for m in question.messages)
    # A context is a power of two, and a cut prompt fills all of it, or half, nearly exactly.
    fills_a_context = any(abs(read - 2**power) <= 6 for power in range(10, 18))
    was_cut = 1000 <= read < sent * (0.95 if fills_a_context else 0.5)
    if was_cut and not endpoint.provider.embedded:
        raise CallError(
            Message(
                "{host} read only {read} of about {sent} tokens, so it cut the draft; "
                "give the server a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH).",
                host=endpoint.host,
                read=f"{read:,}",
                sent=f"{sent:,}",
            ),
            too_long=True,
        )
