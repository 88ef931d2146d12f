"""Why a call failed: whether to try again, whether others would fail too, and what to say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blindspot.core import option_names
from blindspot.core.messages import Message
from blindspot.core.text import one_line, shorten
from blindspot.models.endpoint.address import Endpoint
from blindspot.models.endpoint.quirks import means, wait_in
from blindspot.models.protocol import CallError

_BILLING = re.compile(r"insufficient_quota|credit.balance|spend_limit_exceeded|billing_not_active")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum context|prompt is too long|input.{0,30}too long"
    r"|exceeds the maximum number of tokens"
)
_NO_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|not a valid model|(unknown|invalid|no such) model\b"
    r"|model.{0,80}(not found|not exist|decommissioned)"
)
_BAD_KEY = re.compile(r"api.key (not valid|expired)|(invalid|incorrect).api.key")
_FILTERED = re.compile(r"content_filter|moderation|flagged")
_GATEWAY_TIMEOUTS = (408, 504, 524)


def redact(text: str, key: str) -> str:
    """Hides the key, which endpoints repeat in their errors, whole or partly starred out."""
    text = text.replace(key, "[key]") if len(key) >= 8 else text
    return re.sub(r"\b[\w-]{2,12}\*{4,200}[\w-]{0,8}", "[key]", text)


@dataclass(frozen=True)
class _Refusal:
    """An error response, with the key hidden.

    `detail` is what a message quotes of it. `clues` are all its words, in lower case, to be
    searched for its cause.
    """

    status: int
    detail: str
    clues: str

    @property
    def clues_about_request(self) -> str:
        """The clues, if a request in another form might be taken, and otherwise nothing."""
        refuses_a_part = "not supported" in self.clues or "logprobs" in self.clues
        return self.clues if refuses_a_part or self.status in (400, 402, 404, 413, 416, 422) else ""


def explain(endpoint: Endpoint, status: int, body: Any, headers: Mapping[str, str]) -> CallError:
    """Turns an error response into a CallError. `status` is 200 for one inside a success."""
    refusal = _read(endpoint, status, body)
    return _known_cause(endpoint, refusal) or _by_status(endpoint, refusal, headers)


def _read(endpoint: Endpoint, status: int, body: Any) -> _Refusal:
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error", error) if isinstance(error, dict) else error
    fields = error if isinstance(error, dict) else {"message": error}
    if status == 200 and re.fullmatch(r"[45]\d\d", str(fields.get("code")), re.A):
        status = int(fields["code"])
    said = str(fields.get("message") or fields.get("detail") or "")[:4000]
    beside = [str(fields.get(name) or "")[:4000] for name in ("type", "code", "details")]
    # A gateway keeps its provider's own words in the metadata.
    raw = metadata.get("raw") if isinstance(metadata := fields.get("metadata"), dict) else ""
    clues = " ".join([str(fields.get("param")), said, *beside, str(raw)[:4000]])
    clues = one_line(redact(clues, endpoint.key)).lower()
    # A model's name may hold any of the words that are looked for.
    clues = re.sub(rf"(?<![\w-]){re.escape(endpoint.model.lower() or '?')}(?![\w-])", "", clues)
    is_web_page = said.lstrip().startswith("<")
    said = "" if is_web_page else shorten(one_line(redact(said, endpoint.key)), 200)
    return _Refusal(status, f"(HTTP {status}: {said})" if said else f"(HTTP {status})", clues)


def _known_cause(endpoint: Endpoint, refusal: _Refusal) -> CallError | None:
    """Returns the error for a cause that sending the same request again would not mend."""
    host, model = endpoint.host, endpoint.model
    status, detail, clues = refusal.status, refusal.detail, refusal.clues
    if means(clues, "allowance"):
        return CallError(
            Message(
                "The draft needs more tokens than the plan at {host} allows in a minute {detail}; "
                "raise that limit, choose another model, or split the draft.",
                host=host,
                detail=detail,
            ),
            too_long=True,
            clues=clues,
        )
    if status == 402 or _BILLING.search(clues):
        return CallError(
            Message(
                "The account at {host} has no API credit {detail}; "
                "add credit or check billing. A chat subscription does not include API access.",
                host=host,
                detail=detail,
            ),
            lasting=True,
            clues=refusal.clues_about_request,
        )
    if status in (200, 400, 403) and _FILTERED.search(clues):
        return filter_error(endpoint)
    forbidden = status == 403 and not _NO_MODEL.search(clues) and "logprobs" not in clues
    if status == 401 or forbidden or _BAD_KEY.search(clues):
        if endpoint.key:
            message = Message(
                "{host} rejected the key {detail}; check {key}.",
                host=host,
                detail=detail,
                key=option_names.ANY_KEY,
            )
        else:
            message = Message(
                "{host} needs a key {detail}; check {key}.",
                host=host,
                detail=detail,
                key=option_names.ANY_KEY,
            )
        return CallError(message, lasting=True)
    if status == 429 and means(clues, "daily"):
        return CallError(
            Message(
                "The quota for today at {host} is used up {detail}; "
                "run again when it resets, or choose another model.",
                host=host,
                detail=detail,
            ),
            lasting=True,
        )
    if status == 413 or _TOO_LONG.search(clues):
        return CallError(
            Message(
                "The draft is longer than {model} can read {detail}; "
                "choose a model or a server setting with a larger context, or split the draft.",
                model=model,
                detail=detail,
            ),
            too_long=True,
            clues=refusal.clues_about_request,
        )
    if status == 404 or _NO_MODEL.search(clues):
        return CallError(
            Message(
                "{host} has no model '{model}', or the account has no API access to it {detail}; "
                "set {option} to one that {doctor} lists, and check that the base URL ends in "
                "/v1.",
                host=host,
                model=model,
                detail=detail,
                option=option_names.MODEL,
                doctor=option_names.DOCTOR,
            ),
            lasting=True,
            clues=refusal.clues_about_request,
        )
    if "unexpected endpoint" in clues or status in (301, 302, 303, 307, 308, 405):
        return not_an_api(endpoint)
    return None


def _by_status(endpoint: Endpoint, refusal: _Refusal, headers: Mapping[str, str]) -> CallError:
    """Returns the error for a rate limit, a server's fault, or a refusal with no known cause."""
    host, status, detail, clues = endpoint.host, refusal.status, refusal.detail, refusal.clues
    useful = refusal.clues_about_request
    retry = status in (200, 408, 409, 429) or status >= 500
    retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), retry)
    if status == 429 and means(clues, "token_rate"):
        useful = clues
        message = Message(
            "{host} is limiting the tokens that it takes in a minute {detail}; "
            "wait, or raise the deployment's quota.",
            host=host,
            detail=detail,
        )
    elif status == 429:
        message = Message(
            "{host} is limiting the rate of requests {detail}; wait, then run again.",
            host=host,
            detail=detail,
        )
    elif retry:
        message = Message(
            "{host} had a server error {detail}; run again later.", host=host, detail=detail
        )
    else:
        message = Message(
            "{host} refused the request {detail}; check the model and the endpoint.",
            host=host,
            detail=detail,
        )
    wait, limited = wait_in(headers, clues), status == 429
    lasting = limited and not retry
    lost = status in _GATEWAY_TIMEOUTS
    return CallError(
        message, retry=retry, wait=wait, lasting=lasting, limited=limited, lost=lost, clues=useful
    )


def filter_error(endpoint: Endpoint) -> CallError:
    return CallError(
        Message(
            "The content filter at {host} stopped the request; "
            "relax the filter or choose another model.",
            host=endpoint.host,
        )
    )


def not_an_api(endpoint: Endpoint) -> CallError:
    return CallError(
        Message(
            "{host} did not answer as a chat API does; "
            "check {base_url}, which usually ends in /v1.",
            host=endpoint.host,
            base_url=option_names.BASE_URL,
        ),
        lasting=True,
    )
