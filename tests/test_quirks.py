"""Caps, thoughts, reasoning effort and deadlines, as providers' reports describe them."""

import asyncio
import json
import re
import threading
from dataclasses import replace

import pytest

from blindspot import BlindspotError, Settings, review
from blindspot.core.settings import load_settings, write_user_file
from blindspot.models import choice
from blindspot.models.endpoint import client
from blindspot.models.endpoint.address import PROVIDERS, Endpoint, endpoint_for
from blindspot.models.endpoint.quirks import QUIRKS
from blindspot.models.endpoint.request import Request
from blindspot.models.protocol import HELLO, CallError
from tests.mock_endpoint import (
    DRAFT,
    MEMORY,
    OBJECTIONS,
    Loopback,
    QuietHandler,
    error,
    keep_alive,
    respond,
    stream,
)

GOOD = json.dumps(OBJECTIONS)
FIRST_TRY = json.dumps({"findings": [MEMORY]})
GROQ = "Request too large for model `x` on tokens per minute (TPM): Limit 6000, Requested {total}"
AZURE = (
    "Requests to the ChatCompletions_Create Operation have exceeded token rate limit of your "
    "current OpenAI S0 pricing tier."
)
AFFORD = "Requires more credits, or fewer max_tokens. You requested {cap}, but can only afford "


def cap_of(request):
    return request.body.get("max_completion_tokens") or request.body.get("max_tokens") or 10**6


def deltas(field, text, times=1):
    return [{"choices": [{"delta": {field: text}}]}] * times


def test_every_quirk_has_its_link():
    assert all(row["link"].startswith("https://") for rows in QUIRKS.values() for row in rows)


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (413, GROQ),
        (429, GROQ),
        (402, AFFORD + "4500."),
        (
            400,
            "This model's maximum context length is 6000 tokens. However, you requested {cap} "
            "output tokens and your prompt contains at least {hopeful} input tokens.",
        ),
        (400, "max_tokens is too large: {cap}. This model supports at most 4096 completion tokens"),
        (400, "`max_completion_tokens`: above maximum value, expected <= 4500, but got {cap}"),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 6000."),
    ],
)
def test_a_refused_cap_is_made_smaller_once_for_all(endpoint, status, said):
    def refuse(request):
        cap = cap_of(request)
        return cap > 4500 and error(
            status, said.format(cap=cap, total=cap + 1500, hopeful=max(1, 6001 - cap))
        )

    endpoint.intercept = refuse
    report = review(DRAFT)
    (judge,) = endpoint.asked("judge")
    assert report.status == "complete" and 2000 <= cap_of(judge) <= 4500
    assert "a smaller one" in report.nodes["judge"].notes[0]


def test_where_no_cap_would_do_the_real_cause_is_named(endpoint):
    endpoint.intercept = lambda request: error(402, AFFORD + "12.")
    assert "no API credit" in review(DRAFT).nodes["premortem"].error
    endpoint.intercept = lambda request: error(413, GROQ.format(total=cap_of(request) + 9000))
    with pytest.raises(BlindspotError, match="allows in a minute"):
        review(DRAFT)
    assert len(endpoint.calls) == 4


@pytest.mark.parametrize(
    "thinking",
    [
        stream("", finish="length", first=deltas("reasoning_content", "Hmm")),
        stream("<think>Hmm", finish="length"),
        stream("", finish="length"),
    ],
)
def test_a_thinking_model_outgrows_the_compact_cap(endpoint, cli, thinking):
    write_user_file(Settings(compact=True))
    endpoint.intercept = lambda request: thinking if cap_of(request) < 5000 else stream("OK")
    assert cli("doctor")[0] == 0 and [cap_of(call) for call in endpoint.calls] == [8, 16000]


@pytest.mark.parametrize("parts", [["temperature"], ["response_format"], ["reasoning_effort"]])
def test_a_refusal_that_names_no_part_costs_only_the_part_at_fault(endpoint, parts):
    vague = error(404, "No endpoints found that can handle the requested parameters.")
    endpoint.intercept = lambda request: request.body.keys() & set(parts) and vague
    assert review(DRAFT, settings=Settings(reasoning_effort="low")).status == "complete"
    (judge,) = endpoint.asked("judge")
    assert {"temperature", "response_format", "reasoning_effort"} - judge.body.keys() == set(parts)


@pytest.mark.parametrize(
    "reply",
    [
        stream("", first=deltas("reasoning_content", GOOD)),
        respond(200, {"choices": [{"message": {"content": "", "reasoning": GOOD}}]}),
        stream(GOOD, first=deltas("reasoning_content", FIRST_TRY)),
        stream(f"<reasoning>Perhaps</reasoning><reasoning>{FIRST_TRY}</reasoning>1{GOOD}"),
    ],
)
def test_the_answer_is_told_from_the_thoughts(endpoint, reply):
    endpoint.script["da"] = reply
    report = review(DRAFT)
    assert len(report.findings) + len(report.set_aside) == 6 and len(endpoint.asked("da")) == 1


def test_effort_is_set_by_layer_and_node_and_is_part_of_the_cache_key(
    endpoint, cli, draft_file, monkeypatch
):
    def sent(*flags):
        endpoint.calls.clear()
        assert cli("review", draft_file, *flags)[0] == 0
        return {call.node: call.body.get("reasoning_effort") for call in endpoint.calls}

    assert set(sent().values()) == {None}
    write_user_file(Settings(nodes={"judge": {"reasoning_effort": "high"}}))
    assert sent() == {"judge": "high"}
    monkeypatch.setenv("BLINDSPOT_REASONING_EFFORT", "low")
    assert sent() == dict.fromkeys(("da", "pm", "judge"), "low")
    assert set(sent("--reasoning-effort", "none").values()) == {"none"}
    code, _, err = cli("review", draft_file, "--reasoning-effort", "hard")
    assert code == 2 and "'medium'" in err


@pytest.mark.parametrize(
    ("wanted", "taken", "sent", "note"),
    [
        ("none", ["low", "medium"], "low", "so 'low' was set"),
        ("max", ["high", "xhigh"], "xhigh", "so 'xhigh' was set"),
        ("none", ["high"], None, "so none was set"),
    ],
)
def test_a_refused_effort_gives_way_to_the_nearest(endpoint, wanted, taken, sent, note):
    refusal = error(400, "With a temperature, it is unsupported", param="reasoning_effort")
    endpoint.intercept = lambda r: r.body.get("reasoning_effort") not in (*taken, None) and refusal
    judge = review(DRAFT, settings=Settings(reasoning_effort=wanted)).nodes["judge"]
    assert judge.temperature and note in judge.notes[0]
    assert [call.body.get("reasoning_effort") for call in endpoint.asked("judge")] == [sent]
    assert not review(DRAFT, settings=Settings(reasoning_effort=taken[0])).nodes["judge"].notes
    assert endpoint.calls[-1].body["reasoning_effort"] == taken[0]


@pytest.mark.parametrize(("quota", "cap"), [(10_000, 4000), (4000, 2000)])
def test_a_cap_that_azure_counts_against_the_minute_is_made_smaller(endpoint, quota, cap):
    refusal = error(429, AZURE, {"Retry_After": "60"}, code="429")
    endpoint.intercept = lambda request: cap_of(request) + 1500 > quota and refusal
    report = review(DRAFT)
    assert report.status == "complete" and "a smaller one" in report.nodes["judge"].notes[0]
    assert [cap_of(call) for call in endpoint.asked("judge")] == [cap]


def test_a_cap_that_was_lowered_on_a_guess_grows_again_and_is_then_waited_for(endpoint):
    refusal = error(429, AZURE, {"retry_after_ms": "10"})
    endpoint.script["judge"] = [refusal, refusal]
    endpoint.intercept = lambda r: cap_of(r) < 8000 and stream("", finish="length")
    answered = threading.Event()

    def last(request):
        endpoint.usual["da"](request)
        answered.set()

    def afterwards(request):
        answered.wait(60)
        endpoint.usual["pm"](request)

    endpoint.script["da"] = [refusal, None, refusal, last]
    endpoint.script["pm"] = afterwards
    assert review(DRAFT).status == "complete"
    assert [cap_of(call) for call in endpoint.asked("da")] == [16000, 4000, 8000, 8000]
    assert len({cap_of(call) for call in endpoint.asked("judge")}) == 1


@pytest.mark.parametrize(
    ("field", "text", "settings", "advice"),
    [
        ("reasoning_content", "Hmm", {}, None),
        ("content", "Well. ", {}, None),
        ("content", " ", {}, "did not answer.*--timeout.*reasoning_effort"),
        ("reasoning", "Hmm", {"nodes": {"judge": {"timeout": 0.7}}}, "had begun.*--timeout"),
        ("reasoning", "Hmm", {"run_timeout": 0.7}, "raise run_timeout"),
        (None, None, {}, "did not answer"),
    ],
)
def test_only_our_own_deadline_gives_way_to_a_reply_that_is_arriving(
    endpoint, monkeypatch, field, text, settings, advice
):
    endpoint.script["judge"] = error(400, "No")
    review(DRAFT)  # The critics now come from the cache.
    monkeypatch.setattr(choice, "_DEADLINE", 0.7)
    slow = stream({"findings": []}, delay=1.2, first=deltas(field, text, 40))
    endpoint.script["judge"] = [slow if field else keep_alive]
    said = review(DRAFT, settings=Settings(**settings)).nodes["judge"].error
    assert re.search(advice, said) if advice else said is None


@pytest.mark.parametrize("host", ["openai", "services.ai", "cognitiveservices"])
def test_each_of_azures_hosts_gets_its_key(monkeypatch, host):
    def key_for(url):
        return endpoint_for(load_settings(Settings(base_url=url, model="m")), "judge").key

    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    assert key_for(f"https://mine.{host}.azure.com/openai/v1") == "azure-key"
    assert key_for(f"https://mine.{host}.azure.com.example/openai/v1") == ""


def test_anthropics_models_are_listed_with_its_own_headers():
    class Models(QuietHandler):
        def do_GET(self):
            known = self.headers["anthropic-version"] and self.headers["x-api-key"] == "k{0}"
            (respond(200, {"data": [{"id": "claude"}]}) if known else error(400, "No"))(self)

    with Loopback(Models) as server:
        own = Endpoint("", server.origin, "k{0}", provider=PROVIDERS["anthropic"])
        assert asyncio.run(client.list_models(own)) == ["claude"]


def test_only_a_conversation_is_written_to_a_cache_that_charges_for_it():
    endpoint = Endpoint("a-model", PROVIDERS["openai"].base_url, provider=PROVIDERS["openai"])
    request = Request(endpoint, 100, set())
    assert "prompt_cache_options" not in request.body(replace(HELLO, is_conversation=True))
    body = request.body(HELLO)
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert request.adapt(CallError("No", clues="unknown parameter: prompt_cache_options"), body)
    assert "prompt_cache_options" not in request.body(HELLO) and not request.body(HELLO)["store"]
