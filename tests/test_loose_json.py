"""Replies that are not quite JSON."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from blindspot.models.replies import BadReply, parse_reply, reply_so_far


class Searches(BaseModel):
    patterns: list[str]


def read(text):
    return parse_reply(text, Searches).patterns


@pytest.mark.parametrize(
    "written",
    [
        r"\d+\.\d",
        r"\bretry\b",
        r"\btimeout\b\s*=\t\d",
        r"C:\Users\tom\new\bin",
        r"C:\users\me",
        r"D:\temp\new",
        r"items\[",
        r"\frac\{",
        r"設定は C:\設定 と D:\data\tmp にある",
        "a line\nbreak",
    ],
)
@pytest.mark.parametrize("around", ["%s", "Here:\n```json\n%s\n```", "<think>{</think>%s"])
def test_a_bare_backslash_comes_through(written, around):
    assert read(around % f'{{"patterns": ["{written}", "x",],}}') == [written, "x"]


def test_real_escapes_beside_a_bare_one_keep_their_meaning():
    assert read(r'{"patterns": ["one\ntwo \d \"a\" \\s \u00e9 it\'s"]}') == [
        'one\ntwo \\d "a" \\s é it\'s'
    ]


@given(st.lists(st.text("\\\"',:{}[] \n\tabdnu/*#“日`")))
def test_a_trailing_comma_changes_no_string(patterns):
    assert read(json.dumps({"patterns": patterns}, ensure_ascii=False)[:-1] + ",}") == patterns


def test_a_reply_cut_off_anywhere_is_never_completed():
    whole = r'{"patterns": ["\d}", "a\"]}",],}'
    assert read(whole) == [r"\d}", 'a"]}']
    for length in range(len(whole)):
        with pytest.raises(BadReply):
            read(whole[:length])


def test_a_reply_is_read_as_it_arrives_and_no_half_string_is_shown():
    whole = r'{"findings": [{"title": "\bC:\Users",}, {"title": "a } b"},]}'
    points = [{"title": r"\bC:\Users"}, {"title": "a } b"}]
    seen = [reply_so_far(whole[:length]).get("findings", []) for length in range(len(whole) + 1)]
    assert all(so_far == points[: len(so_far)] for so_far in seen)
    assert seen[whole.index("}") + 1] == points[:1] and seen[-1] == points
