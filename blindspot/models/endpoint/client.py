"""One request to an OpenAI-compatible endpoint, with no retries of its own."""

import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
import openai

from blindspot.core import option_names
from blindspot.core.messages import Message
from blindspot.core.network import NetworkError, cause_of, http_client, proxy_login_error
from blindspot.core.text import one_line, shorten
from blindspot.models.endpoint.address import PROVIDERS, Endpoint
from blindspot.models.endpoint.connection import watch
from blindspot.models.endpoint.failures import explain, filter_error, not_an_api, redact
from blindspot.models.endpoint.quirks import THOUGHT_FIELDS
from blindspot.models.protocol import CallError

_MAX_REPLY_CHARS = 400_000


@dataclass
class Completion:
    """What has arrived of a reply. `begun` is true after any text, and `thinks` after thoughts.

    `first_tokens` are the likeliest starts of the reply, each with its log probability.
    """

    text: str = ""
    thoughts: str = ""
    sent: bool = False
    begun: bool = False
    thinks: bool = False
    refusal: str = ""
    finish_reason: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    first_tokens: list[tuple[str, float]] = field(default_factory=list)

    def add(self, chunk: Any, endpoint: Endpoint) -> bool:
        """Adds a stream chunk or a whole response. Returns True if it held text or thoughts."""
        if isinstance(chunk, list):
            raise explain(endpoint, 200, chunk, {})
        usage = chunk.get("usage") or {}
        self.prompt_tokens = int(usage.get("prompt_tokens") or self.prompt_tokens)
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        self.cached_tokens = int(cached or self.cached_tokens)
        # Some leave the thoughts out of the completion, but not out of the total.
        written = int(usage.get("total_tokens") or 0) - self.prompt_tokens
        written = max(written, int(usage.get("completion_tokens") or 0))
        self.completion_tokens = written or self.completion_tokens
        if chunk.get("error"):
            raise explain(endpoint, 200, chunk, {})
        choice = (chunk.get("choices") or [{}])[0]
        if choice.get("error"):
            raise explain(endpoint, 200, choice, {})
        self.first_tokens = self.first_tokens or _likeliest_tokens(choice)
        part = choice.get("delta") or choice.get("message") or {}
        content = part.get("content") or ""
        thought = next(filter(None, map(part.get, THOUGHT_FIELDS)), "")
        if isinstance(content, list):
            thought = thought or [piece for piece in content if "text" not in piece]
            content = "".join(piece.get("text", "") for piece in content)
        self.text += content
        if len(endpoint.key) >= 8 and endpoint.key in self.text[-len(content + endpoint.key) :]:
            self.text = redact(self.text, endpoint.key)
        if isinstance(thought, str) and len(self.thoughts) < _MAX_REPLY_CHARS:
            self.thoughts += thought
        self.thinks |= bool(thought)
        self.refusal += part.get("refusal") or ""
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if len(self.text) > _MAX_REPLY_CHARS:
            raise CallError(
                Message(
                    "{model} would not stop writing; choose another model.", model=endpoint.model
                )
            )
        # Blank text is how some servers keep a connection alive.
        working = bool(content.strip() or str(thought or "").strip())
        self.begun |= working
        return working


def _likeliest_tokens(choice: Any) -> list[tuple[str, float]]:
    """What a chunk's first token might have been, or nothing if it does not say so as usual."""
    try:
        likeliest = choice["logprobs"]["content"][0]["top_logprobs"]
        known = (one for one in likeliest if one["logprob"] is not None)
        return [(str(one["token"]), float(one["logprob"])) for one in known]
    except (LookupError, TypeError, ValueError):
        return []


async def complete(
    endpoint: Endpoint,
    body: dict[str, Any],
    completion: Completion,
    on_headers: Callable[[Mapping[str, str]], None],
    on_text: Callable[[str], None],
) -> None:
    """Sends a request and fills `completion`, which keeps what arrived if the call then fails.

    `on_text` gets the reply so far, each time the model shows that it is working.
    """
    async with aclosing(_receive(endpoint, body, completion, on_headers)) as texts:
        async for text in texts:
            on_text(text)
    if completion.finish_reason == "content_filter":
        raise filter_error(endpoint)
    if completion.refusal:
        said = shorten(one_line(redact(completion.refusal, endpoint.key)), 200)
        raise CallError(
            Message(
                "{model} declined to answer ({said}); choose another model.",
                model=endpoint.model,
                said=said,
            )
        )


async def _receive(
    endpoint: Endpoint,
    body: dict[str, Any],
    completion: Completion,
    on_headers: Callable[[Mapping[str, str]], None],
) -> AsyncGenerator[str]:
    """Yields the reply so far, so that a listener's fault is not taken for the endpoint's."""

    def sent() -> None:
        completion.sent = True

    async with _connect(endpoint, sent) as client:
        # The typed `create` would hide a reply that is not the stream it expects.
        stream = await client.post(
            "/chat/completions",
            body={"model": endpoint.model, **body},
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        async with stream:
            on_headers(stream.response.headers)
            kind = stream.response.headers.get("content-type", "")
            if "html" in kind:
                raise not_an_api(endpoint)
            if "event-stream" in kind:
                async for chunk in stream:
                    if completion.add(chunk, endpoint):
                        yield completion.text
                if not completion.finish_reason:
                    raise _cut_off(endpoint)
            else:  # Some servers answer in one piece, whatever was asked.
                completion.add(json.loads(await stream.response.aread()), endpoint)
                yield completion.text


async def list_models(endpoint: Endpoint) -> list[str]:
    async with _connect(endpoint) as client:
        wanted = endpoint.provider.list_headers
        headers = {name: value.format(key=endpoint.key) for name, value in wanted.items()}
        page = await client.models.list(timeout=10, extra_headers=headers)
        return sorted(one_line(redact(model.id, endpoint.key)) for model in page.data or [])


@asynccontextmanager
async def _connect(
    endpoint: Endpoint, on_sent: Callable[[], None] = lambda: None
) -> AsyncIterator[openai.AsyncOpenAI]:
    """Opens a client whose failures become CallErrors, without their causes, which hold keys."""
    try:
        async with openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            api_key=endpoint.key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=15),
            default_headers=_headers(endpoint),
            http_client=watch(http_client(httpx2.AsyncClient, endpoint.base_url), on_sent),
        ) as client:
            yield client
    except NetworkError as error:
        raise CallError(str(error), lasting=True) from None
    except openai.APIStatusError as error:
        if error.status_code == 407:
            raise CallError(str(proxy_login_error()), lasting=True) from None
        raise explain(endpoint, error.status_code, error.body, error.response.headers) from None
    except openai.APIConnectionError as error:
        if isinstance(error.__cause__, httpx2.RemoteProtocolError | httpx2.ReadError):
            raise _cut_off(endpoint) from None
        if cause := cause_of(error.__cause__, endpoint.base_url):
            raise CallError(str(cause), retry=cause.retry, lasting=True) from None
        raise CallError(
            Message(
                "{host} cannot be reached; check that it is running, and {base_url}.",
                host=endpoint.host,
                base_url=option_names.BASE_URL,
            ),
            retry=True,
            lasting=not endpoint.provider.embedded,
        ) from None
    except openai.APIError as error:
        raise explain(endpoint, 200, error.body or error.message, {}) from None
    except httpx2.HTTPError:
        raise _cut_off(endpoint) from None
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        raise CallError(
            Message(
                "{host} sent an empty or malformed response; check {base_url}.",
                host=endpoint.host,
                base_url=option_names.BASE_URL,
            ),
            retry=True,
        ) from None


def _cut_off(endpoint: Endpoint) -> CallError:
    return CallError(
        Message("The reply from {host} was cut off; run again.", host=endpoint.host),
        retry=True,
        lost=True,
    )


def _headers(endpoint: Endpoint) -> dict[str, Any]:
    """Returns overrides that keep the SDK from sending OpenAI's own headers to other hosts."""
    meant_for = os.environ.get("OPENAI_BASE_URL") or PROVIDERS["openai"].base_url
    if endpoint.base_url == meant_for.strip().rstrip("/"):
        return {}
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = ["OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0] for line in custom)]
    dropped = {
        n.strip(): openai.omit for n in names if n.strip().lower() not in ("", "authorization")
    }
    return {**dropped, "Authorization": f"Bearer {endpoint.key or 'none'}"}
