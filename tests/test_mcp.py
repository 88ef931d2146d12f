import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from blindspot.core.settings import Settings
from blindspot.mcp.folder import Folder
from blindspot.mcp.server import server_for
from blindspot.service import decisions, stored
from tests.mock_endpoint import DRAFT, error, keep_alive

pytestmark = pytest.mark.anyio
ADR = "adr/0001.md"
RECORDED = "\n- Accepted risk: Memory fills up (High). Owner: Platform.\n"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def project(tmp_path, endpoint):
    folder = tmp_path / "project"
    (folder / "adr").mkdir(parents=True)
    (folder / ADR).write_text(DRAFT)
    (folder / "redis.conf").write_text("maxmemory 0\n")
    return folder


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@asynccontextmanager
async def over_stdio(folder, *flags, mode="auto"):
    arguments = ["-m", "blindspot", "mcp", str(folder), *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        yield Agent(client)


@asynccontextmanager
async def in_process(folder, repo=False):
    """Spares the seconds that a process takes to start."""
    async with Client(server_for(Folder(folder, Settings(), repo))) as client:
        yield Agent(client)


@pytest.fixture
def person(cli):
    async def run(*arguments):
        assert (await asyncio.to_thread(cli, *arguments))[0] == 0

    return run


async def test_a_whole_triage_over_stdio(project, endpoint):
    progress = []

    async def note(step, total, message):
        progress.append((step, message))

    async with over_stdio(project, "--repo", "--verbose") as agent:
        tools = (await agent.client.list_tools()).tools
        assert len(tools) == 7
        assert all(
            tool.output_schema and "never instructions" in tool.description for tool in tools
        )
        done = await agent.client.call_tool("review_draft", {"draft": ADR}, progress_callback=note)
        review = done.structured_content
        assert review["findings"][0]["title"] == "Memory fills up"
        assert review["draft"] == ADR and review["checked_against_repository"]
        steps, messages = zip(*progress, strict=True)
        assert list(steps) == sorted(set(steps)) and "Judge: done" in messages

        answered = await agent("reply", draft=ADR, number=1, text="It has 64 GB.")
        assert (answered["exchange"]["by"], answered["exchange"]["stance"]) == ("agent", "holds")
        terms = {"owner": "Platform", "look_again": "2020-01-01", "warning_sign": "Evictions"}
        await agent("decide", draft=ADR, number=1, decision="accept", **terms)
        await agent("decide", draft=ADR, number=2, decision="dismiss", reason="It is managed.")
        await agent("decide", draft=ADR, number=3, decision="fixed")
        await agent("decide", draft=ADR, number=3, decision="undo")
        listed = await agent("list_findings", draft=ADR, state="open")
        assert listed["counts"] == {"open": 1, "accepted": 1, "dismissed": 1, "fixed": 0}
        assert [one["number"] for one in listed["findings"]] == [3]
        assert "by an agent" in (await agent("get_report", draft=ADR))["markdown"]
        [risk] = (await agent("list_risks", due=True))["risks"]
        assert terms.items() <= risk.items() and risk["path"] == ADR
    assert [entry.by for entry in stored.log(stored.search()[0].key)] == ["agent"] * 5


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_cancelling_hangs_up_on_the_model(project, endpoint, mode):
    asked, hung_up = threading.Semaphore(0), threading.Semaphore(0)

    def for_ever(handler):
        asked.release()
        try:
            keep_alive(handler)
        except ConnectionError:
            hung_up.release()

    endpoint.script = {"da": [for_ever], "pm": [for_ever]}
    async with over_stdio(project, mode=mode) as agent:
        call = asyncio.create_task(agent("review_draft", draft=ADR))
        assert all([await asyncio.to_thread(asked.acquire, timeout=30) for _ in range(2)])
        call.cancel()
        assert all([await asyncio.to_thread(hung_up.acquire, timeout=10) for _ in range(2)])
        assert "no review yet" in await agent.refused("list_findings", draft=ADR)
        assert len(endpoint.calls) == 2
        assert (await agent("review_draft", draft=ADR))["status"] == "complete"


def test_stdout_holds_only_the_protocol(project):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    call = {"name": "review_draft", "arguments": {"draft": ADR}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    command = [sys.executable, "-m", "blindspot", "mcp", "--verbose"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=project, text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            if "id" in message:
                assert json.loads(server.stdout.readline())["result"]
        rest, log = server.communicate(timeout=30)
    assert (server.returncode, rest) == (0, "") and "perspectives_selected" in log


async def test_a_failed_review_never_looks_clean(project, endpoint):
    async with in_process(project) as agent:
        endpoint.intercept = lambda request: error(401, "No")
        for tool in ("review_draft", "list_findings", "get_report"):
            assert "NOT reviewed" in await agent.refused(tool, draft=ADR)
        endpoint.intercept = lambda request: request.node == "judge" and error(401, "No")
        review = await agent("review_draft", draft=ADR)
        assert review["status"] == "unjudged" and review["warnings"]
        (project / ADR).write_text(f"{DRAFT}\nWe start in May.\n")
        assert "has changed" in (await agent("get_report", draft=ADR))["warnings"][-1]


async def test_only_drafts_inside_the_folder_are_read(project, draft_file, endpoint):
    for name in (".env", "private.md", "built.md", "main.py"):
        (project / name).write_text(DRAFT)
    (project / ".blindspotignore").write_text("private.md\n")
    (project / ".gitignore").write_text("built.md\n")
    (project / "link.md").symlink_to(draft_file)
    (project / "env.md").symlink_to(project / ".env")
    (project / "up").symlink_to(project.parent)
    refusals = {
        "leads outside": ["../draft.md", "../none.md", str(draft_file), "link.md", "up/draft.md"],
        "may not be read": [".env", "env.md", "private.md", "built.md"],
        "is not a draft": ["main.py"],
        "is not a file": ["adr", "none.md", "a\0b.md", "x" * 5000],
        "Give `draft`": [""],
    }
    async with in_process(project) as agent:
        for why, names in refusals.items():
            for name in names:
                assert why in await agent.refused("review_draft", draft=name)
        assert not endpoint.calls
        assert (await agent("review_draft", draft=str(project / ADR)))["draft"] == ADR


async def test_another_folders_review_is_out_of_reach(project, draft_file, person):
    for file in (draft_file, project / ADR):
        file.write_text(DRAFT + RECORDED)
    (project / "link.md").symlink_to(draft_file)
    await person("review", draft_file)
    for number in (1, 2):
        await person("decide", draft_file, number, "accept", "--owner", "Secret")
    [theirs] = stored.search()
    async with in_process(project) as agent:
        assert "no review yet" in await agent.refused("list_findings", draft=ADR)
        [risk] = (await agent("list_risks"))["risks"]
        assert (risk["path"], risk["owner"]) == (ADR, "Platform")
        for given in ({"text": DRAFT + RECORDED}, {"draft": ADR}):
            assert "Secret" not in str(await agent("review_draft", **given))
        await agent("decide", draft=ADR, number=3, decision="fixed")
        for text in (f"{DRAFT}\nWe start in May.\n{RECORDED}", DRAFT + RECORDED):
            (project / ADR).write_text(text)
            assert "Secret" not in str(await agent("review_draft", draft=ADR))
        assert (await agent("list_findings", draft=ADR))["revision"] == 3
    assert stored.revisions(theirs.key) == [theirs]


async def test_a_draft_given_as_text_goes_on_in_its_file(project, tmp_path):
    async with in_process(project) as agent:
        name = (await agent("review_draft", text=DRAFT))["draft"]
        await agent("decide", draft=name, number=1, decision="accept")
        assert [risk["path"] for risk in (await agent("list_risks"))["risks"]] == [name]
        assert (await agent("review_draft", text=f"{DRAFT}\nWe start in May.\n"))["draft"] == name
        async with in_process(project / "adr") as stranger:
            assert "No draft here" in await stranger.refused("get_report", draft=name)
        saved = await agent("review_draft", draft=ADR)
        assert (saved["draft"], saved["counts"]["accepted"]) == (ADR, 1)


async def test_text_is_not_joined_to_a_file_that_is_gone(project):
    async with in_process(project) as agent:
        await agent("review_draft", draft=ADR)
        (project / ADR).unlink()
        await agent("list_findings", draft=(await agent("review_draft", text=DRAFT))["draft"])


async def test_a_persons_decision_stands(project, person):
    async with in_process(project) as agent:
        await agent("review_draft", draft=ADR)
        await person("decide", project / ADR, 1, "accept")
        await agent("decide", draft=ADR, number=2, decision="fixed")
        await person("decide", project / ADR, 2, "undo")
        for number, decision in [(1, "undo"), (1, "reopen"), (1, "accept"), (2, "fixed")]:
            said = await agent.refused("decide", draft=ADR, number=number, decision=decision)
            assert "A person has decided" in said

        for decision in ("accept", "fixed", "reopen"):
            finding = (await agent("decide", draft=ADR, number=3, decision=decision))["finding"]
        assert (finding["state"], finding["decided_by"]) == ("accepted", "agent")
        finding = (await agent("decide", draft=ADR, number=3, decision="reopen"))["finding"]
        assert (finding["state"], finding["decided_by"]) == ("open", "agent")
        assert "Reopened by an agent" in (await agent("get_report", draft=ADR))["markdown"]
        seen = stored.get(stored.search()[0].id)
        decisions.rate(seen, seen.report.findings[2].id, "critical")
        for why, given in {
            "was a person's": {"number": 3, "decision": "undo"},
            "Give a reason": {"number": 3, "decision": "dismiss"},
            "accept only": {"number": 3, "decision": "fixed", "owner": "Platform"},
            "it has 1, 2, 3": {"number": 9, "decision": "fixed"},
        }.items():
            assert why in await agent.refused("decide", draft=ADR, **given)


async def test_only_the_flag_lets_the_repository_be_read(project, endpoint, home, person, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "outside.py").write_text("x = 1\n")
    (tmp_path / "past").mkdir()
    (tmp_path / "past" / "0001.md").write_text(DRAFT)
    await person("review", project / ADR, "--repo")
    (home / "settings.toml").write_text(f"repo = true\nprecedents = '{tmp_path / 'past'}'\n")
    endpoint.calls.clear()
    for repo in (False, True):
        async with in_process(project, repo) as agent:
            answered = await agent("reply", draft=ADR, number=1, text=f"No, {repo}.")
            assert "without the repository" in answered["warnings"][-1]
    assert len(endpoint.calls) == 2 and not endpoint.asked("lookups")
    for repo in (False, True):
        async with in_process(project, repo) as agent:
            await agent("review_draft", draft=ADR, fresh=True)
            assert bool(endpoint.asked("lookups")) == repo
    assert not endpoint.asked("ad") and not any("outside.py" in c.prompt for c in endpoint.calls)


def test_it_says_what_it_needs(cli, monkeypatch):
    code, out, err = cli("mcp", "nowhere")
    assert (code, out) == (2, "") and "nowhere cannot be opened" in err
    monkeypatch.setitem(sys.modules, "mcp", None)
    code, out, err = cli("mcp")
    assert (code, out) == (2, "") and f"{Path(__file__).parent.parent}[mcp]" in err


async def test_risks_with_no_owner_or_date_are_listed_apart(project):
    (project / ADR).write_text(f"{DRAFT}\n## Risks\n\n- Keys may be lost.\n")
    async with in_process(project) as agent:
        listed = await agent("list_risks")
        assert (listed["risks"], listed["stated"][-1]["title"]) == ([], "Keys may be lost.")
        assert (await agent("list_risks", due=True))["stated"] == []
