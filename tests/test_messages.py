"""Errors and warnings in the dashboard's language, with advice that fits the dashboard."""

import ast
import errno
import json
import os
import re
import time
import tomllib
from functools import cache

import pytest

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import HOLE, japanese_messages, translated
from blindspot.core.settings import parse_settings
from blindspot.core.words import Words, japanese
from blindspot.draft.files import SUFFIXES, read_file
from blindspot.models.command.failures import failure
from blindspot.models.command.presets import PRESETS
from blindspot.models.endpoint.address import Endpoint
from blindspot.models.endpoint.failures import explain
from blindspot.ui import text as ui
from tests.conftest import ROOT

NOT_IN_THE_DASHBOARD = ("cli/", "evaluation/", "mcp", "export/")
# Their sentences are for a model, unless they are handed to one of the CARRIERS.
FOR_A_MODEL = ("pipeline/", "evidence/repository/", "evidence/records.py")
CARRIERS = re.compile(
    r"(Blindspot|Stale|History|GitHub|Git|Call|Archive|Tar|Value)Error|BadReply|Diagnosis"
    r"|ModelProgress|NodeResult|Notice|warn|progress|failed|parse_settings|check_url|message_of"
)
MESSAGE_NAMES = {"message", "warning", "_NOTES"}
NOT_CARRIERS = {"t", "self", "Question", "ending_with", "warning", "exception"}
# What the search below takes for a message, though no person reads it.
NOT_MESSAGES = re.compile(
    r"PRAGMA |\(HTTP |postmortem lessons|The edits are in|translations: |Edited passages: "
    r"|Action: |\(The words that|Only the dashboard|Standing facts"
    r"|Write in |Japanese \(|the language of the draft"
    r"|a search sees|a pattern is|\{0\} via |Reply with the word|.*\w\|\w"
)


def template(node):
    if isinstance(node, ast.Constant):
        return node.value
    holes = iter(range(len(node.values)))
    return "".join(
        part.value if isinstance(part, ast.Constant) else f"{{{next(holes)}}}"
        for part in node.values
    )


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def is_text(node):
    return isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def texts(node, values, seen):
    """The strings that can end up in an expression, followed through the module's own names."""
    if node in seen or isinstance(node, ast.Compare):
        return
    seen.add(node)
    inner = list(ast.iter_child_nodes(node))
    if is_text(node):
        yield template(node)
        inner = [part for part in inner if isinstance(part, ast.FormattedValue)]
    elif isinstance(node, ast.Name):
        inner = values.get(node.id, [])
    elif isinstance(node, ast.IfExp):
        inner = [node.body, node.orelse]
    elif isinstance(node, ast.Call) and name_of(node.func) in ("t", "compile", "search"):
        inner = []
    for part in inner:
        yield from texts(part, values, seen)


def messages_in(tree, for_a_model):
    values, roots, passed_over = {}, [], set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                values.setdefault(name_of(target), []).append(node.value)
                if name_of(target) in MESSAGE_NAMES:
                    roots.append(node.value)
        elif isinstance(node, ast.FunctionDef):
            returns = [one for one in ast.walk(node) if isinstance(one, ast.Return)]
            values.setdefault(node.name, []).extend(returns)
        elif isinstance(node, ast.Call) and CARRIERS.fullmatch(name_of(node.func)):
            roots += [*node.args, *node.keywords]
        elif isinstance(node, ast.Call) and name_of(node.func) in NOT_CARRIERS:
            passed_over.update(ast.walk(node))
        elif isinstance(node, ast.Expr | ast.JoinedStr):  # A docstring, or part of an f-string.
            passed_over.update(ast.iter_child_nodes(node))
        if (
            not for_a_model
            and is_text(node)
            and node not in passed_over
            and re.search(r" .*[\w})'`”]\.$", template(node))
        ):
            roots.append(node)
    for root in roots:
        yield from texts(root, values, set())


@cache
def in_the_source():
    found = {}
    for path in sorted((ROOT / "blindspot").rglob("*.py")):
        name = path.relative_to(ROOT / "blindspot").as_posix()
        if not name.startswith(NOT_IN_THE_DASHBOARD):
            for text in messages_in(
                ast.parse(path.read_text("utf-8")), name.startswith(FOR_A_MODEL)
            ):
                if re.search(r"[A-Za-z]{2}\S* +\S|\S +[A-Za-z]{2}", text):
                    found.setdefault(text.strip(), name)
    found |= {preset.login: "models/command/presets.toml" for preset in PRESETS.values()}
    return {text: name for text, name in found.items() if not NOT_MESSAGES.match(text)}


def test_every_message_has_japanese():
    known = japanese_messages().keys() | japanese().keys()
    lines = [
        f'{json.dumps(text, ensure_ascii=False)} = ""  # {name}'
        for text, name in in_the_source().items()
        if text not in known
    ]
    if lines:
        advice = "Translate in blindspot/core/messages.ja.toml, or add to NOT_MESSAGES:"
        pytest.fail("\n".join([advice, *lines]), pytrace=False)


def test_no_translation_is_left_over():
    from_the_system = set(map(os.strerror, errno.errorcode))
    left = sorted(japanese_messages().keys() - in_the_source().keys() - from_the_system)
    if left:
        lines = [json.dumps(text, ensure_ascii=False) for text in left]
        pytest.fail("\n".join(["Remove from messages.ja.toml:", *lines]), pytrace=False)


def test_each_template_is_read_back_as_itself():
    def filled(text):
        return HOLE.sub(r"<\1>", text)

    for english, ja in japanese_messages().items():
        assert ja and sorted(HOLE.findall(english)) == sorted(HOLE.findall(ja)), english
        assert translated(filled(english), "ja") == filled(ja)


@pytest.fixture
def shown(monkeypatch):
    def shown(problem, language):
        monkeypatch.setattr(ui, "words", lambda: Words(language))
        once = ui.message_of(problem)
        assert ui.message_of(once) == once
        return once

    return shown


def rejected():
    return explain(Endpoint("m", "http://localhost:1/v1", "k"), 401, {"error": "Bad key. No."}, {})


def test_a_rejected_key(shown, monkeypatch):
    assert shown(rejected(), "en").endswith(
        "(HTTP 401: Bad key. No.); check the key field in Settings."
    )
    assert shown(rejected(), "ja") == (
        "localhost:1 がキーを拒否しました (HTTP 401: Bad key. No.)。"
        "設定ページのキー欄を確認してください。"
    )
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert shown(rejected(), "en").endswith("check OPENAI_API_KEY or the key field in Settings.")
    assert "OPENAI_API_KEY または設定ページ" in shown(rejected(), "ja")


def test_messages_inside_messages(shown, tmp_path):
    error = failure(PRESETS["claude"], 1, "Not logged in")
    assert shown(f"The model gave no answer. {error}", "ja") == (
        "モデルから回答が得られませんでした。Claude Code にログインしていません。"
        "`claude auth login` を実行してください。メッセージ: Not logged in"
    )
    lost = f"A finding that your edit deals with may still show as open: {rejected()}"
    assert "可能性があります: localhost:1 がキーを拒否しました" in shown(lost, "ja")
    with pytest.raises(BlindspotError) as raised:
        read_file(tmp_path / "none.md")
    assert "none.md を読み込めません（ファイルまたはフォルダがありません）" in shown(
        raised.value, "ja"
    )


def test_joined_sentences_and_unknown_text():
    joined = "Answers in 0.2 s. Who knows. No precedent was found."
    assert (
        translated(joined, "ja") == "0.2 秒で応答しました。Who knows. 先例は見つかりませんでした。"
    )
    assert translated(joined, "en") == joined
    for text in ("", " Odd.  {0} {x}\n", "Connection closed.", "check your spelling"):
        assert translated(text, "ja") == text
    changed = "“Open” was changed elsewhere, so nothing was done here. It is now High and Fixed."
    assert re.fullmatch("「Open」は.*「高」、状態は解消済み。", translated(changed, "ja"))


@pytest.mark.parametrize("language", ["en", "ja"])
def test_no_advice_names_what_settings_has_a_field_for(shown, language):
    names = re.compile("|".join(ui._IN_SETTINGS))
    for english in filter(names.search, [*japanese_messages(), *japanese()]):
        if not english.startswith(("Both an endpoint", "Automatic: ")):  # A file, and a label.
            message = shown(HOLE.sub("x", english), language)
            assert not names.search(message)
            assert {"en": "Settings", "ja": "設定ページ"}[language] in message


def test_advice_names_real_fields_and_leaves_paths_alone(shown):
    assert set(ui._IN_SETTINGS.values()) <= japanese().keys()
    assert all(any(old in e + j for e, j in japanese_messages().items()) for old in ui._REPHRASED)
    message = "docs/base_url and search_url.md cannot be read; 'run_timeout' is --models."
    assert shown(message, "en") == message
    with pytest.raises(BlindspotError) as raised:
        parse_settings({"nodes": {"judge": {"api_key_env": "my_key"}}})
    assert shown(raised.value, "en").startswith("“Environment variable that holds the key” in Set")
    assert shown(raised.value, "ja").startswith("設定ページの「キーを格納した環境変数」が正しく")


@pytest.mark.parametrize("piece", [" ", "a. ", "It said: ", "Before that: x. ", " ({0}); "])
@pytest.mark.parametrize("times", [200, 100_000])
def test_hostile_text_is_bounded(shown, piece, times):
    began = time.process_time()
    message = f"x{piece * times} It said: y; check BLINDSPOT_API_KEY or OPENAI_API_KEY."
    translated(message, "ja")
    shown(message, "en")
    assert time.process_time() - began < 3


def test_the_uploader_states_the_real_limit_and_kinds():
    css = (ROOT / "blindspot/ui/uploader.ja.css").read_text("utf-8")
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text("utf-8"))
    assert set(re.findall(r"(\d+) MB", css)) == {str(config["server"]["maxUploadSize"])}
    assert ", ".join(suffix[1:].upper() for suffix in SUFFIXES) + '"' in css
