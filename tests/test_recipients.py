"""Each node has a mock of its own, and the notice is held against what each one received."""

import asyncio
from contextlib import ExitStack

import pytest

from blindspot.core.events import ignore
from blindspot.core.report import NODES
from blindspot.core.settings import Settings
from blindspot.core.words import Words
from blindspot.mcp.folder import Folder
from blindspot.mcp.server import where_text_goes
from blindspot.service import advice, decisions, recipients, reviews
from tests.mock_endpoint import DRAFT, MockEndpoint, first_word, keep_all, point, stream

IN_DRAFT, IN_CODE, IN_RECORD = "one virtual machine", "flush_zebra_sessions", "Quokka"
FACT = point(f"Cron calls {IN_CODE}", "It logs everyone out.") | {
    "references": [{"path": "cron.py", "line": 1, "quote": f"{IN_CODE}()"}]
}
LESSON = point(f"{IN_RECORD} lost sessions", "It went the same way then.", 4) | {"source": 1}
RECORD = f"""# {IN_RECORD} outage: Redis sessions lost

## Decision

A single Redis instance held sessions, and a failover during a deployment dropped them all.
"""


@pytest.fixture
def mocks():
    with ExitStack() as stack:
        found = {node: stack.enter_context(MockEndpoint()) for node in NODES}
        found["judge"].script["judge"] = stream(keep_all)
        found["adjacent_domain"].script["ad"] = stream({"findings": [LESSON]})
        found["fact_checker"].script |= {
            "lookups": stream({"searches": [IN_CODE[:7], "Redis"], "reads": []}),
            "facts": stream({"findings": [FACT]}),
        }
        yield found


@pytest.fixture
def settings(mocks, tmp_path):
    for name, text in {"code/cron.py": f"{IN_CODE}()  # Redis\n", "old/1.md": RECORD}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    nodes = {node: {"base_url": mock.url, "model": node} for node, mock in mocks.items()}
    return Settings(nodes=nodes, repo=str(tmp_path / "code"), precedents=str(tmp_path / "old"))


def but(settings, **changes):
    return settings.model_copy(update=changes)


def observed(mocks, work):
    """The work's result, and the markers that each mock was sent."""
    for mock in mocks.values():
        mock.calls.clear()
    result = asyncio.run(work)
    markers = {"draft": IN_DRAFT, "code": IN_CODE, "records": IN_RECORD}
    sent = {node: " ".join(call.prompt for call in mock.calls) for node, mock in mocks.items()}
    return result, {
        node: {kind for kind, marker in markers.items() if marker in text}
        for node, text in sent.items()
        if text
    }


def promised(notice):
    return {
        one.model.name: {"draft", *(material.split("_")[-1] for material in one.gets)}
        for one in notice.models
    }


def reviewed(mocks, job):
    notice = recipients.of_job(job)
    review, received = observed(mocks, reviews.review(job, ignore))
    assert received == promised(notice)
    return review, received


def finding_on(review, marker):
    return next(one.id for one in review.report.findings if marker in one.title)


@pytest.mark.parametrize("repo", [True, False])
@pytest.mark.parametrize("precedents", [True, False])
def test_a_first_review(mocks, settings, repo, precedents):
    settings = but(settings, repo=repo and settings.repo)
    settings = settings if precedents else but(settings, precedents=None)
    job = reviews.prepare(DRAFT, settings)
    assert recipients.of_settings(settings).mark == recipients.of_job(job).mark
    _, received = reviewed(mocks, job)
    assert ("code" in received["judge"]) == repo and received["premortem"] == {"draft"}


def test_a_small_judge_gets_no_code_and_a_small_fact_checker_nothing(mocks, settings):
    lesson = f"1. As in {IN_RECORD}: A Redis failover during a deployment drops all sessions."
    mocks["adjacent_domain"].script["ad"] = stream(lesson)
    mocks["judge"].script["severity"] = first_word(No=0.9, Yes=0.1)
    settings = but(settings, compact=True)
    job = reviews.prepare(DRAFT, settings)
    assert recipients.of_job(job).repository_skipped
    assert recipients.of_settings(settings).mark == recipients.of_job(job).mark
    _, received = reviewed(mocks, job)
    assert set(received) == {"devil_advocate", "premortem", "adjacent_domain", "judge"}
    assert not any("code" in kinds for kinds in received.values())


def test_later_runs_hear_of_the_code_without_reading_it(mocks, settings):
    first, _ = reviewed(mocks, reviews.prepare(DRAFT, settings))
    alone = but(settings, repo=False, precedents=None)
    second, received = reviewed(mocks, reviews.prepare(DRAFT + "\nAn edit.", alone))
    assert "code" in received["judge"] and received["premortem"] == {"draft"}
    for marker in (IN_CODE, IN_RECORD):
        second = decisions.decide(second, finding_on(first, marker), "dismiss", "It is gone.")
    job = reviews.prepare_again(second, alone, DRAFT + "\nAnother edit.")
    assert recipients.of_review_again(second, alone) == recipients.of_job(job)
    assert "code" in reviewed(mocks, job)[1]["premortem"]


@pytest.mark.parametrize("small", [False, True])
def test_a_reply_wording_and_a_sign(mocks, settings, small):
    settings = but(settings, precedents=None)
    seen, _ = reviewed(mocks, reviews.prepare(DRAFT, settings))
    again = reviews.prepare_again(seen, settings)
    assert recipients.of_review_again(seen, settings) == recipients.of_job(again)
    key, settings = finding_on(seen, IN_CODE), but(settings, compact=small)
    assert recipients.of_reply(seen, settings).repository_skipped == small
    for notice, work in [
        (recipients.of_reply, advice.reply(seen, key, "It is unused.", settings, ignore)),
        (recipients.of_wording, advice.suggest(seen, key, DRAFT, settings, ignore)),
        (recipients.of_wording, advice.propose_sign(seen, key, settings, ignore)),
    ]:
        assert observed(mocks, work)[1] == promised(notice(seen, settings))


def test_only_embedded_models_are_said_to_keep_everything_here(tmp_path):
    def said(**values):
        settings = Settings(base_url="embedded", repo=str(tmp_path), compact=False, **values)
        return " ".join(recipients.of_settings(settings).lines(Words("en")))

    assert "Everything stays on this machine" in said()
    hosted = said(nodes={"judge": {"base_url": "https://judge.invalid/v1", "model": "big"}})
    assert "judge.invalid. It also gets findings that may quote code." in hosted
    searching = said(search="searxng", search_url="https://search.invalid")
    assert "search.invalid gets a search" in searching and "stays" not in hosted + searching


def test_the_command_line_and_the_mcp_server_say_it(endpoint, cli, draft_file, tmp_path):
    (tmp_path / "cron.py").write_text("flush()\n")
    said = cli("review", draft_file, "--repo", tmp_path)[2]
    assert said.index(f"It also gets code from {tmp_path}.") < said.index("Reviewing with")
    assert "It also gets code from the draft's repository." in cli("doctor")[1]
    assert f"code from {tmp_path}" in where_text_goes(Folder(tmp_path, Settings(), True))
    assert "code" not in where_text_goes(Folder(tmp_path, Settings(), False))
