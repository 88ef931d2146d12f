"""Who receives each kind of text, from a review to its deletion, with a mock for each node."""

import asyncio
import base64
import json
import re
import shutil
import zlib
from contextlib import ExitStack

import pytest

from blindspot.core.events import ignore
from blindspot.core.progress import Progress
from blindspot.core.settings import Settings, load_settings, write_user_file
from blindspot.export.formats import FORMATS
from blindspot.service import advice, stored
from blindspot.triage.old_formats import OldState
from tests.conftest import ROOT
from tests.mock_endpoint import DRAFT, MEMORY, MockEndpoint, keep_all, point, stream
from tests.mock_github import MockGitHub
from tests.test_fact_checker import FACT, asks, git, make_repository, write
from tests.test_markdown import report_saying
from tests.test_mcp import in_process

MARKERS = {
    "draft": "quillfeather",
    "code": "TANGLEWICK",
    "secret": "marrowgate",
    "reply": "fernwhistle",
    "removed": "bramblecote",
}
ADR = "docs/adr/0002-redis.md"
REMOVED = "We also mean to dismiss the bramblecote team."
TEXT = DRAFT.replace("virtual machine.", "virtual machine called quillfeather.")
FILES = {
    ADR: f"{TEXT}\n{REMOVED}\n",
    "app/store.py": 'TANGLEWICK_LIMIT = 64\nURL = "redis://:marrowgate@cache:6379"\n',
}
NODES = ("devil_advocate", "premortem", "fact_checker", "judge")
LOOKUPS = {"searches": ["redis://", "marrow"], "reads": [{"path": "app/store.py"}]}
CITED = [
    {"path": "app/store.py", "line": 1, "quote": "TANGLEWICK_LIMIT = 64"},
    {"path": "app/store.py", "line": 2, "quote": "@cache:6379"},
]


def markers_in(*texts):
    """Also those in the compressed state of a report."""
    text = "\n".join(texts)
    for packed in re.findall(r"blindspot:state (\S+)", text):
        text += zlib.decompress(base64.b64decode(packed)).decode()
    return {name for name, marker in MARKERS.items() if marker in text}


def markers_on_disk(folder):
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return markers_in(*(data.decode("latin-1") for data in files))


@pytest.fixture
def mocks(monkeypatch):
    with ExitStack() as stack:
        servers = {node: stack.enter_context(MockEndpoint()) for node in NODES}
        monkeypatch.setenv("BLINDSPOT_BASE_URL", servers["judge"].url)
        monkeypatch.setenv("BLINDSPOT_MODEL", "mock")
        nodes = {node: {"base_url": one.url, "model": node} for node, one in servers.items()}
        write_user_file(Settings(nodes=nodes))
        staff = point("People will leave", "Nobody is told why.", 7, REMOVED)
        host = point("One host is too few", "It has no spare.", 5, "called quillfeather")
        servers["devil_advocate"].script["da"] = stream({"findings": [MEMORY, staff, host]})
        fact = point("The limit is low", "The store caps its entries.") | {"references": CITED}
        servers["fact_checker"].script = {
            "lookups": stream(LOOKUPS),
            "reply_lookups": stream(LOOKUPS),
            "facts": stream({"findings": [fact]}),
        }
        servers["judge"].script["judge"] = stream(keep_all)
        yield servers


def received(mocks):
    """The markers that each node has been sent since this was last called."""
    found = {}
    for node, server in mocks.items():
        if server.calls:
            found[node] = markers_in(*(json.dumps(call.body) for call in server.calls))
        server.calls.clear()
    return found


def test_each_marker_goes_only_where_it_should_and_deletion_leaves_none(
    mocks, cli, home, tmp_path, monkeypatch
):
    repo = tmp_path / "shop"
    write(repo, FILES)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(repo, *step)
    draft = repo / ADR

    assert cli("review", draft, "--repo")[0] == 0
    whole_draft = {"draft", "removed"}
    assert received(mocks) == {
        "devil_advocate": whole_draft,
        "premortem": whole_draft,
        "fact_checker": whole_draft | {"code"},
        "judge": whole_draft | {"code"},
    }

    review = stored.newest("keep sessions in redis")
    fact = next(f for f in review.report.findings if f.references)
    said = "The fernwhistle release lifts it."
    review = asyncio.run(advice.reply(review, fact.id, said, load_settings(), Progress().apply))
    assert received(mocks) == {"fact_checker": whole_draft | {"code", "reply"}}
    asyncio.run(advice.suggest(review, fact.id, TEXT, load_settings(), ignore))
    assert received(mocks) == {"judge": {"draft", "code", "reply"}}

    with MockGitHub(dict(FILES)) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.origin)
        assert cli("pr", "acme/api", 7, "--repo", repo)[0] == 0
        assert markers_in(github.body) == whole_draft | {"code"}
        received(mocks)
        github.files[ADR] = TEXT
        assert cli("pr", "acme/api", 7, "--repo", repo)[0] == 0
        assert markers_in(github.body) == {"draft", "code"}
    assert set().union(*received(mocks).values()) == {"draft", "code"}

    draft.write_text(TEXT)
    assert markers_in(cli("show", draft)[1]) == {"draft", "code"}  # Even before another review.
    assert cli("review", draft, "--repo")[0] == 0
    assert received(mocks) == {
        "devil_advocate": {"draft", "reply"},
        "premortem": {"draft", "reply"},
        "fact_checker": {"draft", "reply", "code"},
        "judge": {"draft", "reply", "code"},
    }

    exports = {name: cli("show", draft, "--format", name)[1] for name in FORMATS}
    assert {name: markers_in(text) for name, text in exports.items()} == {
        "markdown": {"draft", "code"},
        "html": {"draft", "code"},
        "csv": {"draft", "code"},
        "sarif": {"code"},
        "state": set(),
        "json": {"draft", "code", "reply", "removed"},  # The whole record, with nothing hidden.
    }
    assert not any(str(tmp_path) in text for text in exports.values())

    async def as_an_agent():
        async with in_process(repo) as agent:
            listed = await agent("list_findings", draft=ADR)
            answer = await agent("reply", draft=ADR, number=1, text="It is fine.")
            report = await agent("get_report", draft=ADR)
        return json.dumps([listed, answer]), report["markdown"]

    assert markers_in(*asyncio.run(as_an_agent())) == {"draft", "code"}
    assert set(received(mocks)) == {"judge"}  # This server may not read the repository.

    assert markers_on_disk(home) == MARKERS.keys() - {"secret"}
    stored.delete(stored.search()[-1].id)
    assert markers_on_disk(home) == set() and stored.search() == []


@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_deleting_reaches_old_backups_and_spares_other_documents(home, version):
    home.mkdir()
    shutil.copy(ROOT / "tests/released" / version / "history.db", home)
    (home / "history.damaged-1.db").write_bytes(b"junk choose a database junk spreadsheet")
    (home / "history.damaged-2.db").write_bytes(b"junk")
    before, doomed = stored.search(), stored.search("spreadsheet")
    assert b"spreadsheet" in (home / f"history.{version}.db").read_bytes()
    stored.delete(doomed[0].id)
    stored.delete(stored.search("sensors")[0].id if version == "version-1" else "")
    files = {path.name: path.read_bytes() for path in home.iterdir() if path.is_file()}
    assert not any(b"spreadsheet" in data or b"Orders are few" in data for data in files.values())
    assert b"Volumes are tiny" in files[f"history.{version}.db"] and "history.damaged-2.db" in files
    assert stored.search() == [one for one in before if one.title != "Choose a database"]


def test_deleting_keeps_the_cache_of_other_documents(endpoint, cli, draft_file):
    for key in ("first", "second"):
        draft_file.write_text(f"{DRAFT}\nThis is the {key}.\n")
        cli("review", draft_file, "--key", key)
    stored.delete(stored.newest("first").id)
    cli("review", draft_file, "--key", "second")
    assert len(endpoint.calls) == 6


def test_a_document_deleted_during_a_reply_leaves_nothing_in_the_cache(
    endpoint, cli, draft_file, home
):
    cli("review", draft_file)
    review = stored.newest("keep sessions in redis")

    def delete_meanwhile(request):
        stored.delete(review.id)
        return stream({"answer": "The fernwhistle is no help.", "stance": "holds"})

    endpoint.intercept = delete_meanwhile
    key = review.report.findings[0].id
    with pytest.raises(ValueError, match="deleted"):
        asyncio.run(advice.reply(review, key, "No.", load_settings(), ignore))
    assert markers_on_disk(home) == set()


def test_a_removed_sentence_is_not_sent_or_shared_through_a_findings_own_words(
    endpoint, cli, draft_file
):
    quoting = point("People will leave", f"The draft says “{REMOVED}”, and no more.", 7, REMOVED)
    endpoint.script = {"da": stream({"findings": [quoting]}), "judge": stream(keep_all)}
    draft_file.write_text(f"{DRAFT}\n{REMOVED}\n")
    cli("review", draft_file)
    review, endpoint.calls = stored.newest("keep sessions in redis"), []
    key = next(f.id for f in review.report.findings if f.title == quoting["title"])
    draft_file.write_text(DRAFT)
    asyncio.run(advice.reply(review, key, "They will not.", load_settings(), ignore))
    asyncio.run(advice.propose_sign(review, key, load_settings(), ignore))
    shared = [cli("show", draft_file)[1]]
    endpoint.script["da"] = None
    shared.append(cli("review", draft_file)[1])
    assert all("The draft says “…”, and no more." in report for report in shared)
    assert "removed" not in markers_in(*shared, *(call.prompt for call in endpoint.calls))


def test_a_line_that_may_no_longer_be_read_leaves_the_report(endpoint, cli, tmp_path):
    repo = make_repository(tmp_path / "shop")
    asks(endpoint, reads=["app/reports.py"], facts=[FACT])
    assert "SESSIONS_IN_MEMORY" in cli("review", repo / ADR, "--repo")[1]
    write(repo, {".blindspotignore": "app/\n"})
    asks(endpoint)
    report = json.loads(cli("review", repo / ADR, "--repo", "--format", "json")[1])
    assert "SESSIONS_IN_MEMORY" not in str(report) and FACT["title"] in str(report["set_aside"])


def test_a_credential_that_an_older_release_stored_is_masked_when_it_is_read():
    line = 'URL = "redis://:marrowgate@cache:6379"'
    report = report_saying("x", 1).model_dump()
    report["findings"][0] |= {
        "evidence": "The password marrowgate is in the code.",
        "references": [{"path": "app/store.py", "line": 2, "quote": line}],
        "excerpts": {"app/store.py:2": f"1  import os\n2  {line}"},
    }
    text = OldState(report=report).upgraded(2).model_dump_json()
    assert "@cache:6379" in text and not markers_in(text)


def test_deleting_reaches_the_index_of_precedents(endpoint, cli, home, tmp_path):
    write(tmp_path, {"adr/1.md": TEXT, "adr/2.md": DRAFT.replace("Redis", "Postgres")})
    cli("review", "adr/2.md", "--precedents", "adr")
    cli("review", "adr/1.md", "--precedents", "adr")
    stored.delete(stored.search("quillfeather")[0].id)
    assert markers_on_disk(home) == set()
