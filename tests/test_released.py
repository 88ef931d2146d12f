"""What a released Blindspot wrote still opens, whole."""

import json
import shutil
import subprocess
import sys

import pytest

from blindspot import Report
from blindspot.core.settings import load_settings
from blindspot.service import stored
from tests.conftest import ROOT
from tests.mock_endpoint import DRAFT
from tests.mock_github import MockGitHub
from tests.test_storage import execute

VERSION_1 = ROOT / "tests/released/version-1"
KILLED_MIDWAY = """
import os
from blindspot.service import stored
from blindspot.store.history import History

index, seen = History.index, []
def dying(history, *arguments, **options):
    index(history, *arguments, **options)
    history.db.execute("PRAGMA cache_size = 1")  # So that half the work is in the file itself.
    if seen.append(1) or len(seen) == 3:
        os._exit(9)
History.index = dying
stored.search()
"""


@pytest.fixture
def old_home(home):
    home.mkdir()
    shutil.copy(VERSION_1 / "history.db", home)
    return home


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def assert_whole(home):
    shutil.copy(VERSION_1 / "history.db", "before.db")
    columns = "id, revision, title, created, status, open_at_first, open, pinned"
    rows = execute("before.db", f"SELECT {columns}, review FROM reviews ORDER BY rowid DESC")
    assert [
        tuple(getattr(one, name) for name in columns.split(", ")) for one in stored.search()
    ] == [r[:8] for r in rows]
    for row in rows:
        old = json.loads(row[8])
        del old["fingerprint"]
        if "orders outgrew" in old["draft"]:  # It is parted from an unrelated draft.
            old["report"]["key"] += f" ({row[0][:4]})"
        assert holds(stored.get(row[0]).model_dump(), old)
        assert holds(Report.model_validate(old["report"]).model_dump(), old["report"])
    everything = "SELECT * FROM reviews"
    assert execute(home / "history.version-1.db", everything) == execute("before.db", everything)
    assert len(rows) == 8 and len(stored.pinned()) == 1 and not stored.damaged_files()


def test_every_review_decision_and_pin_is_there(old_home):
    assert_whole(old_home)
    log = stored.decisions("keep sessions in redis")
    assert [entry.action for entry in log] == ["accept", "dismiss"]


def test_a_migration_that_is_killed_loses_nothing(old_home):
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY], check=False).returncode == 9
    assert (old_home / "history.db-journal").exists()
    assert_whole(old_home)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("sessions.md", "We use a fork"),
        ("queue.md", "Volumes are tiny"),
        ("orders.md", "Orders are few"),
    ],
)
def test_a_review_keyed_by_title_or_by_path_carries_on(
    old_home, endpoint, cli, tmp_path, name, reason
):
    draft = tmp_path / "elsewhere.md"
    draft.write_text((VERSION_1 / name).read_text())
    assert f"Dismissed: {reason}" in cli("show", draft)[1]
    draft.write_text(draft.read_text() + "\nWe begin in May.\n")
    assert f"Dismissed: {reason}" in cli("review", draft)[1]
    assert len(stored.search()) == 9 and stored.search()[0].revision > 1


def test_the_settings_file_opens(home):
    home.mkdir()
    shutil.copy(VERSION_1 / "settings.toml", home)
    settings = load_settings()
    assert (settings.notes, settings.nodes["judge"].model) == ("A team of three.", "qwen3")


def test_a_pull_request_block_carries_on(endpoint, cli, monkeypatch):
    with MockGitHub({"adr/0001-sessions.md": DRAFT}) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.origin)
        github.body = (VERSION_1 / "description.md").read_text().replace("- [ ]", "- [x]", 1)
        assert cli("pr", "acme/api", 7)[0] == 0 and not endpoint.calls
        github.files["adr/0001-sessions.md"] += "\nWe begin in May.\n"
        assert cli("pr", "acme/api", 7)[0] == 0
    assert github.body.startswith("Mine\n") and github.body.count("- [x]") == 2
    assert github.body.count("- [ ]") == 1
