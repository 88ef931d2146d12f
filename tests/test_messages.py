"""Messages read as English everywhere, and are translated where they are shown."""

import copy
import errno
import json
import pickle
import subprocess
import sys

import pytest

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import WITH_IDS, Message, joined, translated
from blindspot.core.report import NodeResult
from blindspot.core.settings import parse_settings
from blindspot.core.words import Words
from blindspot.draft.files import read_file
from blindspot.examples.library import latest_of
from blindspot.export.formats import FORMATS
from blindspot.models.command.failures import failure
from blindspot.models.command.presets import PRESETS
from blindspot.models.endpoint.address import Endpoint
from blindspot.models.endpoint.failures import explain
from blindspot.ui import text as ui
from blindspot.ui.option_names import IN_DASHBOARD

INNER = Message("Permission denied")
OUTER = Message("That could not be saved ({cause}); check the data folder.", cause=INNER)
ENGLISH = "That could not be saved (Permission denied); check the data folder."


def in_japanese(text):
    return translated(text, "ja")


def test_a_message_is_its_english_text_and_survives_errors_and_copies():
    assert OUTER == ENGLISH == json.loads(json.dumps(OUTER)) == translated(OUTER, "en")
    assert "アクセス権がありません" in in_japanese(OUTER)
    error = BlindspotError(OUTER)
    for same in (str(error), copy.deepcopy(OUTER), str(pickle.loads(pickle.dumps(error)))):
        assert (same, in_japanese(same)) == (ENGLISH, in_japanese(OUTER))
    assert joined("", OUTER, "Odd.") == f"{ENGLISH} Odd."
    assert in_japanese(joined(OUTER, OUTER)) == in_japanese(OUTER) * 2


@pytest.mark.parametrize("text", ["{cause} {0} {a.__class__} { %s \\1", "Permission denied"])
def test_other_peoples_text_is_neither_a_template_nor_translated(text):
    assert in_japanese(text) == text
    assert text in in_japanese(Message(OUTER.id, cause=text))
    assert text in Words("ja")(OUTER.id, cause=text)


def test_ids_are_dumped_only_for_storage():
    result = NodeResult(state="failed", model="m", error=OUTER, notes=[INNER, "Older text."])
    public = json.loads(result.model_dump_json())
    assert (public["error"], public["notes"]) == (ENGLISH, [INNER, "Older text."])
    stored = NodeResult.model_validate_json(result.model_dump_json(context=WITH_IDS))
    assert stored == result
    assert in_japanese(stored.error) == in_japanese(OUTER)
    assert list(map(in_japanese, stored.notes)) == ["アクセス権がありません", "Older text."]


def test_a_stored_id_that_is_no_longer_known_is_shown_in_english():
    error = {"id": "{name} is gone. {name.__class__}", "values": {"name": "It"}}
    result = NodeResult.model_validate({"state": "failed", "model": "m", "error": error})
    assert in_japanese(result.error) == "It is gone. {name.__class__}"


def test_english_does_not_load_the_catalogue():
    code = (
        "import sys, blindspot.cli; from blindspot.core.words import Words;"
        "Words('en').label('high'); sys.exit('polib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.fixture
def shown(monkeypatch):
    def shown(problem, language):
        monkeypatch.setattr(ui, "words", lambda: Words(language))
        return ui.message_of(problem)

    return shown


def rejected(said="Bad key."):
    return explain(Endpoint("m", "http://localhost:1/v1", "k"), 401, {"error": said}, {})


def test_the_dashboard_names_its_own_fields_and_leaves_values_alone(shown):
    error = rejected("BLINDSPOT_BASE_URL {key}")
    assert str(error).endswith("check BLINDSPOT_API_KEY or OPENAI_API_KEY.")
    assert "(HTTP 401: BLINDSPOT_BASE_URL {key}); check the key field in S" in shown(error, "en")
    assert shown(error, "ja").startswith(
        "localhost:1 がキーを拒否しました (HTTP 401: BLINDSPOT_BASE_URL {key})。設定ページのキー欄"
    )
    with pytest.raises(BlindspotError) as raised:
        parse_settings({"nodes": {"judge": {"api_key_env": "my_key"}}})
    assert shown(raised.value, "en").startswith("“Environment variable that holds the key” in Set")
    assert shown(raised.value, "ja").startswith("設定ページの「キーを格納した環境変数」が正しく")


def test_every_option_has_a_name_in_the_dashboard():
    names = {value for value in vars(option_names).values() if isinstance(value, Message)}
    assert names == IN_DASHBOARD.keys()


def test_messages_inside_messages(shown, tmp_path):
    error = failure(PRESETS["claude"], 1, "Not logged in")
    assert shown(Message("The model gave no answer. {error}", error=error), "ja") == (
        "モデルから回答が得られませんでした。Claude Code にログインしていません。"
        "`claude auth login` を実行してください。メッセージ: Not logged in"
    )
    with pytest.raises(BlindspotError) as raised:
        read_file(tmp_path / "none.md")
    assert "none.md を読み込めません（ファイルまたはフォルダが" in shown(raised.value, "ja")
    assert "（ディスクに空きがありません）" in shown(OSError(errno.ENOSPC, "Full"), "ja")


@pytest.mark.parametrize("name", ["markdown", "html", "csv", "sarif", "json"])
def test_a_japanese_export_has_japanese_warnings_and_no_local_folders(name):
    review = latest_of("inventory-cache-ja")
    cause = Message("The repository {repo} is not a folder; correct its path.", repo="/home/ann/x")
    report = review.report.but(warnings=[joined(OUTER, cause)])
    text = FORMATS[name].render([("a.md", review.but(report=report))])
    assert "home/ann" not in text
    assert ("is not a folder" if name == "json" else "はフォルダではありません") in text
