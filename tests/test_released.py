"""What a released Blindspot wrote still opens, whole."""

import json
import shutil
import subprocess
import sys

import pytest

from blindspot import Report
from blindspot.core.report import by_id
from blindspot.core.settings import load_settings
from blindspot.service import decisions, stored
from tests.conftest import ROOT
from tests.mock_endpoint import DRAFT
from tests.mock_github import MockGitHub
from tests.test_storage import execute

VERSION_1, VERSION_2 = (ROOT / "tests/released" / name for name in ("version-1", "version-2"))
SESSIONS = "keep sessions in redis"
KILLED_MIDWAY = """
import os
from blindspot.service import stored
from blindspot.store.history import History

save, seen = History.save, []
def dying(history, *arguments):
    history.db.execute("PRAGMA cache_size = 1")  # So that half the work is in the file itself.
    save(history, *arguments)
    if seen.append(1) or len(seen) == 5:
        os._exit(9)
History.save = dying
stored.search()
"""


@pytest.fixture
def open_old(home):
    def copy(folder):
        home.mkdir()
        for name in ("history.db", "settings.toml"):
            shutil.copy(folder / name, home)

    return copy


def assert_holds(new, old, where=""):
    """All that the old release said is still said. A field that it left empty may be filled."""
    if isinstance(old, dict):
        for name, value in old.items():
            if name != "entry":
                assert_holds(new[name], value, f"{where}.{name}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for at, (ours, theirs) in enumerate(zip(new, old, strict=True)):
            assert_holds(ours, theirs, f"{where}[{at}]")
    else:
        assert new == old, where


def assert_whole(home, folder):
    rows = execute(shutil.copy(folder / "history.db", "before.db"), "SELECT * FROM reviews")
    backup = home / f"history.{folder.name}.db"
    summaries = stored.search()[::-1]
    assert execute(backup, "SELECT * FROM reviews") == rows and not stored.damaged_files()
    for summary, row in zip(summaries, rows, strict=True):
        old = json.loads(row[10])
        if folder == VERSION_1 and "orders outgrew" in old["draft"]:  # Parted from another.
            old["report"]["key"] += f" ({row[0][:4]})"
        review = stored.get(summary.id).model_dump(mode="json")
        assert_holds(review, {name: old[name] for name in old.keys() & review.keys()})
        assert_holds(Report.model_validate(old["report"]).model_dump(mode="json"), old["report"])
        assert (summary.id, summary.title, summary.status) == (row[0], row[3], row[5])
        assert (summary.open + summary.accepted, summary.pinned) == (row[7], row[8])


@pytest.mark.parametrize("folder", [VERSION_1, VERSION_2], ids=["1", "2"])
@pytest.mark.parametrize("killed", [False, True])
def test_every_review_and_pin_is_there_even_if_the_migration_is_killed(
    open_old, home, folder, killed
):
    open_old(folder)
    if killed:
        assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY], check=False).returncode == 9
        assert (home / "history.db-journal").exists()
    assert_whole(home, folder)
    settings = load_settings()
    assert (settings.notes, settings.nodes["judge"].model) == ("A team of three.", "qwen3")


def test_a_decision_of_version_1_can_be_undone(open_old):
    open_old(VERSION_1)
    review = stored.newest(SESSIONS)
    decided = [finding for finding in review.report.findings if finding.triage.by == "person"]
    assert {finding.triage.state for finding in decided} == {"accepted", "dismissed"}
    for finding in decided:
        assert by_id(decisions.undo(review, finding.id).report)[finding.id].triage.state == "open"


def test_undoing_gives_what_version_2_gave(open_old):
    open_old(VERSION_2)
    for wanted in json.loads((VERSION_2 / "shown.json").read_text())["undone"]:
        report = decisions.undo(stored.newest(SESSIONS), wanted["id"]).report
        del wanted["triage"]["change"], wanted["actionability"]
        assert_holds(by_id(report)[wanted["id"]].model_dump(mode="json"), wanted)
    patches = report.findings[1]  # Its acceptance, and before that its rating.
    for state, severity in [("open", "critical"), ("open", "medium")]:
        patches = by_id(decisions.undo(stored.newest(SESSIONS), patches.id).report)[patches.id]
        assert (patches.triage.state, patches.severity) == (state, severity)
    assert [one.reply for one in patches.exchanges] == ["We patch weekly"]
    assert not any(
        f.judged for f in stored.get(stored.revisions("choose a database")[0].id).report.findings
    )


@pytest.mark.parametrize(
    ("folder", "name", "said"),
    [
        (VERSION_1, "sessions.md", "Dismissed: We use a fork"),
        (VERSION_1, "queue.md", "Dismissed: Volumes are tiny"),
        (VERSION_1, "orders.md", "Dismissed: Orders are few"),
        (VERSION_2, "sessions.md", "It moves in June"),
        (VERSION_2, "queue.md", "Dismissed: Volumes are tiny"),
    ],
)
def test_a_review_keyed_by_title_or_by_path_carries_on(
    open_old, home, endpoint, cli, tmp_path, folder, name, said
):
    open_old(folder)
    (home / "settings.toml").unlink()
    draft, before = tmp_path / "elsewhere.md", len(stored.search())
    draft.write_text((folder / name).read_text())
    assert said in cli("show", draft)[1]
    assert "/checkout/" not in cli("show", draft, "--format", "json")[1]
    draft.write_text(
        draft.read_text().replace("## Decision\n", "## Decision\n\nWe begin in May.\n")
    )
    if folder / name == VERSION_1 / "orders.md":
        draft.write_text(draft.read_text() + "\n\nWe begin in May.\n")
    assert said in cli("review", draft)[1]
    assert len(stored.search()) == before + 1 and stored.search()[0].revision > 1


@pytest.mark.parametrize("folder", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_a_pull_request_block_carries_on(endpoint, cli, monkeypatch, folder):
    with MockGitHub({"adr/0001-sessions.md": DRAFT}) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.origin)
        github.body = (folder / "description.md").read_text().replace("- [ ]", "- [x]", 1)
        assert cli("pr", "acme/api", 7)[0] == 0 and not endpoint.calls
        github.files["adr/0001-sessions.md"] += "\nWe begin in May.\n"
        assert cli("pr", "acme/api", 7)[0] == 0
    assert github.body.startswith("Mine\n") and github.body.count("- [x]") == 2
    assert github.body.count("- [ ]") == 1
