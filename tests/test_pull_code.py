"""What `pr --repo` reads of a pull request's code, and when it reads it again."""

import shutil
from pathlib import Path

import pytest

from blindspot.evidence.repository.tree import MAX_FILE_BYTES
from blindspot.export.carried import read_entries
from blindspot.github.client import PullRequest
from blindspot.service import pull_code
from tests.mock_endpoint import DRAFT, point, stream
from tests.mock_github import MockGitHub
from tests.test_small_models import DRAWBACKS, REGRETS

LINE = "users = redis.keys('session:*')"
FILES = {"adr/1.md": DRAFT, "app/reports.py": f"{LINE}\n", "tests/a.py": "failover = True\n"}
FACT = point("Reports scan the sessions", "The report lists every key, which blocks Redis.") | {
    "references": [{"path": "app/reports.py", "line": 1, "quote": LINE}]
}


@pytest.fixture
def github(endpoint, monkeypatch):
    endpoint.script["lookups"] = stream({"searches": ["users =", "failover"], "reads": []})
    with MockGitHub(dict(FILES)) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.origin)
        yield server


@pytest.fixture
def pr(cli, github, endpoint, home):
    def prompts(*flags):
        """All that one run on a fresh runner sends to the model."""
        shutil.rmtree(home, ignore_errors=True)
        endpoint.calls.clear()
        cli("pr", "acme/api", 7, *flags)
        return "".join(call.prompt for call in endpoint.calls)

    return prompts


def test_what_the_archive_leaves_out_is_searched_under_its_own_rules(pr, github):
    github.files |= {"tests/.blindspotignore": "b.py\n", "tests/b.py": "failover = 'closed'\n"}
    github.export_ignore = ("tests/",)
    sent = pr("--repo")
    assert "failover = True" in sent and "'closed'" not in sent


def test_a_small_model_gets_no_code_and_no_second_question(cli, github, endpoint, home):
    endpoint.script = {"da": stream(DRAWBACKS), "pm": stream(REGRETS)}
    for calls in (3, 0):
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        (home / "settings.toml").write_text("compact = true")
        endpoint.calls.clear()
        code, _, said = cli("pr", "acme/api", 7, "--repo")
        assert code == 0 and len(endpoint.calls) == calls and "gets code" not in said
        assert not any(LINE in call.prompt for call in endpoint.calls)
        assert "The repository is not read" in github.body
        github.push({"app/reports.py": f"users = {calls}\n"})


def test_what_cannot_be_fetched_is_named_as_absent(github, monkeypatch):
    monkeypatch.setattr(pull_code, "_MOST_FETCHED", 2)
    github.files |= {"big.txt": "x" * (MAX_FILE_BYTES + 1), "tests/b.py": "", "tests/c.py": ""}
    github.export_ignore, github.submodules = ("tests/",), ["vendor/lib"]
    github.refused = ("/contents/tests/b.py",)
    pull = PullRequest("acme/api", 7)
    with pull_code.head_checkout(pull, pull.changes(), Path.cwd(), whole=True) as checkout:
        assert checkout.absent == {"big.txt", "tests/b.py", "tests/c.py", "vendor/lib"}
        assert (checkout.folder / "tests/a.py").read_text() == FILES["tests/a.py"]


def test_a_rule_merged_since_the_last_push_holds_though_the_tree_is_cut_short(pr, github):
    github.base = {f"{folder}/{n}.py": "" for folder in "ab" for n in range(4)}
    github.merged_since, github.most_entries = {"tests/.blindspotignore": "a.py\n"}, 5
    sent = pr("--repo")
    assert LINE in sent and "failover = True" not in sent


def test_no_code_is_sent_if_a_rule_might_be_missed(pr, github):
    github.base, github.most_entries = {f"{n}.py": "" for n in range(9)}, 5
    assert not pr("--repo") and "ignore rule might be missed" in github.body


def test_a_push_is_checked_again_only_if_it_changes_a_cited_file(pr, github, endpoint):
    endpoint.script["facts"] = stream({"findings": [FACT]})
    pr()
    assert LINE in pr("--repo") and "app/reports.py#L1" in github.body
    github.push({"tests/a.py": "failover = False\n"})
    assert not pr("--repo")

    github.push({"app/reports.py": "users = redis.dbsize()\n"})
    endpoint.script["facts"] = stream({"findings": []})
    assert "dbsize" in pr("--repo") and "commit abc2" in github.body
    report = read_entries(github.body)["adr/1.md"].report
    assert [(f.title, f.reason) for f in report.set_aside] == [(FACT["title"], "replaced")]
    assert "redis.keys" not in github.body and not pr("--repo")


def test_a_push_that_adds_what_a_finding_missed_is_checked_again(pr, github, endpoint):
    searches = [{"pattern": "sentinel", "path": "app"}]
    endpoint.script["lookups"] = stream({"searches": searches, "reads": []})
    missing = point("No sentinel", "Nothing in the code sets one up.") | {"empty_searches": [1]}
    endpoint.script["facts"] = stream({"findings": [missing]})
    pr("--repo")
    assert "No match in the repository for: sentinel in app" in github.body
    github.push({"tests/a.py": "sentinel = object()\n"})
    assert not pr("--repo")

    github.push({"app/redis.py": "sentinel = Sentinel(hosts)\n"})
    endpoint.script["facts"] = stream({"findings": []})
    assert "Sentinel(hosts)" in pr("--repo") and "No match" not in github.body
    assert read_entries(github.body)["adr/1.md"].report.set_aside[0].title == "No sentinel"
