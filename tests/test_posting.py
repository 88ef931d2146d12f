"""A report over several comments, and edits that cross our writes."""

import random
import re
import shutil

import pytest

from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.export.carried import read_entries
from tests.mock_endpoint import DRAFT, keep_all, point, respond, stream
from tests.mock_github import BOT, MockGitHub
from tests.test_carried import hidden_words


@pytest.fixture
def github(endpoint, monkeypatch):
    with MockGitHub({"adr/1.md": DRAFT}) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.origin)
        yield server


@pytest.fixture
def pr(cli, github, home):
    def on_a_fresh_runner(*flags):
        shutil.rmtree(home, ignore_errors=True)
        return cli("pr", "acme/api", 7, *flags)

    return on_a_fresh_runner


@pytest.fixture
def long_findings(endpoint):
    def long(prompt):
        noise = random.Random(prompt).randbytes
        texts = (" ".join(f"{noise(3).hex()}x" for _ in range(150)) for _ in range(5))
        return {"findings": [point(f"Point {n}", f"{t} The end.") for n, t in enumerate(texts)]}

    endpoint.script = {"da": stream(long), "judge": stream(keep_all)}


def drafts(numbers):
    return {f"adr/{n:02}.md": f"# Plan {n}x\n\n{DRAFT[2:]}\nNumber {n}x." for n in numbers}


def texts(github):
    return [github.body or "", *(comment["body"] for comment in github.comments)]


def dismissed(github):
    entries = (item for text in texts(github) for item in read_entries(text).items())
    return {
        p for p, one in entries if any(f.triage.state == "dismissed" for f in one.report.findings)
    }


def tick_one_in_each_draft(github):
    def ticked(text):
        return re.sub(r"(\*\*\n\n- )\[ \]", r"\1[x]", text)

    github.body = ticked(github.body or "")
    for comment in github.comments:
        github.edit_comment(comment, ticked(comment["body"]))


@pytest.mark.parametrize("flags", [(), ("--comment",)])
def test_many_drafts_are_whole_over_comments_that_grow_and_shrink(
    pr, github, endpoint, long_findings, flags
):
    github.files, github.body = drafts(range(3, 10)), "Mine"
    code, out, _ = pr(*flags)
    whole, before = "".join(texts(github)), len(github.comments)
    assert code == 0 and before and whole.count("The end.") == out.count("The end.") == 35
    assert "shortened" not in whole and whole.count("continues") == whole.count(REPORT_START) - 1
    calls, writes = len(endpoint.calls), github.writes
    pr(*flags)
    assert (len(endpoint.calls), github.writes) == (calls, writes)

    tick_one_in_each_draft(github)
    github.files |= drafts(range(3))
    pr(*flags)
    assert len(github.comments) > before and dismissed(github) == set(drafts(range(3, 10)))
    assert not any(map(hidden_words, filter(None, texts(github))))

    github.files, calls = drafts([9]), len(endpoint.calls)
    pr(*flags)
    # A draft that has left keeps its dismissals, in case it returns.
    assert len(github.comments) == len(flags) and dismissed(github) == set(drafts(range(3, 10)))
    assert github.body.startswith("Mine") and len(endpoint.calls) == calls


def test_ticks_in_every_comment_are_imported(pr, github, cli, long_findings):
    github.files = drafts(range(6))
    pr()
    tick_one_in_each_draft(github)
    assert github.comments
    assert cli("import", "--pr", "acme/api", 7)[1].count("decisions taken in: 1;") == 6


@pytest.mark.parametrize("now", [range(9), range(5, 9)], ids=["grows", "shrinks"])
def test_a_write_that_fails_midway_loses_no_dismissal(pr, github, long_findings, now):
    github.files = drafts(range(2, 9))
    pr()
    tick_one_in_each_draft(github)
    github.files, kept, seen = drafts(now), set(drafts(range(5, 9))), []
    kept |= set(github.files) & dismissed(github)
    github.after_write = lambda: seen.append(dismissed(github))
    pr()
    assert seen and all(kept <= at_that_moment for at_that_moment in seen)


@pytest.mark.parametrize("length", [59_000, 65_500])
def test_a_description_with_no_room_sends_the_report_to_a_comment(pr, github, length):
    github.body = "x" * length
    assert pr()[0] == 0 and "Memory fills up" in github.comments[0]["body"]
    assert github.body.startswith("x" * length) and ("continues" in github.body) == (length < 65e3)


def test_going_back_from_a_comment_keeps_the_ticks_and_what_people_wrote(pr, github, endpoint):
    pr("--comment")
    tick_one_in_each_draft(github)
    github.comments[0]["body"] += "\nA remark"
    quoted = {"id": 1, "user": BOT, "body": f"{REPORT_START}\nPasted\n{REPORT_END}"}
    github.comments.append(dict(quoted))
    pr()
    assert "- [x]" in github.body and len(endpoint.calls) == 3
    assert texts(github)[1:] == ["\nA remark", quoted["body"]]


def once(*edits):
    """Makes the next of these edits each time that it is called."""
    waiting = list(edits)
    return lambda: waiting and waiting.pop(0)()


@pytest.mark.parametrize("body", [None, "First words"])
def test_an_edit_just_before_our_write_is_put_back(pr, github, body):
    github.body = body
    github.before_write = once(lambda: setattr(github, "body", "Better words\r\n"))
    code, _, err = pr()
    assert code == 0 and "edit history" not in err and github.writes == 2
    assert github.body.startswith("Better words\r\n") and github.body.count(REPORT_START) == 1


@pytest.mark.parametrize("flags", [(), ("--comment",)])
def test_a_tick_just_before_our_write_is_put_back(pr, github, flags):
    pr(*flags)
    github.files["adr/1.md"] += "\nWe will also add a dashboard.\n"
    github.before_write = once(lambda: tick_one_in_each_draft(github))
    pr(*flags)
    assert dismissed(github) == {"adr/1.md"} and "Still open" in "".join(texts(github))


def test_a_text_that_has_changed_again_is_left_alone_and_the_loss_is_told(pr, github):
    github.before_write = once(lambda: setattr(github, "body", "Second words"))
    github.after_write = once(lambda: setattr(github, "body", f"Third words\n\n{github.body}"))
    assert "could not be put back" in pr()[2]
    assert github.body.startswith("Third words") and "Second" not in github.body


def test_a_history_that_cannot_be_read_stops_nothing(pr, github):
    github.refused = ("/graphql",)
    code, _, err = pr()
    assert code == 0 and "could not be read" in err and "Memory fills up" in github.body


def test_a_refused_comment_leaves_the_first_part_posted(pr, github, long_findings):
    github.files = drafts(range(6))
    github.after_write = lambda: setattr(github, "write_failure", respond(403, {}))
    code, out, _ = pr()
    assert code == 2 and "The end." in github.body and out.count("The end.") == 30
