"""An endpoint as a Model: each question with its retries, under one deadline."""

import asyncio
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from blindspot.core.text import digest, estimate_tokens
from blindspot.models.endpoint.address import Endpoint
from blindspot.models.endpoint.deadline import Queue as Queue
from blindspot.models.endpoint.deadline import allow, seconds_left
from blindspot.models.endpoint.failures import redact
from blindspot.models.endpoint.pace import LONGEST_WAIT, pace_of
from blindspot.models.endpoint.quirks import spacing_in
from blindspot.models.endpoint.request import Request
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
    greet,
)
from blindspot.models.replies import BadReply, parse_reply, starts_with_thoughts, with_schema

if TYPE_CHECKING:
    from blindspot.models.endpoint.client import Completion

_RETRIES = 3
_FIRST_WAIT = 0.5


@dataclass(frozen=True)
class EndpointModel:
    endpoint: Endpoint
    queue: Queue = field(compare=False)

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
        exchange = Exchange(self.endpoint, call, set(known), self.queue)
        answer = await exchange.ask(with_schema(question))
        # Only after a success: a part dropped on the way to a failure may not have been the cause.
        if call.cache and exchange.refused != known:
            await call.cache.set(key, sorted(exchange.refused))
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
            return Diagnosis(False, "No model is named; set BLINDSPOT_MODEL or choose one.", models)
        return replace(await greet(self, seconds), models=models)


@dataclass
class Exchange:
    """`refused` holds the parts of a request that this model rejects, and grows as we learn."""

    endpoint: Endpoint
    call: Call
    refused: set[str] = field(default_factory=set)
    queue: Queue = field(default_factory=Queue)
    _begun: bool = False
    _last_error: CallError | None = None

    async def ask(self, question: Question[Reply]) -> Answer[Reply]:
        self.call.on_start()
        started = time.monotonic()
        request = Request(self.endpoint, question.cap, self.refused)
        try:
            async with asyncio.timeout(self.call.seconds) as deadline:
                reply = await self._with_retries(question, request, deadline)
        except TimeoutError:
            raise self._late() from None
        self.refused = request.refused
        applied = None if "temperature" in self.refused else question.temperature
        return Answer(reply, round(time.monotonic() - started, 2), applied, request.served())

    def _late(self) -> CallError:
        model, seconds = self.endpoint.model, self.call.seconds
        if self._begun and not self.call.soft:
            message = (
                f"{model} had begun its reply, but not finished it, at the deadline of "
                f"{seconds:g} s; raise it with --timeout or in Settings."
            )
        else:
            message = (
                f"{model} did not answer within the deadline of {seconds:g} s; "
                "raise it with --timeout or in Settings."
            )
        if not (self.endpoint.provider.ours or self.endpoint.provider.ignores_effort):
            message += " A reasoning model answers sooner with a lower reasoning_effort."
        earlier = f" Before that: {self._last_error}" if self._last_error else ""
        return CallError(message + earlier)

    async def _with_retries(
        self, question: Question[Reply], request: Request, deadline: asyncio.Timeout
    ) -> Reply:
        asked, attempt = question, 0
        while True:
            try:
                return await self._once(asked, request, deadline)
            except BadReply as problem:
                error = CallError(
                    f"{self.endpoint.model} gave no usable reply ({problem}); "
                    "run again or choose another model.",
                    retry=True,
                    wait=0,
                )
                asked = question.ending_with(
                    f"\n\nYour last reply could not be used: {problem}. "
                    "Reply again, briefly, as described."
                )
            except CallError as failure:
                error = failure
            if not error.retry or attempt == _RETRIES:
                raise error
            backoff = _FIRST_WAIT * 2**attempt * random.uniform(1, 1.25)
            wait = backoff if error.wait is None else error.wait
            if self.call.soft:
                allow(deadline, self.call.seconds)
                if wait > LONGEST_WAIT:
                    raise _unrelenting(error)
            if error.wait and wait > seconds_left(deadline):
                raise CallError(f"{error} It asks for a wait of {wait:.0f} s, past the deadline.")
            attempt, self._last_error = attempt + 1, error
            self.call.on_retry(str(error))
            await asyncio.sleep(wait)

    async def _once(
        self, question: Question[Reply], request: Request, deadline: asyncio.Timeout
    ) -> Reply:
        while True:
            body = request.body(question)
            try:
                completion = await self._in_turn(request, body, deadline)
                break
            except CallError as error:
                if not request.give_way(error, body):
                    raise
        _require_whole_prompt(self.endpoint, question, completion.prompt_tokens)
        text, cut = completion.text, completion.finish_reason == "length"
        thinks = completion.thinks or starts_with_thoughts(text) or not text.strip()
        if not (text.strip() or cut or issubclass(question.reply, FreeText)):
            text = redact(completion.thoughts, self.endpoint.key)  # See quirks.toml.
        # Prose that thoughts have cut short would pass for whole.
        if cut and thinks and issubclass(question.reply, FreeText) and request.make_room_to_think():
            return await self._once(question, request, deadline)
        try:
            return parse_reply(text, question.reply)
        except BadReply:
            if not cut:
                raise
        if (refusal := request.lowered_by) and (refusal.lasting or refusal.too_long):
            raise refusal  # The cap that it would take leaves no room for an answer.
        if (thinks or request.is_cramped) and request.make_room_to_think():
            return await self._once(question, request, deadline)
        if thinks and not self.endpoint.provider.ours:
            raise CallError(
                f"{self.endpoint.model} reached its token limit while it was still thinking; "
                "lower reasoning_effort, or choose another model."
            )
        raise BadReply("it reached its token limit before it finished")

    async def _in_turn(
        self, request: Request, body: dict[str, Any], deadline: asyncio.Timeout
    ) -> "Completion":
        """Sends at the endpoint's pace. Neither a wait for it nor a refusal costs the deadline."""
        # Imported here, so that a cached review never pays for it.
        from blindspot.models.endpoint.client import Completion, complete

        endpoint, call = self.endpoint, self.call
        pace, told = pace_of(endpoint.base_url), False
        left = call.seconds if call.soft else seconds_left(deadline)

        def answered(headers: Mapping[str, str]) -> None:
            pace.answered(ticket, spacing_in(headers))

        def heard(text: str) -> None:
            self._begun = True
            pace.served(endpoint.model)
            self.queue.leave(deadline)
            self.queue.heard_from(endpoint.host)
            if call.soft:
                allow(deadline, call.seconds)
            call.on_text(text)

        while True:
            allow(deadline, None)
            ticket, completion, refused = await pace.turn(), Completion(), False
            allow(deadline, left)
            if not self._last_error:
                self.queue.join(deadline, endpoint.host, call.seconds)
            try:
                await complete(endpoint, body, completion, answered, heard)
                return completion
            except CallError as error:
                refused = not error.lost
                worth_waiting = error.limited and error.retry and not request.may_overdraw(error)
                if completion.begun or not (worth_waiting and call.waits):
                    raise
                if not pace.refused(ticket, endpoint.model, error.wait or _FIRST_WAIT):
                    raise _unrelenting(error) from None
            finally:
                pace.ended(ticket)
                self.queue.leave(deadline)
                tokens = completion.prompt_tokens + completion.completion_tokens
                if tokens or completion.begun or (completion.sent and not refused):
                    call.on_spent(tokens or None)
            if not told:
                told = True
                call.on_retry(f"{endpoint.host} limits the rate of requests, so calls take turns.")


def _unrelenting(error: CallError) -> CallError:
    if error.wait and error.wait > LONGEST_WAIT:
        return CallError(f"{error} It asks for a wait of {error.wait:.0f} s.", lasting=True)
    return CallError(f"{error} It has refused every request for over a minute.", lasting=True)


def _require_whole_prompt(endpoint: Endpoint, question: Question[Reply], read: int) -> None:
    """Ollama drops what exceeds its context and answers 200; only its token count tells."""
    sent = sum(estimate_tokens(" ".join(m["content"].split())) for m in question.messages)
    # A context is a power of two, and a cut prompt fills all of it, or half, nearly exactly.
    fills_a_context = any(abs(read - 2**power) <= 6 for power in range(10, 18))
    was_cut = 1000 <= read < sent * (0.95 if fills_a_context else 0.5)
    if was_cut and not endpoint.provider.ours:
        raise CallError(
            f"{endpoint.host} read only {read:,} of about {sent:,} tokens, so it cut the draft; "
            "give the server a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH).",
            too_long=True,
        )
