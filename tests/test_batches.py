"""What stops a run over many drafts, and what a run has spent."""

import json
import sys

import pytest

from blindspot.models.endpoint import pace
from tests.mock_endpoint import DRAFT, OBJECTIONS, error, respond, stream
from tests.mock_github import MockGitHub

DRAFTS = {f"adr/{n:02}.md": DRAFT.replace("Keep", f"Keep service{n}") for n in range(12)}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "adr").mkdir()
    for name, text in DRAFTS.items():
        (tmp_path / name).write_text(text)
    return "adr"


@pytest.fixture
def github(monkeypatch):
    with MockGitHub({f"docs/{name}": text for name, text in DRAFTS.items()}) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.origin)
        monkeypatch.setenv("GITHUB_TOKEN", "ghs_secret")
        yield server


def stored(cli):
    return cli("history")[1].count("skipped")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, "No"), "rejected the key"),
        (error(429, "Quota", type="insufficient_quota"), "no API credit"),
        (error(400, "Invalid model: mock"), "has no model"),
        (error(429, "Quota", details=[{"quotaId": "RequestsPerDayPerProject"}]), "for today"),
        (error(429, "Slow", {"Retry_After": "3600"}), "3600 s"),
        (respond(200, "<html>Sign in</html>", "text/html"), "chat API"),
    ],
)
def test_a_lasting_fault_stops_a_folder_at_its_first_draft(endpoint, cli, folder, reply, cause):
    endpoint.intercept = lambda request: reply
    code, out, err = cli("review", folder)
    assert (code, len(endpoint.calls), stored(cli)) == (3, 2, 1)
    rows = [line for line in out.splitlines() if "Not tried" in line]
    assert len(rows) == 11 and all(cause in row for row in rows) and "11 of 12" in err
    assert cli("review", *DRAFTS)[0] == 3


def test_a_limit_that_never_clears_stops_a_folder(endpoint, cli, folder, monkeypatch):
    monkeypatch.setattr(pace, "GIVE_UP_AFTER", 0.2)
    endpoint.intercept = lambda request: error(429, "Slow")
    code, out, _ = cli("review", folder)
    assert code == 3 and "refused every request" in out and stored(cli) <= 4


def test_a_fault_of_the_judge_or_of_every_draft_stops_a_folder_too(endpoint, cli, folder):
    endpoint.intercept = lambda request: error(400, "Who knows")
    assert cli("review", folder)[0] == 3 and stored(cli) <= 8
    endpoint.intercept = lambda request: request.node == "judge" and error(404, "Gone")
    assert cli("review", folder)[0] == 3 and len(endpoint.asked("judge")) <= 4


@pytest.mark.parametrize("reply", [error(403, "Your input was flagged"), error(500, "Oops")])
def test_one_drafts_fault_stops_nothing(endpoint, cli, folder, reply):
    endpoint.intercept = lambda request: "service0" in request.prompt and reply
    code, out, _ = cli("review", folder, "--format", "json")
    statuses = [json.loads(line)["status"] for line in out.splitlines()]
    assert code == 3 and statuses == ["skipped", *["complete"] * 11]


def test_a_command_that_is_missing_or_logged_out_stops_it(
    cli, folder, github, monkeypatch, tmp_path
):
    monkeypatch.setenv("BLINDSPOT_COMMAND", "./absent")
    code, _, err = cli("review", folder)
    assert (code, stored(cli), err.count("Not tried")) == (2, 0, 11)
    assert cli("pr", "acme/api", 7)[0] == 2
    (tmp_path / "agent.py").write_text("raise SystemExit('Not logged in')")
    monkeypatch.setenv("BLINDSPOT_COMMAND", f"'{sys.executable}' '{tmp_path / 'agent.py'}'")
    code, out, _ = cli("review", folder)
    assert code == 3 and "not logged in" in out and stored(cli) <= 4


def test_a_stopped_pull_request_keeps_the_reports_that_stand(endpoint, cli, github):
    assert "Tokens used: 4,320." in cli("pr", "acme/api", 7)[2]
    for name in list(github.files)[:3]:
        github.files[name] += "\nWe will also add an alert.\n"
    endpoint.calls.clear()
    endpoint.intercept = lambda request: error(401, "No")
    code, _, err = cli("pr", "acme/api", 7)
    assert (code, len(endpoint.calls), github.body.count("Not tried")) == (3, 2, 2)
    assert "Tokens used: 0." in err


def test_only_tokens_that_were_really_spent_are_counted(endpoint, cli, draft_file):
    def spent():
        endpoint.calls.clear()
        return cli("review", draft_file)[2].splitlines()[-1]

    endpoint.script["judge"] = stream("{}")
    assert spent() == "Tokens used: 720."  # Two critics, and a Judge that failed four times.
    endpoint.script.clear()
    assert spent().startswith(f"Tokens used: {120 * len(endpoint.calls)}.")
    assert spent() == "Tokens used: 0."
    draft_file.write_text(DRAFT.replace("no expiry", "an expiry of a day"))
    endpoint.script["da"] = [stream(OBJECTIONS, finish=None)]
    assert spent() == "Tokens used: 480. Calls that gave no count: 1."
    assert endpoint.asked("carry")


def test_a_folder_adds_its_tokens_up(endpoint, cli, folder):
    cli("review", "adr/00.md", "adr/01.md")
    assert "Tokens used: 3,600." in cli("review", folder)[2]
