"""Asking any kind of model one question, with retries, under one deadline."""

import asyncio
import time
from abc import ABC, abstractmethod

from blindspot.core import option_names
from blindspot.core.messages import Message, joined
from blindspot.core.retry import LONGEST_WAIT, RemoteError, with_retries
from blindspot.models.protocol import Answer, Call, CallError, Question, Reply
from blindspot.models.replies import BadReply


class Exchange(ABC):
    """One question to one model. A subclass says how a single attempt is made."""

    def __init__(self, name: str, call: Call) -> None:
        self.name, self.call = name, call
        self.reply_begun = False
        self.last_error: RemoteError | None = None
        self._deadline = asyncio.timeout(None)
        self._correction = ""

    @abstractmethod
    async def attempt(self, question: Question[Reply]) -> Reply:
        """Returns the validated reply, or raises CallError. It is cancelled at the deadline."""

    async def ask(self, question: Question[Reply]) -> Answer[Reply]:
        async def attempt() -> Reply:
            return await self.attempt(question.ending_with(self._correction))

        self.call.on_start()
        started = time.monotonic()
        try:
            async with self._deadline:
                self.set_deadline(self.call.seconds)
                reply = await with_retries(attempt, self._before_retry)()
        except TimeoutError:
            message = self.timeout_message()
            if self.last_error:
                message = joined(message, Message("Before that: {error}", error=self.last_error))
            raise CallError(message) from None
        return Answer(reply, round(time.monotonic() - started, 2))

    def set_deadline(self, seconds: float | None) -> None:
        """Moves the deadline to this many seconds from now. None stops the clock."""
        if not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(None if seconds is None else now + seconds)

    def allowance(self) -> float:
        """The seconds that the model has from now: all of a soft deadline, or what is left."""
        if self.call.soft:
            return self.call.seconds
        return (self._deadline.when() or 0) - asyncio.get_running_loop().time()

    def timeout_message(self) -> str:
        if self.reply_begun and not self.call.soft:
            return Message(
                "{name} had begun its reply, but not finished it, at the deadline of {seconds} s; "
                "raise it with {option}.",
                name=self.name,
                seconds=f"{self.call.seconds:g}",
                option=option_names.TIMEOUT,
            )
        return Message(
            "{name} did not answer within the deadline of {seconds} s; raise it with {option}.",
            name=self.name,
            seconds=f"{self.call.seconds:g}",
            option=option_names.TIMEOUT,
        )

    def reject(self, problem: BadReply, printed: str = "") -> CallError:
        """Returns the error for an unusable reply, and has the next attempt say what was wrong."""
        self._correction = (
            f"\n\nYour last reply could not be used: {problem}. Reply again, briefly, as described."
        )
        message: str = Message(
            "{name} gave no usable reply ({problem}); run again or choose another model.",
            name=self.name,
            problem=problem,
        )
        if printed:
            message = joined(message, Message("It printed: {printed}", printed=printed))
        return CallError(message, retry=True, wait=0)

    def _before_retry(self, error: RemoteError, wait: float) -> None:
        if self.call.soft:
            if wait > LONGEST_WAIT:
                raise gave_up_waiting(error)
            self.set_deadline(wait + self.call.seconds)
        elif error.wait and wait > self.allowance():
            raise CallError(
                Message(
                    "{error} It asks for a wait of {wait} s, past the deadline.",
                    error=error,
                    wait=f"{wait:.0f}",
                )
            )
        self.last_error = error
        self.call.on_retry(str(error))


def gave_up_waiting(error: RemoteError) -> CallError:
    """Returns the error for a refusal that lasts too long to wait out."""
    if error.wait and error.wait > LONGEST_WAIT:
        return CallError(
            Message(
                "{error} It asks for a wait of {wait} s.", error=error, wait=f"{error.wait:.0f}"
            ),
            lasting=True,
        )
    return CallError(
        Message("{error} It has refused every request for over a minute.", error=error),
        lasting=True,
    )
