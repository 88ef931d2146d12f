"""A command as a Model."""

import asyncio
import threading
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message, joined, system_cause
from blindspot.core.text import digest
from blindspot.models.command.failures import excerpt, failure, known_failure
from blindspot.models.command.line import Command
from blindspot.models.command.process import OUTPUT_LIMIT, CommandRun
from blindspot.models.command.program import locate
from blindspot.models.command.prompt import clean_output, prompt_for
from blindspot.models.exchange import Exchange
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

# Longer text is the model's own, which may well speak of quotas and logins.
_LONGEST_NOTICE = 300
# For the whole process: each review in the dashboard has its own thread and event loop.
_slots = threading.Semaphore(4)


@dataclass(frozen=True)
class CommandModel:
    """Answers each question by running a program once. At most four run at a time."""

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
        while not _slots.acquire(blocking=False):
            await asyncio.sleep(0.05)
        try:
            return await CommandExchange(program, self.command, call).ask(question)
        finally:
            _slots.release()

    async def diagnose(self, seconds: float) -> Diagnosis:
        try:
            program = locate(self.command.client, self.command.arguments)
            greeting = await greet(self, seconds)
        except BlindspotError as error:
            return Diagnosis(False, str(error))
        where = Message("(The program is {program}.)", program=program)
        return Diagnosis(greeting.ok, joined(greeting.message, where, self._caution))

    @property
    def _caution(self) -> str:
        if self.command.model and not self.command.is_preset:
            return Message(
                "The model setting reaches only a preset; name the model in your command line."
            )
        return ""


class CommandExchange(Exchange):
    def __init__(self, program: Path, command: Command, call: Call) -> None:
        super().__init__(command.client.label, call)
        self._program, self._command = program, command

    async def attempt(self, question: Question[Reply]) -> Reply:
        client, run = self._command.client, CommandRun(self._program, self._command)
        prompt = prompt_for(question, client.mentions)
        try:
            status = await run.run(prompt)
        except asyncio.CancelledError:
            self.call.on_spent(None)
            errors = clean_output(run.errors, prompt, client.mentions)
            self.last_error = known_failure(client, errors) or self.last_error
            raise
        except OSError as error:
            raise BlindspotError(
                Message(
                    "{client} could not be started ({cause}); "
                    "check that it runs in a terminal, and that the temporary folder has room.",
                    client=client.label,
                    cause=system_cause(error),
                )
            ) from None
        output = clean_output(run.output, prompt, client.mentions)
        errors = clean_output(run.errors, prompt, client.mentions)
        if status:
            fault = failure(client, status, errors, output)
            if not (fault.lasting or fault.retry or fault.too_long):
                self.call.on_spent(None)  # Nothing says that the provider refused it.
            raise fault
        self.call.on_spent(None)
        if status is None:
            raise CallError(
                Message(
                    "{client} printed more than {output_limit} MB and was stopped; "
                    "make it print only the reply.",
                    client=client.label,
                    output_limit=OUTPUT_LIMIT // 2**20,
                )
            )
        try:
            reply = parse_reply(output, question.reply)
        except BadReply as problem:
            notice = output.strip() or errors[-_LONGEST_NOTICE:]
            is_notice = len(notice) <= _LONGEST_NOTICE and "{" not in notice
            if is_notice and (known := known_failure(client, notice)):
                raise known from None
            raise self.reject(problem, excerpt(output)) from None
        self.call.on_text(output)
        return reply
