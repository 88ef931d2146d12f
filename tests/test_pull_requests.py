import base64
import re
import shutil
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindspot.core.report import put_aside
from blindspot.core.text import printable
from blindspot.draft.discovery import is_changed_draft
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.export.carried import read_entries
from blindspot.github import block
from blindspot.service import stored
from blindspot.triage.state import DocumentState
from tests.conftest import titles
from tests.mock_endpoint import DRAFT, error, respond
from tests.mock_github import MockGitHub
from tests.test_carried import hidden_words, states_in
from tests.test_markdown import hostile, report_saying

PATH = "docs/adr/0001 redis.md"


@pytest.fixture
def github(endpoint, monkeypatch):
    files = {f"src/{n}.py": "" for n in range(150)} | {PATH: DRAFT, "docs/adr/old.md": None}
    with MockGitHub(files | {"docs/adr/README.md": DRAFT}) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.origin)
        monkeypatch.setenv("GITHUB_TOKEN", "ghs_secret")
        yield server


@pytest.fixture
def pr(cli, github, home):
    def on_a_fresh_runner(*flags):
        shutil.rmtree(home, ignore_errors=True)
        return cli("pr", "acme/api", 7, *flags)

    return on_a_fresh_runner


def test_one_block_is_kept_and_an_unchanged_draft_costs_nothing(pr, github, endpoint):
    assert pr()[0] == 0 and "Memory fills up" in github.body and github.body.count("### ") == 1
    github.body = "Above\r\n\r\n" + github.body.replace("\n", "\r\n") + "\r\nBelow \r\n"
    pr()
    assert github.body.startswith("Above\r\n\r\n<!--") and github.body.endswith("-->\r\nBelow \r\n")
    pr()
    assert (github.body.count(REPORT_START), len(endpoint.calls), github.writes) == (1, 3, 2)


def test_a_tick_and_an_edit_made_during_the_review_survive_the_next_push(pr, github, endpoint):
    pr()
    github.files[PATH] += "\nWe will also add a dashboard.\n"

    def edit(request):
        if request.node == "judge":
            github.body = "My edit\n" + github.body.replace("- [ ]", "- [x]", 1)

    endpoint.intercept = edit
    pr()
    assert github.body.startswith("My edit\n")
    endpoint.intercept = lambda request: error(401, "No")
    github.files[PATH] += "\nAnd an alert.\n"
    assert pr()[0] == 3 and "skipped" in github.body
    endpoint.intercept = lambda request: None
    pr()
    (line,) = re.findall(r"^- .*Memory fills up.*", github.body, re.M)
    assert line.startswith("- [x]") and "Dismissed" in line


def test_one_comment_is_kept_and_a_strangers_is_ignored(pr, github):
    forged = {"user": {"login": "stranger"}, "body": f"{REPORT_START}\n{REPORT_END}"}
    github.comments = [{"id": n, **forged} for n in range(120)]
    pr("--comment")
    github.files[PATH] += "\nWe will also add a dashboard.\n"
    pr("--comment")
    assert len(github.comments) == 121 and github.body is None
    assert "Still open" in github.comments[-1]["body"]


def test_a_dry_run_and_a_pull_request_without_drafts_write_nothing(pr, github):
    assert "Memory fills up" in pr("--dry-run")[1]
    assert "no draft" in pr("--glob", "design/*.md")[2] and github.writes == 0


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (respond(403, {"message": "Resource not accessible by integration"}), "fork"),
        (respond(403, {}, x_ratelimit_remaining="0", x_ratelimit_reset="9999999999"), "rate limit"),
        (respond(429, {}, retry_after="60"), "in 60 s"),
    ],
)
def test_a_refused_write_is_explained_and_the_report_still_printed(pr, github, failure, advice):
    github.write_failure = failure
    code, out, err = pr()
    assert code == 2 and advice in err and "Memory fills up" in out and "ghs_" not in out + err


def test_a_short_rate_limit_is_waited_out_and_a_thin_draft_is_named(pr, github):
    github.read_failures = [respond(429, {}, retry_after="0")]
    github.files["rfcs/thin.md"] = "# Thin"
    assert pr()[0] == 0 and "too thin" in github.body


@pytest.mark.parametrize("payload", [b"junk", b'{"drafts": 3}', b"[" * 30_000_000], ids=range(3))
def test_a_forged_state_is_ignored(pr, github, payload):
    packed = base64.b64encode(zlib.compress(payload)).decode()
    github.body = f"{REPORT_START}\n<!-- blindspot:state {packed} -->\n{REPORT_END}"
    assert pr()[0] == 0 and "Memory fills up" in github.body


def test_a_state_edited_into_nonsense_holds_nothing():
    report = report_saying("x")
    twice = report.but(set_aside=[put_aside(report.findings[0].but(number=1), "generic")])
    for edited in (report.but(status="skipped"), twice):
        assert not read_entries(block.render({PATH: DocumentState(report=edited)}, {})[0])


@given(hostile)
def test_state_round_trips_whatever_it_says(text):
    blocks = block.render({f"adr/{text}": DocumentState(report=report_saying(text))}, {})
    (entry,) = read_entries(blocks[0]).values()
    assert titles(entry.report.findings) == [printable(f"T{text}")] * 4


@given(st.lists(st.sampled_from(["a", "\n", "\r\n", "```", REPORT_START, " "])).map("".join))
def test_the_authors_text_survives_byte_for_byte(text):
    once = block.splice(text, f"{REPORT_START}\none\n{REPORT_END}\n")
    twice = block.splice(once, f"{REPORT_START}\ntwo\n{REPORT_END}\n")
    assert once.startswith(text) and twice == once.replace("one", "two")


def test_markers_quoted_in_a_code_fence_are_the_authors():
    quoted = f"```\n{REPORT_START}\nmine\n{REPORT_END}\n```"
    assert block.splice(quoted, "block") == f"{quoted}\n\nblock"


def test_usual_folders():
    drafts = ["doc/architecture/decisions/1.md", "keps/a/3521-x/README.md", "text/0001-a.md"]
    others = ["README.md", "docs/adr/index.md", "keps/NNNN-kep-template/README.md", "adr/x.png"]
    assert [path for path in drafts + others if is_changed_draft(path, None)] == drafts


def test_switching_to_a_comment_moves_the_block(pr, github, endpoint):
    pr()
    github.body = "Mine\n" + github.body.replace("- [ ]", "- [x]", 1)
    pr("--comment")
    assert github.body == "Mine\n" and len(endpoint.calls) == 3
    assert "Dismissed" in github.comments[0]["body"]


def test_another_draft_at_the_same_path_starts_afresh_and_twins_are_ticked_apart(pr, github):
    github.files["rfcs/0002.md"] = DRAFT
    pr()
    github.body = github.body.replace("- [ ]", "- [x]", 1)
    pr()
    assert github.body.count("- [x]") == 1
    github.files[PATH] = (
        "# Queue invoices\n\nCheckout waits for the slow mail server on each order."
    )
    pr()
    assert "- [x]" not in github.body and "Still open" not in github.body


def test_a_renumbered_file_keeps_its_ticks_and_front_matter_moves_its_lines(pr, github, endpoint):
    github.files[PATH] = DRAFT.replace("# Keep", "# 1. Keep")
    pr()
    github.body = github.body.replace("- [ ]", "- [x]", 1)
    del github.files[PATH]
    github.files["docs/adr/0002.md"] = "---\ndate: today\n---\n" + DRAFT.replace(
        "# Keep", "# 2. Keep"
    )
    pr()
    assert len(endpoint.calls) == 3 and github.body.count("- [x]") == 1
    assert "Line 19" in github.body and "0001" not in github.body


def test_decisions_that_were_only_moved_cost_nothing(pr, github, endpoint):
    github.files = {f"docs/adr/{n}.md": f"{DRAFT}\nNumber {n}." for n in range(40)}
    github.renamed = {path: f"adr/{path[9:]}" for path in github.files}
    github.base = {f"adr/{path[9:]}": text for path, text in github.files.items()}
    github.base["adr/1.md"] = github.base["adr/1.md"].replace("# Keep", "# 9. Keep")
    assert "no draft" in pr()[2] and not endpoint.calls
    github.files["docs/adr/2.md"] += " And an edit."
    assert pr()[0] == 0 and github.body.count("### Draft") == 1


@pytest.mark.parametrize("failing", [False, True])
def test_a_sentence_that_was_removed_is_published_nowhere(pr, github, endpoint, failing):
    pr()
    assert "with no expiry" in github.body
    github.body = github.body.replace("- [ ]", "- [x]", 1)
    github.files[PATH] = DRAFT.replace("with no expiry", "for a day")
    endpoint.intercept = lambda request: error(401, "No") if failing else None
    pr()
    assert "with no expiry" not in github.body + str(states_in(github.body))
    assert not hidden_words(github.body) and github.body.count("- [x]") == 1
    assert ("from an earlier review" in github.body) == failing
    endpoint.intercept, before = lambda request: None, len(endpoint.calls)
    pr()
    assert (len(endpoint.calls) > before) == failing and github.body.count("- [x]") == 1


def test_a_report_pasted_by_hand_goes_on_with_no_call(pr, github, endpoint, cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (file := tmp_path / "mine/a.md").write_text(DRAFT)
    cli("review", file.parent)
    cli("decide", file, 3, "dismiss", "--reason", "We use a fork")
    github.body = "Mine\r\n\r\n" + cli("show", file)[1].replace("\n", "\r\n")
    assert str(tmp_path) not in str(read_entries(github.body))
    pr()
    assert len(endpoint.calls) == 3 and github.body.count(REPORT_START) == 1
    assert "Dismissed: We use a fork" in github.body and "0001 redis.md" in github.body


def test_a_pasted_report_names_no_local_folder(cli, endpoint, tmp_path, home, monkeypatch):
    for name in ("private", "elsewhere", home):
        (tmp_path / name).mkdir()
    (tmp_path / "private/a.md").write_text(DRAFT)
    (home / "cache").write_text("Not a folder, so a warning names it.")
    monkeypatch.chdir("elsewhere")
    flags = "../private/a.md", "--model", tmp_path / "private/model.gguf"
    markdown, html = cli("review", *flags)[1], cli("review", *flags, "--format", "html")[1]
    for text in (markdown, str(read_entries(markdown)), html):
        assert "…/cache" in text and "…/model.gguf" in text
        assert tmp_path.name not in text and "private" not in text


def test_a_colleague_takes_the_triage_in_and_a_conflict_changes_nothing(
    pr, github, cli, draft_file
):
    pr()
    github.body = github.body.replace("- [ ]", "- [x]", 1)
    assert "decisions taken in: 1; findings added: 3" in cli("import", "--pr", "acme/api", 7)[1]
    cli("decide", draft_file, 2, "accept", "--reason", "Ours")
    github.body = github.body.replace("- [ ]", "- [x]")
    draft_file.with_name("pasted.md").write_text(github.body)
    for taken in (1, 0):
        out = cli("import", draft_file, "--report", "pasted.md")[1]
        assert f"taken in: {taken}" in out and "finding 2: yours stands, Accepted" in out
    review = stored.review_of(DRAFT)[0]
    assert [(f.triage.state, f.triage.by) for f in review.report.findings] == [
        ("dismissed", "pull_request"),
        ("accepted", "person"),
        ("dismissed", "pull_request"),
    ]
    log = [entry.action for entry in stored.log(review.report.key)]
    assert [one for one in log if one != "add"] == ["dismiss", "accept", "conflict", "dismiss"]
    assert "Open" in cli("decide", draft_file, 2, "undo")[1]
    assert "Open" in cli("decide", draft_file, 3, "undo")[1]
    assert titles(stored.review_of(DRAFT)[0].report.findings) == titles(review.report.findings)

    draft_file.write_text(
        "# Queue invoices\n\nCheckout waits for the slow mail server on each order."
    )
    assert "another draft" in cli("import", draft_file, "--report", "pasted.md")[2]
    assert "no whole Blind-spot Report" in cli("import", "--report", draft_file)[2]


@pytest.mark.parametrize("refused", [(), ("/compare/",)])
def test_a_draft_beyond_the_files_that_github_lists_keeps_its_dismissal(pr, github, refused):
    pr()
    github.body = github.body.replace("- [ ]", "- [x]", 1)
    github.files["rfcs/0002.md"] = DRAFT.replace("Keep sessions", "Hold logins")
    github.most_files, github.refused = 100, refused
    code, _, err = pr()
    assert github.body.count("- [x]") == 1
    if refused:
        assert code == 2 and "did not list 54" in err and "did not list 54" in github.body
    else:
        assert code == 0 and "Hold logins" in github.body and "did not list" not in github.body


@pytest.mark.parametrize("flags", [(), ("--comment",)])
def test_a_renamed_repository_is_written_to(cli, github, flags):
    code, out, _ = cli("pr", "acme/old", 7, *flags)
    assert code == 0 and out.strip() in (github.comments[0]["body"] if flags else github.body)


def test_a_write_is_not_repeated_on_another_host(cli, github):
    with MockGitHub({}) as other:
        github.writes_go_to = other.origin
        assert cli("pr", "acme/old", 7)[0] == 2 and other.writes == 0


def test_a_draft_that_leaves_and_returns_keeps_its_dismissals(pr, github):
    pr()
    github.body = github.body.replace("- [ ]", "- [x]", 1)
    github.files = {"README.md": "Nothing."}
    pr()
    assert "No draft is changed" in github.body and "no expiry" not in github.body
    assert "- [ ]" not in github.body and pr()[0] == 0
    github.files = {PATH: DRAFT}
    pr()
    assert (github.body.count("- [x]"), github.body.count("- [ ]")) == (1, 2)
    assert "has left" not in github.body and "Keys never expire" in github.body


@pytest.fixture
def colleague(cli, draft_file, monkeypatch, home, endpoint):
    """Takes my report in on another machine, decides there, and gives me theirs to import."""

    def exchange(*decision):
        draft_file.with_name("mine.md").write_text(cli("show", draft_file)[1])
        with monkeypatch.context() as there:
            there.setenv("BLINDSPOT_HOME", f"{home}-2")
            cli("import", draft_file, "--report", "mine.md")
            assert cli("decide", draft_file, *decision)[0] == 0
            draft_file.with_name("theirs.md").write_text(cli("show", draft_file)[1])
        return cli("import", draft_file, "--report", "theirs.md")[1]

    cli("review", draft_file)
    return exchange


@pytest.mark.parametrize("decision", ["reopen", "undo"])
def test_a_colleague_who_reopens_my_dismissal_is_a_conflict(cli, draft_file, colleague, decision):
    cli("decide", draft_file, 1, "dismiss", "--reason", "RAM")
    assert "finding 1: yours stands, Dismissed (RAM). Theirs is Open." in colleague(1, decision)
    assert [entry.action for entry in stored.log(stored.search()[0].key)] == ["dismiss", "conflict"]


def test_an_import_names_each_difference(cli, draft_file, colleague):
    cli("decide", draft_file, 1, "accept", "--owner", "Ann")
    told = colleague(1, "accept", "--owner", "Bo")
    assert "yours stands, Accepted (Owner: Ann). Theirs is Accepted (Owner: Bo)." in told
    assert "Finding 2 is now Fixed. It was Open." in colleague(2, "fixed")


@pytest.mark.parametrize("given", [True, False])
def test_a_report_is_imported_after_its_draft_has_grown_and_a_second_time(
    pr, github, cli, draft_file, given
):
    pr()
    draft_file.with_name("pasted.md").write_text(github.body.replace("- [ ]", "- [x]", 1))
    draft_file.write_text(DRAFT + "".join(f"\nA further thought, the {n}th.\n" for n in range(7)))
    assert "taken in: 1" in cli("import", draft_file, "--report", "pasted.md")[1]
    assert "taken in: 0" in cli("import", *[draft_file][:given], "--report", "pasted.md")[1]
    assert len(stored.search()) == 1
