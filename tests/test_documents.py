"""Which document a draft is, and `show` and `decide`."""

import json
import subprocess
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest

from blindspot.draft.files import read_file
from blindspot.draft.reader import read_draft
from blindspot.service import stored
from blindspot.triage.identity import Candidate, identify
from tests.mock_endpoint import DRAFT

BOILERPLATE = (
    "This record follows the house template of the architecture group. Every record needs two "
    "approvals, a named owner and a yearly check. Questions go to the architecture channel."
)


def database(number, context, decision):
    return (
        f"# {number}. Choose a database\n\n{BOILERPLATE}\n\n## Context\n\n{context}\n\n"
        f"## Decision\n\n{decision}\n"
    )


ORDERS = database(2, "Orders outgrew one spreadsheet.", "We will store orders in managed Postgres.")
SENSORS = database(9, "Sensors send readings each second.", "We will use InfluxDB on the gateway.")
UNTITLED = DRAFT.split("\n", 2)[2]
JAPANESE = (
    "# セッションをRedisに保存する\n\n"
    "## 背景\n\nデプロイのたびに利用者がログアウトされてしまう。\n\n"
    "## 決定\n\n全セッションを単一のRedisインスタンスに保存し、有効期限は設定しない。\n"
)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


@pytest.fixture
def dismissed(endpoint, cli):
    """How many findings of a draft are dismissed, once it is reviewed."""

    def count(*arguments):
        reports = map(json.loads, cli("review", *arguments, "--format", "json")[1].splitlines())
        return [sum(f["triage"]["state"] == "dismissed" for f in r["findings"]) for r in reports]

    return count


@pytest.fixture
def triaged(endpoint, cli):
    def start(path, text):
        cli("review", write(path, text))
        assert cli("decide", path, 1, "dismiss")[0] == 0

    return start


@pytest.mark.parametrize("second", ["two/adr/0009.md", "one/adr/0002.md"])
def test_unrelated_drafts_are_never_joined(triaged, dismissed, cli, second):
    triaged("one/adr/0002.md", ORDERS)
    assert "--key 'choose a database'" in cli("review", write(second, SENSORS))[2]
    assert dismissed(second) == [0]
    assert dismissed(write("one/adr/0002.md", ORDERS)) == [1]  # Back on the first branch.
    assert [one.revision for one in stored.search()] == [1, 1]


def test_a_key_joins_them_for_good(triaged, dismissed):
    triaged("a.md", ORDERS)
    assert dismissed(write("a.md", SENSORS)) == [0]
    assert dismissed("a.md", "--key", "choose a database") == dismissed("a.md") == [1]


@pytest.mark.parametrize("text", [DRAFT, UNTITLED, JAPANESE], ids=["titled", "untitled", "ja"])
def test_a_draft_is_still_itself(triaged, dismissed, text):
    Path("repo/.git").mkdir(parents=True)
    triaged("repo/adr/0001.md", text)
    assert dismissed("repo/adr") == [1]
    Path("repo").rename("moved")
    text = text.replace("every", "each").replace("利用者", "顧客")
    assert dismissed(write("moved/adr/0001.md", text)) == [1]
    Path("moved/adr/0001.md").unlink()
    text = (
        text.replace("Keep sessions in", "A store:").replace("# セッションを", "# ")
        + "\nWe begin in May."
    )
    assert dismissed(write("moved/decisions/0007-new.md", text)) == [1]
    assert len({one.key for one in stored.search()}) == 1


def test_a_decision_made_from_a_copy_of_another_is_its_own(triaged, dismissed):
    triaged("adr/0001-sessions.md", DRAFT)
    copy = write("adr/0002-carts.md", DRAFT.replace("essions", "hopping carts"))
    assert dismissed(copy) == [0]
    assert dismissed("adr") == dismissed("adr") == [1, 0]
    assert [one.revision for one in stored.search()] == [1, 1]


def test_twins_in_one_folder_run_stay_apart(dismissed):
    for number in range(6):
        write(f"adr/{'abcdef'[number]}.md", f"{DRAFT}\nVariant number{number}.")
    assert dismissed("adr") == dismissed("adr") == [0] * 6
    assert [one.revision for one in stored.search()] == [1] * 6


def test_no_two_public_decisions_are_one_even_at_one_path_under_one_title(corpus):
    files = [*corpus.glob("*/*/draft.md"), *corpus.glob("formats/*.*d*")]
    drafts = [replace(read_draft(read_file(file)), title="Same") for file in files]
    for first, second in combinations(drafts, 2):
        assert identify(first, [Candidate("known", second, same_place=True)]).key is None
    for full in corpus.glob("masked/*/full.md"):
        masked = Candidate("known", read_draft(read_file(full.with_name("draft.md"))))
        assert identify(replace(read_draft(read_file(full)), title=None), [masked]).key


def test_the_folders_git_configuration_runs_nothing(triaged, dismissed, tmp_path):
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    for name in ("core.fsmonitor", "core.pager", "core.sshCommand", "alias.rev-parse"):
        subprocess.run(["git", "-C", "repo", "config", name, f"touch {tmp_path}/ran"], check=True)
    triaged("repo/adr/1.md", DRAFT)
    assert dismissed("repo/adr") == [1] and not Path("ran").exists()


def test_show_and_decide_call_no_model(endpoint, cli, draft_file, monkeypatch):
    assert "no stored review" in cli("show", draft_file)[2]
    printed = cli("review", draft_file)[1]
    monkeypatch.delenv("BLINDSPOT_BASE_URL")
    assert cli("show", draft_file) == (0, printed, "")
    assert (
        "2 possible blind spots" in cli("decide", draft_file, 3, "dismiss", "--reason", "Fork")[1]
    )
    for number, decision in [(1, "accept"), (1, "fixed"), (1, "reopen"), (2, "fixed")]:
        cli("decide", draft_file, number, decision)
    findings = json.loads(cli("show", draft_file, "--format", "json")[1])["findings"]
    assert [(f["triage"]["state"], f["triage"]["resolution"]) for f in findings] == [
        ("accepted", None),
        ("addressed", "fixed"),
        ("dismissed", None),
    ]
    assert "Open" in cli("decide", draft_file, 2, "undo")[1]
    code, _, err = cli("decide", draft_file, 9, "accept")
    assert code == 2 and "it has 1, 2, 3" in err and len(endpoint.calls) == 3


def test_show_follows_moved_lines_and_says_when_the_draft_has_changed(endpoint, cli, draft_file):
    cli("review", draft_file)
    draft_file.write_text(f"---\nstatus: proposed\n---\n{DRAFT}")
    assert "Line 17" in cli("show", draft_file)[1]
    draft_file.write_text(f"{DRAFT}\nOne more thought.")
    code, out, err = cli("show", draft_file)
    assert code == 0 and "Memory fills up" in out and "has changed" in err
    assert "The draft was edited after this review" in out


MADR = """# Use {0}

## Context and Problem Statement

{1}

## Decision Outcome

Chosen option: "{0}", because it comes out best (see below) against the decision drivers.

## More Information

Revisit this record yearly, and tell the architecture group about any change of status.
"""


def test_short_drafts_from_one_template_are_not_joined(triaged, dismissed):
    triaged("one/0001.md", MADR.format("Postgres", "Orders outgrew one spreadsheet."))
    assert dismissed(write("two/0004.md", MADR.format("React", "Pages redraw slowly."))) == [0]
    assert dismissed(write("one/0001.md", MADR.format("Kafka", "Events get lost."))) == [0]


def test_a_copy_does_not_take_the_document(triaged, dismissed):
    triaged("adr/0001-a.md", DRAFT)
    assert dismissed(write("copy/0001-a.md", DRAFT.replace("one virtual", "a virtual new"))) == [1]
    assert stored.search()[0].revision == 2 and dismissed("adr") == [1]


@pytest.mark.parametrize("twin", [DRAFT, DRAFT.replace("one virtual", "a virtual new")])
def test_two_files_in_one_log_are_two_documents(triaged, dismissed, twin):
    triaged("adr/2023-07-18-front.md", DRAFT)
    assert dismissed(write("adr/2023-07-19-back.md", twin)) == [0]
    assert dismissed("adr/2023-07-18-front.md") == [1] and dismissed("adr") == [1, 0]


def test_an_old_copy_does_not_overtake_an_edit(triaged, cli):
    triaged("adr/0001-a.md", DRAFT)
    cli("review", write("adr/0001-a.md", DRAFT + "\nWe begin in May."))
    assert "stands; open that one" in cli("review", write("old/0001-a.md", DRAFT))[1]
