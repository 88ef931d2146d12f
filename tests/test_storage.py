import asyncio
import json
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from blindspot import review
from blindspot.core.events import ignore
from blindspot.core.paths import private_folder
from blindspot.service import stored
from blindspot.store.cache import DiskCache
from blindspot.store.database import open_history
from tests.conftest import KEY
from tests.mock_endpoint import DRAFT, MEMORY, error, stream


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_the_cache_holds_one_json_entry_a_node_and_never_unpickles(endpoint, home):
    review(DRAFT)
    rows = execute(home / "cache/cache.db", "SELECT value FROM Cache")
    assert [list(json.loads(value)) for (value,) in rows] == [["result", "reply"]] * 3
    execute(home / "cache/cache.db", "UPDATE Cache SET mode = 4, value = ?", pickle.dumps(Trap()))
    assert review(DRAFT).status == "complete"
    assert len(endpoint.calls) == 6 and not Path("sprung").exists()


def test_a_damaged_cache_is_rebuilt_with_a_warning(endpoint, home):
    review(DRAFT)
    (home / "cache/cache.db").write_bytes(b"junk" * 999)
    assert "rebuilt" in review(DRAFT).warnings[0]
    assert review(DRAFT).nodes["judge"].state == "cached"


def test_a_damaged_history_is_set_aside_whole(endpoint, cli, draft_file, home, logged):
    home.mkdir()
    (home / "history.db").write_bytes(b"junk" * 999)
    assert cli("review", draft_file)[0] == 0
    assert [path.read_bytes() for path in stored.damaged_files()] == [b"junk" * 999]
    assert len(stored.search()) == 1 and logged("blindspot_history_damaged")


def test_a_newer_history_is_refused_untouched(endpoint, cli, draft_file, home):
    cli("review", draft_file)
    execute(home / "history.db", "PRAGMA user_version = 99")
    before = (home / "history.db").read_bytes()
    code, out, _ = cli("review", draft_file)
    assert code == 0 and "Memory fills up" in out and "newer Blindspot" in out
    assert cli("history")[0] == 2
    assert (home / "history.db").read_bytes() == before


def test_an_unwritable_data_folder_still_shows_the_report(endpoint, cli, draft_file, monkeypatch):
    monkeypatch.setenv("BLINDSPOT_HOME", str(draft_file / "below-a-file"))
    code, out, _ = cli("review", draft_file)
    assert code == 0 and "Memory fills up" in out and "was not saved" in out


@pytest.mark.parametrize(
    "reply",
    [
        error(401, f"Bad key {KEY}, or sk-test-0*********cdef"),
        stream({"findings": [MEMORY | {"evidence": f"Your key is {KEY}"}]}),
    ],
)
def test_no_key_is_written_and_the_folder_is_private(
    endpoint, cli, draft_file, home, caplog, reply
):
    endpoint.script["da"] = reply
    _, out, err = cli("review", draft_file, "--verbose", "--format", "json")
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert "sk-test" not in out + err + caplog.text + files.decode("latin-1")
    assert home.stat().st_mode & 0o777 == 0o700


def test_history_lists_and_searches(endpoint, cli, draft_file):
    cli("review", draft_file)
    cli("review", draft_file)
    (listed,) = json.loads(cli("history", "--format", "json")[1])
    assert (listed["title"], listed["open"]) == ("Keep sessions in Redis", 3)
    assert [len(stored.search(text)) for text in ("EVICTION redis", "%", "kafka")] == [1, 0, 0]
    stored.delete(listed["id"])
    assert stored.search() == []


def test_a_wrong_query_is_not_damage(endpoint, cli, draft_file):
    cli("review", draft_file)
    with pytest.raises(stored.HistoryError, match="no such table"), open_history() as history:
        history.db.execute("SELECT * FROM missing")
    assert stored.damaged_files() == [] and len(stored.search()) == 1


def test_a_locked_cache_does_not_hold_up_the_event_loop(home):
    async def main():
        with DiskCache(ignore) as cache, FileLock(private_folder() / "cache.lock") as lock:
            writing = asyncio.create_task(cache.set("key", [1]))
            await asyncio.sleep(0.1)
            assert not writing.done()
            lock.release()
            await writing
            return await cache.get("key")

    assert asyncio.run(main()) == [1]
