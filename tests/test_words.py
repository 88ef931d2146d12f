"""The Japanese catalogue matches the source."""

import ast
import re
import tomllib

from blindspot.core.messages import CATALOGUE, PLACEHOLDER, japanese
from blindspot.draft.files import SUFFIXES
from scripts import catalogue
from tests.conftest import ROOT


def placeholders(template):
    return set(PLACEHOLDER.findall(template))


def test_the_catalogue_has_japanese_for_every_id_and_nothing_else():
    wanted = catalogue.updated()
    assert [entry.msgid for entry in wanted.untranslated_entries()] == [], "Run `make catalogue`."
    assert japanese().keys() == {entry.msgid for entry in wanted}, "Run `make catalogue`."
    assert CATALOGUE.read_text("utf-8") == str(wanted), "Run `make catalogue` to sort it."
    for english, translation in japanese().items():
        assert placeholders(english) == placeholders(translation), english


def test_every_id_is_written_out_and_given_its_values():
    for path, call in catalogue.calls():
        template, place = call.args[0], f"{path}:{call.lineno}"
        assert not isinstance(template, ast.JoinedStr | ast.BinOp | ast.IfExp), place
        if isinstance(template, ast.Constant):
            assert placeholders(template.value) == {one.arg for one in call.keywords}, place


def test_the_uploader_states_the_real_limit_and_kinds():
    css = (ROOT / "blindspot/ui/uploader.ja.css").read_text("utf-8")
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text("utf-8"))
    assert set(re.findall(r"(\d+) MB", css)) == {str(config["server"]["maxUploadSize"])}
    assert ", ".join(suffix[1:].upper() for suffix in SUFFIXES) + '"' in css
