"""How real endpoints misbehave, each over real HTTP."""

import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindspot import BlindspotError, Settings, review
from blindspot.models.choice import models_for
from blindspot.models.replies import BadReply, parse_reply
from blindspot.pipeline.critics.devil_advocate import Objections
from tests.conftest import KEY
from tests.mock_endpoint import (
    DRAFT,
    MEMORY,
    OBJECTIONS,
    MockEndpoint,
    error,
    keep_alive,
    respond,
    silent,
    stream,
)

GOOD = json.dumps(OBJECTIONS)
LONG = DRAFT + "\n\n".join(f"Paragraph {n} weighs the many trade-offs again." for n in range(700))


@pytest.mark.parametrize(
    ("reply", "requests", "advice"),
    [
        (error(401, f"Incorrect API key: {KEY}"), 1, "rejected the key"),
        (error(402, "Payment required"), 1, "no API credit"),
        (error(429, "Quota", type="insufficient_quota"), 1, "billing"),
        (error(429, "Limit", code="project_spend_limit_exceeded"), 1, "billing"),
        (error(404, "Gone", code="model_not_found"), 1, "'mock'.*BLINDSPOT_MODEL"),
        (error(403, "Project has no access", code="model_not_found"), 1, "no API access to it"),
        (error(403, "Forbidden"), 1, "rejected the key"),
        (error(400, "Filtered", code="content_filter"), 1, "content filter"),
        (respond(400, [{"error": {"message": "API key not valid."}}]), 1, "rejected the key"),
        (error(429, "Slow down", {"Retry_After": "3600"}), 1, "wait of 3600 s"),
        (error(503, "Busy", {"x_should_retry": "false"}), 1, "Busy"),
        (respond(502, "<html>Bad gateway</html>", "text/html"), 4, "server error"),
        (respond(200, {"error": {"code": 402, "message": "Credits"}}), 1, "no API credit"),
        (respond(200, {"error": "Unexpected endpoint or method."}), 1, "/v1"),
        (respond(200, "<html>Sign in</html>", "text/html"), 1, "/v1"),
        (respond(200, ""), 4, "empty or malformed"),
        (respond(200, {"choices": [{"message": {"content": None}}]}), 4, "reply was empty"),
        (stream("{", first=[{"error": {"message": "Overloaded"}}]), 4, "Overloaded"),
        (stream(GOOD, finish=None), 4, "cut off"),
        (stream("{}"), 4, "findings: Field required"),
        (stream("", finish="length"), 3, "token limit.*lower reasoning_effort"),
        (stream('{"findings": [', finish="length"), 4, "token limit"),
        (stream("", finish="content_filter"), 1, "content filter"),
        (stream("", refusal="I cannot help"), 1, "declined"),
        (keep_alive, 1, "deadline"),
    ],
)
def test_each_failure_is_named_and_retried_only_if_it_may_pass(endpoint, reply, requests, advice):
    endpoint.script["judge"] = reply
    seconds = 0.3 if reply is keep_alive else 60
    report = review(DRAFT, settings=Settings(nodes={"judge": {"timeout": seconds}}))
    assert report.status == "unjudged" and len(report.findings) == 6
    assert re.search(advice, report.nodes["judge"].error)
    assert len(endpoint.asked("judge")) == requests or reply is keep_alive  # It may end unsent.
    assert KEY not in report.model_dump_json()


@pytest.mark.parametrize(
    "reply",
    [
        stream(GOOD + "\nHope this helps {smile}"),
        stream(f"Here you are:\n```json\n{GOOD}\n```"),
        stream(f'<think>Perhaps {{"findings": [{json.dumps(MEMORY)}]}}</think>{GOOD}'),
        stream(f'Perhaps {{"findings": [{json.dumps(MEMORY)}]}}</think>\n{GOOD}'),
        stream(GOOD, first=[{"choices": []}, {"choices": [{"index": 0}]}, {"id": "azure"}]),
        stream(GOOD + " and so on and", finish="length"),
        respond(200, "\n\n" + json.dumps({"choices": [{"message": {"content": GOOD}}]})),
    ],
)
def test_an_untidy_reply_is_taken_without_another_call(endpoint, reply):
    endpoint.script["da"] = reply
    report = review(DRAFT)
    assert len(report.findings) + len(report.set_aside) == 6
    assert len(endpoint.asked("da")) == 1


def test_quoted_code_survives_a_bare_backslash_with_no_second_call(endpoint):
    evidence = 'It runs """ and ``` and {x} and </think> in C:\\data'
    valid = json.dumps({"findings": [MEMORY | {"evidence": evidence}]})
    endpoint.script["da"] = stream(valid.replace("\\\\", "\\"))
    assert review(DRAFT).findings[0].evidence == evidence and len(endpoint.asked("da")) == 1


def test_a_reply_that_stops_short_is_asked_for_again(endpoint):
    endpoint.script["da"] = [stream(GOOD[:-2])]
    assert review(DRAFT).status == "complete"
    assert "could not be used" in endpoint.asked("da")[1].prompt


@pytest.mark.parametrize("fields", [{"param": "temperature"}, {}])
def test_a_refused_temperature_is_dropped_for_that_model_only_and_remembered(endpoint, fields):
    def refuse(request):
        if request.body["model"] == "odd" and "temperature" in request.body:
            return error(400, "'temperature' does not support 0.2", **fields)
        return None

    endpoint.intercept = refuse
    settings = Settings(nodes={"judge": {"model": "odd"}}, fresh=True)
    for _ in range(2):
        nodes = review(DRAFT, settings=settings).nodes
        assert (nodes["judge"].temperature, nodes["premortem"].temperature) == (None, 0.8)
        assert "refused a temperature" in nodes["judge"].notes[0]
    assert len(endpoint.asked("judge")) == 3


def test_a_request_gives_way_part_by_part(endpoint):
    def refuse(request):
        parts = ("max_completion_tokens", "max_tokens", "response_format", "stream_options")
        name = next((part for part in parts if part in request.body), None)
        return name and respond(400, [{"error": {"message": f'Unknown name "{name}"'}}])

    endpoint.intercept = refuse
    report = review(DRAFT)
    formats = [call.body.get("response_format", {}).get("type") for call in endpoint.asked("da")]
    assert list(dict.fromkeys(formats)) == ["json_schema", "json_object", None]
    assert report.status == "complete" and len(report.nodes["judge"].notes) == 4
    assert len(endpoint.asked("judge")) == 1


def test_the_schema_is_the_strict_subset(endpoint):
    review(DRAFT)
    for call in endpoint.calls:
        schema = json.dumps(call.body["response_format"])
        assert not any(word in schema for word in ("$ref", "maxItems", "minimum", "default"))
        assert schema.count('"additionalProperties": false') == schema.count('"properties"')
        assert not {"n", "stop", "seed"} & call.body.keys()


def test_a_cap_that_overflows_the_context_is_dropped(endpoint):
    said = "maximum context length is 8192 tokens (900 in the messages, 16000 in the completion)"
    endpoint.intercept = lambda r: any("tokens" in k for k in r.body) and error(400, said)
    assert review(DRAFT).status == "complete"


def test_retry_after_is_obeyed(endpoint):
    times = []
    endpoint.intercept = lambda r: times.append(time.monotonic()) if r.node == "da" else None
    endpoint.script["da"] = [error(429, "Slow", {"retry_after_ms": "300"})]
    assert review(DRAFT).status == "complete"
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(400, "Too long", type="exceed_context_size_error"), "larger context"),
        (error(500, "Context size has been exceeded."), "larger context"),
        (stream(GOOD, prompt_tokens=4096), "OLLAMA_CONTEXT_LENGTH"),
    ],
)
def test_a_draft_beyond_the_context_is_refused_never_cut(endpoint, reply, advice):
    endpoint.intercept = lambda request: reply
    with pytest.raises(BlindspotError, match=advice):
        review(LONG)
    assert len(endpoint.calls) == 2


@pytest.mark.parametrize("same_server", [True, False])
def test_a_call_that_waits_at_a_serial_server_gets_its_time_again(endpoint, same_server):
    review(DRAFT.replace("Redis", "Valkey"))  # So that nothing is still to be imported.
    with MockEndpoint() as other:
        waited_at = endpoint if same_server else other
        thoughts = [{"choices": [{"delta": {"reasoning": "Hmm"}}]}] * 40
        endpoint.script["da"] = stream(GOOD, delay=1.6, first=thoughts)
        waited_at.script["pm"] = silent(1.4, endpoint.usual["pm"])
        own = {"base_url": waited_at.url, "model": "mock", "timeout": 1}
        report = review(DRAFT, settings=Settings(nodes={"premortem": own}))
    assert report.nodes["premortem"].state == ("done" if same_server else "failed")


def test_an_unreachable_endpoint_is_named():
    with MockEndpoint() as closed:
        pass
    report = review(DRAFT, settings=Settings(base_url=closed.url, model="m"))
    assert report.status == "skipped" and "cannot be reached" in report.nodes["premortem"].error


def test_keys_and_openai_headers_go_only_where_they_belong(endpoint, monkeypatch):
    monkeypatch.setenv("BLINDSPOT_API_KEY", KEY + "\n")
    monkeypatch.setenv("OPENAI_API_KEY", "secret-1")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-2")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: secret-3\nAuthorization: secret-4")
    with MockEndpoint() as other:
        review(DRAFT, settings=Settings(nodes={"judge": {"base_url": other.url, "model": "m"}}))
    assert endpoint.calls[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(other.calls[0].headers)
    assert not any("secret" in str(call.headers) for call in endpoint.calls + other.calls)


@given(st.text() | st.text('{}[]":,\\ findings<think/>0'))
def test_any_reply_parses_or_is_a_bad_reply(text):
    with pytest.raises(BadReply):
        parse_reply(text, Objections)


@given(st.text(st.characters(exclude_characters="{<")), st.text(), st.text(min_size=1))
def test_a_valid_object_is_found_whatever_surrounds_it(before, after, evidence):
    reply = json.dumps({"findings": [MEMORY | {"evidence": f"x{evidence}"}]})
    assert parse_reply(before + reply + after, Objections) == parse_reply(reply, Objections)


@pytest.mark.parametrize(
    ("url", "model", "host", "local"),
    [
        ("http://localhost:11434/v1", "qwen3:8b", "localhost:11434", True),
        ("http://localhost:11434/v1", "word-cloud", "localhost:11434", True),
        ("http://localhost:11434/v1", "gpt-oss:120b-cloud", "localhost:11434 → ollama.com", False),
        ("http://127.0.0.1:9/v1", "kimi-k2.5:cloud", "127.0.0.1:9 → ollama.com", False),
        ("https://ollama.com/v1", "kimi-k2.5:cloud", "ollama.com", False),
    ],
)
def test_a_cloud_model_behind_a_local_server_is_not_on_this_machine(url, model, host, local):
    profile = models_for(Settings(base_url=url, model=model), ["judge"])["judge"].profile
    assert (profile.host, profile.on_this_machine) == (host, local)
