"""The embedded model, as a Model."""

import importlib.util
from dataclasses import dataclass, field, replace

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import estimate_tokens
from blindspot.models.embedded.catalogue import LocalModel, local_model
from blindspot.models.embedded.server import Turn
from blindspot.models.embedded.weights import is_on_disk, was_converted, weights_path
from blindspot.models.endpoint.address import EMBEDDED, Endpoint, Provider
from blindspot.models.endpoint.model import EndpointExchange
from blindspot.models.endpoint.request import Request
from blindspot.models.protocol import (
    Answer,
    Call,
    Diagnosis,
    Download,
    Forecast,
    Profile,
    Question,
    Reply,
    greet,
)
from blindspot.models.replies import with_schema

# Beyond the draft: a small node's longest task and reply, and a usual node's tokens.
_NODE_TOKENS = 2500
_USUAL_READ, _USUAL_WRITTEN = 200, 110
# A small model needs its unlikeliest words cut off.
_BODY = {"chat_template_kwargs": {"enable_thinking": False}, "min_p": 0.1}
# A line holds one sentence, so a full stop inside it must belong to a name or a number. Every usual
# way to end a line is allowed: denied its own, a model writes on and on.
_LINE = r"""
line ::= "**" [^\n*:]+ "**: " opening inside+ [.。] [")”）」]? " "{0,2}
inside ::= [^\n.。] | "." [a-z0-9_,)/] | [A-Z] "." [A-Z]
gap ::= "\n"{1,2}
"""
_CONVERTED = Message("The weights were converted from the publisher's safetensors and quantised.")


@dataclass(frozen=True)
class EmbeddedModel:
    weights: LocalModel
    small: bool
    turn: Turn = field(compare=False)

    @property
    def profile(self) -> Profile:
        return Profile(self.weights.name, EMBEDDED, "", on_this_machine=True, small=self.small)

    def forecast(self, tokens: int, calls: int, languages: tuple[str, str]) -> Forecast:
        _check_installed()
        model = self.weights
        if tokens + _NODE_TOKENS > model.context:
            raise BlindspotError(
                Message(
                    "The draft is about {tokens} tokens, and {model} can review {context}; "
                    "use an endpoint with a larger context, or split the draft.",
                    tokens=f"{tokens:,}",
                    model=model.name,
                    context=f"{model.context - _NODE_TOKENS:,}",
                )
            )
        # On two slow cores a 3B model reads 18 tokens a second and writes 6; both slow with length.
        read, written = tokens + calls * _USUAL_READ, calls * _USUAL_WRITTEN
        if languages[1] == "ja":
            written *= 2
        seconds = round((read / 18 + written / 6) * (1 + read / 12000) * model.billions / 3) + 5
        download = None if is_on_disk(model) else Download(model.size, model.fallback_size)
        if model.lists(languages):
            return Forecast(seconds, download=download)
        caution = Message(
            "{model} does not list this draft's language, so its findings will be weaker; "
            "set {option} to {better}, or use an endpoint.",
            model=model.name,
            better=local_model(None).name,
            option=option_names.LOCAL_MODEL,
        )
        return Forecast(seconds, caution, download)

    async def ask(self, question: Question[Reply], call: Call) -> Answer[Reply]:
        _check_installed()
        question = with_schema(question)
        # Room for the prompt even where the estimate of its length is well short.
        room = round(sum(estimate_tokens(m["content"]) for m in question.messages) * 1.4)
        async with self.turn.server(self.weights, room + question.cap, call) as server:
            body = _BODY | _list_grammar(question.lines, question.opening)
            llama_cpp = Provider(cap="max_tokens", body=body, embedded=True)
            endpoint = Endpoint(
                self.weights.name, server.base_url, server.key, self.small, llama_cpp
            )
            request = Request(endpoint, question.cap, known=set())
            answer = await EndpointExchange(request, call, unanswered=set()).ask(question)
        if was_converted(self.weights):
            return replace(answer, notes=[*answer.notes, _CONVERTED])
        return answer

    async def diagnose(self, seconds: float) -> Diagnosis:
        try:
            _check_installed()
        except BlindspotError as error:
            return Diagnosis(False, str(error))
        if not weights_path(self.weights).exists():
            return Diagnosis(True, Message("Not fetched yet; the first review downloads it."))
        return await greet(self, seconds)


def _check_installed() -> None:
    if not importlib.util.find_spec("xllamacpp"):
        raise BlindspotError(
            Message(
                "The embedded model needs xllamacpp, which is not installed and has no build for "
                "Windows on ARM or Alpine; use an endpoint, such as Ollama on this machine."
            )
        )


def _list_grammar(lines: int, opening: str) -> dict[str, str | float]:
    """Returns the options that hold a reply to a numbered list, with no preface or remark."""
    if not lines:
        return {}
    outline = " gap ".join(f'"{number}. " line' for number in range(1, lines + 1))
    grammar = f'root ::= {outline}{_LINE}opening ::= "{opening}"\n'
    return {"grammar": grammar, "presence_penalty": 0.5}
