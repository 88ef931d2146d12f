"""Messages read as English everywhere, and are translated where they are shown."""

import copy
import json
import pickle
import subprocess
import sys

import pytest

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import WITH_IDS, Message, joined, translated
from blindspot.core.report import NodeResult
from blindspot.core.words import Words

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
