"""A model that reasons in silence. The limits are scaled down."""

import asyncio
import socket

import pytest

from blindspot import Settings, review
from blindspot.core.events import SILENT, NodeChanged, Notice
from blindspot.core.progress import Progress
from blindspot.core.settings import load_settings
from blindspot.draft.reader import read_draft
from blindspot.mcp.progress import _message
from blindspot.models import choice
from blindspot.models.endpoint import connection
from blindspot.pipeline import activity
from blindspot.pipeline.plan import make_plan
from blindspot.service.running import review_unstored
from tests.mock_endpoint import DRAFT, MockEndpoint, error, keep_alive, silent, stream


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(activity, "_QUIET_SECONDS", 0.05)


@pytest.mark.parametrize("source", [{"base_url": "http://h/v1", "model": "m"}, {"command": "llm"}])
@pytest.mark.parametrize(("repo", "calls_in_turn"), [(False, 3), (True, 7)])
def test_the_defaults_allow_every_call_over_five_minutes(source, repo, calls_in_turn, tmp_path):
    (tmp_path / "app.py").write_text("pass")
    plan = make_plan(read_draft(DRAFT), Settings(**source, repo=repo and tmp_path))
    assert all(plan.deadline(node) >= 600 for node in plan.models)
    assert plan.run_deadline > 600 * calls_in_turn


@pytest.mark.parametrize("way", ["before headers", "after headers", "between keep-alives"])
def test_silence_is_shown_until_text_arrives_and_the_clock_runs_on(endpoint, way):
    endpoint.script["judge"] = silent(0.4, endpoint.usual["judge"], way)
    progress, seen = Progress(), []

    def listen(event):
        progress.apply(event)
        if isinstance(event, NodeChanged) and event.node == "judge":
            seen.append((event.state, event.message, progress.nodes["judge"].since))

    done = asyncio.run(review_unstored(read_draft(DRAFT), load_settings(), listen))
    assert done.report.status == "complete" and not done.report.warnings
    states, messages, clocks = zip(*seen, strict=True)
    assert states == ("running", "running", "running", "done")
    assert messages == ("", SILENT, "", "") and len(set(clocks[:3])) == 1


def test_the_terminal_and_an_agent_are_told(endpoint, cli, draft_file):
    endpoint.script["judge"] = silent(0.3, endpoint.usual["judge"])
    assert f"Judge: running. {SILENT}" in cli("review", draft_file)[2]
    assert SILENT in cli("review", draft_file.parent, "--fresh")[2]
    assert SILENT in _message(NodeChanged(node="judge", state="running", message=SILENT))


def test_a_call_outside_the_graph_tells_its_silence_as_a_notice():
    events = []

    async def wait():
        activity.Activity("judge", events.append, shown=False, step="").started()
        await asyncio.sleep(0.1)

    asyncio.run(wait())
    assert events == [Notice(message=SILENT)]


@pytest.mark.parametrize("first", [error(504, "Timed out"), stream("", finish="length")])
def test_each_request_gets_the_whole_allowance(endpoint, monkeypatch, first):
    endpoint.script["judge"] = error(400, "No")
    review(DRAFT)  # The critics now come from the cache.
    monkeypatch.setattr(choice, "_DEADLINE", 1.5)
    endpoint.script["judge"] = [silent(0.8, first), silent(0.8, endpoint.usual["judge"])]
    assert review(DRAFT).status == "complete"


@pytest.mark.parametrize(
    ("reply", "settings", "uncounted"),
    [
        (silent(3, stream("late")), {"timeout": 0.6}, 1),
        (keep_alive, {"run_timeout": 0.6}, 1),
        (error(504, "Gateway timeout"), {}, 4),
        (lambda handler: None, {}, 4),
        (error(401, "No"), {}, 0),
        (error(503, "Down for an hour", {"Retry_After": "300"}), {}, 0),
    ],
)
def test_a_call_that_was_sent_and_never_answered_is_uncounted(endpoint, reply, settings, uncounted):
    endpoint.script["judge"] = error(400, "No")
    review(DRAFT)
    endpoint.script["judge"] = reply
    usage = review(DRAFT, settings=Settings(**settings)).usage
    assert (usage.tokens, usage.uncounted) == (0, uncounted)


def test_the_terminal_never_says_that_an_unanswered_call_was_free(endpoint, cli, draft_file):
    endpoint.intercept = lambda request: error(504, "Gateway timeout")
    assert "Tokens used: unknown. Calls that gave no count: 8." in cli("review", draft_file)[2]


def test_a_dead_endpoint_fails_by_itself_and_costs_nothing():
    with MockEndpoint() as closed:
        pass
    report = review(DRAFT, settings=Settings(base_url=closed.url, model="m"))
    assert "cannot be reached" in report.nodes["premortem"].error and not report.usage.uncounted


def test_an_idle_connection_is_probed(endpoint, monkeypatch):
    probe, probed = connection._probe, []

    def note(sock):
        probe(sock)
        probed.append(sock.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))

    monkeypatch.setattr(connection, "_probe", note)
    review(DRAFT)
    assert len(probed) == 3 and all(probed)
