"""`pr --check`, from a mock of GitHub to the block that a reviewer sees."""

import re
import shutil

import lxml.html
import pytest

from blindspot.export.carried import CHECK, read_entries
from blindspot.service import pull_change
from tests.mock_endpoint import DRAFT, error, respond, stream
from tests.mock_github import FORK, TIP, MockGitHub
from tests.test_carried import hidden_words
from tests.test_markdown import PIECES, render, shape

ADR = "docs/adr/0002-postgres.md"
DECISION = """# Keep all data in Postgres

## Status

Accepted

## Decision

Every service stores its data in Postgres, and in no other database.

Each connection to it must require TLS.
"""
RULE = "Every service stores its data in Postgres"
STORE = "import psycopg\n\nconnect(sslmode='require')\n"
MONGO = "import pymongo\nclient = pymongo.MongoClient()\n"
READ = {"path": "store.py", "first_line": 1, "last_line": 3}


def claim(quote="import pymongo", path="orders.py", why="It adds MongoDB.", **others):
    words = {"commitment": RULE, "keep_to_it": "Use a table.", "amended_by": ""}
    return {"decision": 1, "path": path, "line": 1, "quote": quote, "why": why} | words | others


@pytest.fixture
def claims(endpoint):
    """What the model reports. Code discards each whose line is not in the change."""
    found = [claim()]

    def reply(request):
        if "Which of these decisions" in request.prompt:
            return stream({"at_risk": [{"why": "Storage.", "decision": 1}] if found else []})
        return stream({"breaches": found}) if "<change>" in request.prompt else None

    endpoint.intercept = reply
    return found


@pytest.fixture
def github(claims, monkeypatch):
    with MockGitHub({ADR: DECISION, "store.py": STORE, "orders.py": MONGO}) as server:
        server.base = {ADR: DECISION, "store.py": STORE}
        listed = server.changed
        server.changed = lambda: [
            one
            for one in listed()
            if server.base.get(one["filename"]) != server.files[one["filename"]]
        ]
        monkeypatch.setenv("GITHUB_API_URL", server.origin)
        monkeypatch.setenv("GITHUB_TOKEN", "ghs_secret")
        yield server


@pytest.fixture
def pr(cli, github, home):
    def on_a_fresh_runner(*flags, check=True):
        shutil.rmtree(home, ignore_errors=True)
        return cli("pr", "acme/api", 7, *flags, *["--check"][:check])

    return on_a_fresh_runner


def boxes(github):
    return re.findall(r"^- \[(.)\] ", github.body, re.M)


def tick(github):
    github.body = github.body.replace("- [ ]", "- [x]", 1)


def seen(markdown):
    return lxml.html.fromstring(f"<div>{render(markdown)}</div>").text_content().strip()


def sent(endpoint):
    return "\n".join(call.prompt for call in endpoint.calls)


def test_a_breach_links_both_lines_and_an_unchanged_diff_costs_nothing(
    pr, github, endpoint, claims
):
    github.merged_since = {ADR: DECISION.replace("Accepted\n", "Accepted\n\n\n")}
    github.push({"store.py": "import psycopg\n"})
    claims.append(claim("connect(sslmode='require')", "store.py", commitment="must require TLS"))
    code, _, err = pr()
    assert code == 0 and "127.0.0.1" in err and "gets the change" in err
    for place in (f"{TIP}/{ADR}?plain=1#L11", "abc1/orders.py#L1", f"{FORK}/store.py#L3"):
        assert f"/acme/api/blob/{place})" in github.body
    assert boxes(github) == [" ", " "] and not hidden_words(github.body)
    github.push({})
    assert "gets the change" not in pr()[2]
    assert (len(endpoint.calls), github.writes) == (2, 1)
    github.merged_since[ADR] += "\nBackups are taken daily.\n"
    pr()
    pr("--fresh")
    assert len(endpoint.calls) == 6


@pytest.mark.parametrize("flags", [(), ("--comment",)])
def test_a_clean_pull_request_shows_nothing(pr, github, endpoint, claims, flags):
    github.body = "Mine"
    pr(*flags)
    assert "pymongo" in github.body + str(github.comments)
    github.push({"orders.py": "import psycopg\n", "uv.lock": "x"})
    claims.clear()
    code, _, err = pr(*flags)
    assert (code, seen(github.body), github.comments) == (0, "Mine", []) and "uv.lock" in err
    assert not hidden_words(github.body)
    spent = len(endpoint.calls), github.writes
    pr(*flags)
    assert (len(endpoint.calls), github.writes) == spent


@pytest.mark.parametrize(
    ("pushed", "reported"),
    [
        ({"orders.py": "import os\n\n" + MONGO}, [claim(why="Other words.", commitment="TLS")]),
        ({"orders.py": "import os\n\n" + MONGO}, [claim(commitment="must require TLS")]),
        ({"orders.py": None, "shop/orders.py": MONGO}, [claim(path="shop/orders.py")]),
        ({"orders.py": MONGO.replace("pymongo\n", "pymongo as m\n")}, [claim()]),
        ({"other.py": "x = 1\n"}, [claim("client = pymongo.MongoClient()")]),
        ({"other.py": "x = 1\n"}, []),
    ],
    ids=["discarded", "moved", "renamed", "edited", "another line", "not reported"],
)
def test_a_dismissed_breach_stays_dismissed(pr, github, claims, pushed, reported):
    pr()
    tick(github)
    github.push(pushed)
    claims[:] = reported
    pr()
    assert boxes(github) == ["x"] and not hidden_words(github.body)
    github.body = github.body.replace("- [x]", "- [ ]")
    pr()
    assert boxes(github) == [" "] and "Dismissed" not in github.body


def test_a_dismissal_covers_no_new_line_and_goes_when_it_is_mended(pr, github, claims):
    pr()
    tick(github)
    github.push({"orders.py": MONGO + "import redis\n"})
    claims[:] = [claim("import redis")]
    pr()
    assert boxes(github) == [" ", "x"]
    github.push({"orders.py": "# import pymongo\n"})
    pr()
    assert seen(github.body) == ""


def test_a_check_that_was_shortened_to_fit_keeps_its_dismissals(pr, github, claims):
    lines = [f"import pymongo as m{n}x  # {'<&' * 100}" for n in range(60)]
    github.push({"orders.py": "\n".join(lines)})
    claims[:] = [claim(line) for line in lines]
    pr()
    assert "shortened" in github.body and "pymongo" not in github.body
    tick(github)
    github.push({"other.py": "x = 1\n"})
    pr()
    assert boxes(github) == [" "] * 59 + ["x"] and not hidden_words(github.body)


def test_a_failed_check_is_shown_keeps_dismissals_and_is_tried_again(pr, github, endpoint):
    working, endpoint.intercept = endpoint.intercept, lambda request: error(401, "No")
    assert pr()[0] == 3 and "was not checked" in seen(github.body)
    failing, endpoint.intercept = endpoint.intercept, working
    pr()
    tick(github)
    github.push({"other.py": "x = 1\n"})
    endpoint.intercept = failing
    assert pr()[0] == 3 and "earlier check" in github.body and boxes(github) == ["x"]
    github.refused = ("/compare",)
    assert pr()[0] == 2 and "was not checked" in github.body and boxes(github) == ["x"]
    assert not hidden_words(github.body)
    github.refused, endpoint.intercept = (), working
    assert pr()[0] == 0 and "⚠️" not in github.body and boxes(github) == ["x"]


def test_drafts_share_the_block_and_only_they_are_imported(pr, cli, github, endpoint):
    pr()
    tick(github)
    code, _, err = cli("import", "--pr", "acme/api", 7)
    assert code == 2 and "reviews no draft" in err
    assert pr(check=False)[0] == 0 and boxes(github) == ["x"]
    github.push({"docs/adr/0003-redis.md": DRAFT})
    pr(check=False)
    assert boxes(github)[0] == "x" and "Memory fills up" in github.body
    pr()
    assert boxes(github)[0] == "x" and github.body.count("blindspot:start") == 1
    assert set(read_entries(github.body)) == {CHECK, "docs/adr/0003-redis.md"}
    code, out, err = cli("import", "--pr", "acme/api", 7)
    assert code == 0 and (out + err).count("findings added") == 1 and "Postgres" not in out + err


def test_a_tick_made_during_the_check_is_kept(pr, github, endpoint):
    pr()
    github.push({"orders.py": "import os\n" + MONGO})
    working = endpoint.intercept
    endpoint.intercept = lambda request: tick(github) or working(request)
    pr()
    assert boxes(github) == ["x"]


def test_a_pull_request_cannot_remove_the_decision_or_the_rules(pr, github, endpoint):
    github.merged_since = {".blindspotignore": "private/\n"}
    github.base["private/old.py"] = "renamed_away = 1\n"
    github.renamed = {"public.py": "private/old.py"}
    github.push({ADR: None, "private/a.py": "unseen = 1\n", "public.py": "renamed_away = 2\n"})
    github.push({"settings.py": 'password = "hunter2hunter2"\n'})
    assert pr()[0] == 0 and boxes(github) == [" "] and "⚠️" not in github.body
    assert "password" in sent(endpoint)
    assert not re.search("unseen|renamed_away|hunter2", sent(endpoint))


def test_a_pull_requests_own_rules_cannot_make_it_look_clean(pr, github, endpoint):
    github.push({".blindspotignore": "orders.py\n"})
    pr()
    assert "pymongo" not in sent(endpoint)
    assert "incomplete" in github.body and "orders.py: An ignore rule" in seen(github.body)


def test_no_code_is_sent_unless_every_rule_was_read(pr, github, endpoint):
    github.merged_since = {".blindspotignore": "orders.py\n"}
    github.refused = ("/contents/.blindspotignore",)
    assert pr()[0] == 2 and not endpoint.calls and "was not checked" in github.body


def test_each_file_that_was_not_read_is_named(pr, github, endpoint, claims):
    claims.clear()
    github.base["big.py"] = "x = 1\n" * 400_000
    github.push({"big.py": "y = 1\n" * 400_000, "lost.py": "z = 1\n"})
    github.refused = ("/contents/lost.py",)
    assert pr()[0] == 0 and "/contents/big.py" not in github.reads
    assert all(words in seen(github.body) for words in ("incomplete", "big.py", "lost.py"))
    pr()
    assert (len(endpoint.calls), github.writes) == (1, 1)


def test_a_large_change_takes_few_requests_even_past_githubs_list(pr, github, endpoint):
    github.base |= {f"m/{n}.py": "a = 1\n" for n in range(120)} | {"z.py": "gone_line = 1\n"}
    github.push({f"m/{n}.py": f"a = {n}2\n" for n in range(120)})
    github.most_files, github.export_ignore = 20, ("docs/", "m/7.py")
    assert pr()[0] == 0 and "⚠️" not in github.body and len(github.reads) < 25
    assert all(text in sent(endpoint) for text in ("a = 1192", "a = 72", "gone_line"))


def test_requests_are_bounded_when_there_is_no_archive(pr, github, monkeypatch):
    monkeypatch.setattr(pull_change, "_MOST_FETCHED", 10)
    github.push({f"z/{n}.py": "a = 1\n" for n in range(150)})
    github.refused = ("/tarball",)
    code, _, err = pr()
    assert code == 0 and sum(path.startswith("/contents") for path in github.reads) == 10
    assert err.count("Not checked: z/") == 142 and "names 42 more" in github.body


def test_a_push_while_the_files_are_listed_is_followed(pr, github, claims):
    def push_once(path):
        if path.endswith("/files") and github.head == "abc":
            github.push({"late.py": "import redis\n"})

    github.on_read, claims[:] = push_once, [claim("import redis", "late.py")]
    pr()
    assert "/abc1/late.py#L1" in github.body


def test_a_rate_limit_never_looks_like_a_clean_change(pr, github):
    def limit(path):
        if path == "/contents/orders.py":
            github.read_failures.append(respond(429, {}, retry_after="60"))

    github.on_read = limit
    assert pr()[0] == 2 and "rate limit" in seen(github.body)


def test_lookups_read_the_head(pr, github, endpoint):
    working, asking = endpoint.intercept, stream({"breaches": [], "reads": [READ]})
    endpoint.intercept = lambda request: asking if len(endpoint.calls) == 2 else working(request)
    assert pr()[0] == 0 and "sslmode" in endpoint.calls[2].prompt and boxes(github) == [" "]


def test_the_log_can_be_named_and_a_missing_one_is_said(pr, github):
    github.base = {"rules/postgres.md": DECISION}
    github.files = github.base | {"orders.py": MONGO}
    assert pr()[0] == 2 and "No decisions were found" in seen(github.body)
    assert pr("--log", "./rules/")[0] == 0 and boxes(github) == [" "]
    assert "add --check" in pr("--log", "rules", check=False)[2]
    assert "top of the repository" in pr("--log", "../rules")[2]


def test_untrusted_text_changes_nothing_but_the_words(pr, github, claims):
    pr()
    plain, text = shape(github.body), " ".join(" ".join(PIECES).split())
    github.body, line = "", f"import pymongo # {text}"
    github.push({"orders.py": line + "\n"})
    claims[:] = [claim(why=text, keep_to_it=text)]
    pr()
    assert shape(github.body) == plain and not hidden_words(github.body)
