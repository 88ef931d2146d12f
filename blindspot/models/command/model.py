"""A command as a Model: each question with its retries, under one deadline."""

import asyncio
import re
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.text import digest
from blindspot.models.command.failures import excerpt, failure, known_failure
from blindspot.models.command.line import Command
from blindspot.models.command.process import OUTPUT_LIMIT, run
from blindspot.models.command.program import locate
from blindspot.models.command.prompt import own_words, prompt_for
from blindspot.models.protocol import (
    Answer,
    Call,
    CallError,
    Diagnosis,
    Forecast,
    Profile,
    Question,
    Reply,
    greet,
)
from blindspot.models.replies import BadReply, parse_reply

_RETRIES = 3
_FIRST_WAIT = 0.5
# Longer text is the model's own, which may well speak of quotas and logins.
_LONGEST_NOTICE = 300
_NO_MODEL = re.compile(r"(unknown|invalid) model|model.{0,80}not (found|exist|supported)", re.I)
# For the whole process: each review in the dashboard has its own thread and event loop.
_places = threading.Semaphore(4)


@dataclass(frozen=True)
class CommandModel:
    command: Command

    @property
    def profile(self) -> Profile:
        own, label = self.command, self.command.client.label
        if own.is_preset:
            name = f"{own.model} via {label}" if own.model else label
            address, host = own.client.name, f"{label} and its model provider"
        else:
            name, address, host = label, digest(own.setting)[:12], f"your command {label}"
        return Profile(name, f"command:{address}", host, on_this_machine=False, small=False)

    def forecast(self, tokens: int, calls: int, languages: tuple[str, str]) -> Forecast:
        return Forecast(caution=self._caution)

    async def ask(self, question: Question[Reply], call: Call) -> Answer[Reply]:
        program = locate(self.command.client, self.command.arguments)
        async with _place():
            call.on_start()
            started = time.monotonic()
            reply = await self._with_retries(program, question, call)
        return Answer(reply, round(time.monotonic() - started, 2), None, [])

    async def diagnose(self, seconds: float) -> Diagnosis:
        try:
            program = locate(self.command.client, self.command.arguments)
            greeting = await greet(self, seconds)
        except BlindspotError as error:
            return Diagnosis(False, str(error))
        parts = [greeting.message, f"(The program is {program}.)", self._caution]
        return Diagnosis(greeting.ok, " ".join(filter(None, parts)))

    @property
    def _caution(self) -> str:
        if self.command.model and not self.command.is_preset:
            return "The model setting reaches only a preset; name the model in your command line."
        return ""

    async def _with_retries(self, program: Path, question: Question[Reply], call: Call) -> Reply:
        label, ends = self.command.client.label, time.monotonic() + call.seconds
        asked, attempt = question, 0
        while True:
            try:
                return await self._once(program, asked, call, ends - time.monotonic())
            except BadReply as problem:
                wait, error = 0.0, CallError(f"{label} gave no usable reply: {problem}")
                asked = question.ending_with(
                    f"\n\nYour last reply could not be used: {problem.__cause__}."
                )
            except CallError as failed:
                if not failed.retry:
                    raise
                wait, error = _FIRST_WAIT * 2**attempt, failed
            if call.soft:
                ends = time.monotonic() + wait + call.seconds
            if attempt == _RETRIES or time.monotonic() + wait >= ends:
                raise error
            attempt += 1
            call.on_retry(str(error))
            await asyncio.sleep(wait)

    async def _once(
        self, program: Path, question: Question[Reply], call: Call, seconds: float
    ) -> Reply:
        own, client = self.command, self.command.client
        prompt = prompt_for(question, client.mentions)
        words = [str(program), *own.arguments]
        try:
            ending = await run(words, prompt, own, seconds)
        except asyncio.CancelledError:
            call.on_spent(None)
            raise
        except OSError as error:
            raise BlindspotError(
                f"{client.label} could not be started ({error.strerror}); check that it runs in "
                "a terminal, and that the temporary folder has room."
            ) from None
        if ending.flooded or not ending.status:
            call.on_spent(None)
        if ending.flooded:
            raise CallError(
                f"{client.label} printed more than {OUTPUT_LIMIT // 2**20} MB and was stopped; "
                "make it print only the reply."
            )
        output = own_words(ending.output, prompt, client.mentions)
        errors = own_words(ending.errors, prompt, client.mentions)
        if ending.status is None:
            earlier = known_failure(client, errors)
            raise CallError(
                f"{client.label} did not answer within the deadline of {call.seconds:g} s; raise "
                f"it with --timeout or in Settings.{f' Before that: {earlier}' if earlier else ''}"
            )
        if ending.status:
            printed = f"{errors}\n{output}"
            fault = failure(client, ending.status, printed)
            explained = known_failure(client, printed) or _NO_MODEL.search(errors[-2000:])
            if explained:
                raise _lasting(fault)
            call.on_spent(None)  # Its own time limit, perhaps: nothing says that it was refused.
            raise fault
        try:
            reply = parse_reply(output, question.reply)
        except BadReply as problem:
            notice = output.strip() or errors[-_LONGEST_NOTICE:]
            is_notice = len(notice) <= _LONGEST_NOTICE and "{" not in notice
            if is_notice and (known := known_failure(client, notice)):
                raise _lasting(known) from None
            began = f" It printed: {excerpt(output)}" if output.strip() else ""
            raise BadReply(f"{problem}; run again or choose another model.{began}") from problem
        call.on_text(output)
        return reply


def _lasting(error: CallError) -> CallError:
    """A login, a quota, an option or a model is the same for every draft."""
    error.lasting = not (error.retry or error.too_long)
    return error


@asynccontextmanager
async def _place() -> AsyncIterator[None]:
    while not _places.acquire(blocking=False):
        await asyncio.sleep(0.05)
    try:
        yield
    finally:
        _places.release()
