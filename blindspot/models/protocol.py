"""What the rest of Blindspot knows of a model: a question in, validated data out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, Self, TypeVar

from pydantic import BaseModel

from blindspot.core.cache import Cache
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, ignore
from blindspot.core.messages import Message, joined
from blindspot.core.retry import RemoteError

Reply = TypeVar("Reply", bound=BaseModel)


class FreeText(BaseModel):
    """The reply type of a question that asks for prose. A subclass may validate the text."""

    text: str


class YesOrNo(FreeText):
    """The reply type of a question that is answered by how likely its first word is to be Yes.

    `lean` is log P(Yes) - log P(No). It is None if the reply would start with another word, or
    if the model gives no probabilities at all.
    """

    lean: float | None = None
    has_probabilities: bool = False


@dataclass(frozen=True)
class Question(Generic[Reply]):
    """The messages for a model, and the class that its answer must fit.

    `cap` bounds a small model's answer, in tokens. `lines` is the length of a numbered list, and
    `opening` starts the sentence on each of its lines, where a model can be held to that.
    `is_conversation` says that later questions extend this one, so a provider should cache it.
    """

    messages: list[dict[str, str]]
    reply: type[Reply]
    temperature: float
    cap: int = 1500
    japanese: bool = False
    lines: int = 0
    opening: str = ""
    is_conversation: bool = False

    def ending_with(self, text: str) -> Self:
        *earlier, last = self.messages
        return replace(self, messages=[*earlier, last | {"content": last["content"] + text}])

    def continued(self, answer: str, text: str) -> Self:
        """The next turn: these messages, the model's answer to them, and more from us."""
        turn = [{"role": "assistant", "content": answer}, {"role": "user", "content": text}]
        return replace(self, messages=[*self.messages, *turn])


@dataclass(frozen=True)
class Call:
    """The deadline and the listeners of one question.

    The deadline is `seconds` after `on_start`. A `soft` one starts again with each request, and
    whenever the model writes. `on_spent` gets the tokens of each request that was sent and not
    refused, or None if it gave no count. `on_cached` gets those that the provider had cached.
    """

    seconds: float
    cache: Cache | None = None
    emit: Emit = ignore
    on_start: Callable[[], None] = lambda: None
    on_text: Callable[[str], None] = lambda text: None
    on_retry: Callable[[str], None] = lambda reason: None
    on_spent: Callable[[int | None], None] = lambda tokens: None
    soft: bool = False
    waits_out_limits: bool = True
    on_cached: Callable[[int], None] = lambda tokens: None


@dataclass(frozen=True)
class Answer(Generic[Reply]):
    reply: Reply
    seconds: float
    temperature: float | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Profile:
    """What is known of a model before it is called. `address` and `name` together identify it.

    `host` is empty if no server is involved.
    `on_this_machine` with a `host` says only where that server is: it could still be a gateway.
    `effort` is the reasoning effort that it is asked for, if it takes one.
    """

    name: str
    address: str
    host: str
    on_this_machine: bool
    small: bool
    effort: str = ""


@dataclass(frozen=True)
class Download:
    """A download's size in bytes. `fallback_size` applies where the hub has no ready build."""

    size: int | None = None
    fallback_size: int | None = None


@dataclass(frozen=True)
class Forecast:
    """What to expect of a review on one model: its time, a warning, and any download."""

    seconds: int | None = None
    caution: str = ""
    download: Download | None = None


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    message: str
    models: list[str] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class CallError(RemoteError):
    """A model call failed.

    `lasting` means that any other call would fail too, whatever its draft, and `limited` that a
    rate limit refused it. `clues` is what the endpoint said, if another request might be taken.
    `lost` means that the request was not refused: its answer never came, and may still be billed.
    """

    too_long: bool = False
    lasting: bool = False
    limited: bool = False
    lost: bool = False
    clues: str = ""


class NoModel(BlindspotError):
    """The model cannot be fetched or started, for any draft."""


class TooLong(BlindspotError):
    """The model cannot hold the draft. It took `tokens` to find that out."""

    def __init__(self, message: str | None, tokens: int = 0) -> None:
        super().__init__(message)
        self.tokens = tokens


class Model(Protocol):
    @property
    def profile(self) -> Profile: ...

    def forecast(self, tokens: int, calls: int, languages: tuple[str, str]) -> Forecast:
        """Estimates a review of a draft of this size. `languages` are its own and the findings'.

        Raises BlindspotError if the draft is known not to fit.
        """

    async def ask(self, question: Question[Reply], call: Call) -> Answer[Reply]:
        """Asks one question. Raises CallError, or BlindspotError if the model cannot start."""

    async def diagnose(self, seconds: float) -> Diagnosis: ...


HELLO = Question([{"role": "user", "content": "Reply with the word OK."}], FreeText, 0.2, cap=8)


async def greet(model: Model, seconds: float) -> Diagnosis:
    """Asks for one word, to see whether the model answers."""
    try:
        answer = await model.ask(HELLO, Call(seconds, waits_out_limits=False))
    except CallError as error:
        return Diagnosis(False, str(error))
    speed = Message("Answers in {seconds} s.", seconds=f"{answer.seconds:.1f}")
    return Diagnosis(True, joined(speed, *answer.notes))
