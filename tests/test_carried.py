"""The hidden state of a Markdown report holds no words that the visible report lacks."""

import base64
import json
import random
import re
import types
import typing
import zlib
from datetime import date

import lxml.html
import pytest
from pydantic import BaseModel

from blindspot.core.constitution import constitution
from blindspot.core.report import Report, Wording, by_id, put_aside
from blindspot.core.words import LABELS
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.export.carried import read_entries
from blindspot.export.carried_fields import Entry
from blindspot.export.markdown import Section, to_markdown
from blindspot.export.markdown_block import _SIZES, block
from blindspot.github.block import render as render_blocks
from blindspot.triage.review import Review
from blindspot.triage.state import DocumentState
from tests.test_markdown import PIECES, render, report_saying


def states_in(markdown):
    packed = re.findall(r"<!-- blindspot:state (\S+) -->", markdown)
    return [json.loads(zlib.decompress(base64.b64decode(one))) for one in packed]


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def enums_in(schema):
    if isinstance(schema, list):
        return {name for item in schema for name in enums_in(item)}
    if isinstance(schema, dict):
        return set(schema.get("enum", [])) | enums_in(list(schema.values()))
    return set()


NAMES = enums_in(Entry.model_json_schema()) | {*LABELS, *constitution()}


def hidden_words(markdown):
    """The state's strings that are no hash, name or date, and that a reader cannot see."""
    page = lxml.html.fromstring(render(markdown))
    seen = page.text_content() + "".join(page.xpath("//a/@href"))
    seen = "".join(seen.replace("\u200b", "").replace("`", "").split())  # A title drops its ticks.
    return [
        text
        for text in strings_in(states_in(markdown))
        if not re.fullmatch(r"[0-9a-f]{8,64}|\d{4}-\d\d-\d\d", text)
        and text not in NAMES
        and "".join(text.replace("`", "").split()) not in seen
    ]


def invented(kind, chance):
    """A value of any type with every field filled in, so a field added later is tried too."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Annotated:
        return invented(inner[0], chance)
    if origin is typing.Literal:
        return chance.choice(inner)
    if origin in (typing.Union, types.UnionType):
        return invented(chance.choice([*inner, *inner[:1] * 2]), chance)
    if origin is list:
        return [invented(inner[0], chance) for _ in range(chance.choice([0, 1, 2, 4]))]
    if origin is dict:
        return {invented(inner[0], chance): invented(inner[1], chance) for _ in range(2)}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind(**{n: invented(f.annotation, chance) for n, f in kind.model_fields.items()})
    if kind is str:
        words = [f"w{chance.randrange(10**9)}" for _ in range(chance.choice([1, 1, 3, 30]))]
        return " ".join([*words, chance.choice(PIECES), "z"])
    return {
        int: chance.randrange(4),
        float: 1.5,
        bool: chance.random() < 0.5,
        date: date(2030, 1, 2),
        types.NoneType: None,
    }[kind]


def any_review(seed):
    chance = random.Random(seed)
    review = invented(Review, chance)
    status = chance.choice(["complete", "partial", "unjudged"])
    language = chance.choice(["en", "ja"])
    return review.but(report=review.report.but(status=status, language=language)), chance


@pytest.mark.parametrize("seed", range(25))
def test_the_state_holds_nothing_that_its_block_does_not_show(seed):
    review, chance = any_review(seed)
    path, language = f"adr/{invented(str, chance)}", review.report.language
    parts = [Section(review, size, path, chance.choice([None, ""])).part() for size in _SIZES]
    problem = chance.choice([{}, {path: "Too thin."}, {path: review.report.but(status="skipped")}])
    blocks = [to_markdown(review, path), *render_blocks({path: review}, problem)]
    for markdown in [*blocks, *(block([part], language) for part in parts)]:
        assert [state["version"] for state in states_in(markdown)] == [3]
        assert hidden_words(markdown) == []


@pytest.mark.parametrize("seed", range(25))
def test_a_block_that_is_read_back_gives_the_same_block_and_decisions(seed):
    review, _ = any_review(seed)
    (markdown,) = render_blocks({"adr/1.md": review}, {})
    entries = read_entries(markdown)
    assert render_blocks(entries, {}) == [markdown]
    ours, theirs = review.report, entries["adr/1.md"].report
    assert [(f.number, f.title[:150], f.triage.state) for f in theirs.findings] == [
        (f.number, f.title.replace("\r", "")[:150], f.triage.state) for f in ours.findings
    ]
    assert entries["adr/1.md"].last_number == review.last_number


def test_a_shortened_block_that_is_read_back_stays_the_same():
    blocks = render_blocks({"adr/1.md": DocumentState(report=report_saying("<@&" * 100, 16))}, {})
    assert "shortened" in blocks[0] and len(blocks[0]) <= 60_000 and not hidden_words(blocks[0])
    assert render_blocks(read_entries(blocks[0]), {}) == blocks


def test_an_older_state_is_read_whole_and_loses_its_hidden_words_when_rewritten():
    report = report_saying("x", 5)
    *findings, withdrawn = (f.but(number=at) for at, f in enumerate(report.findings, 1))
    original = Wording(title="Unsaid title", evidence="Unsaid cause", suggested_action="")
    findings[0] = findings[0].but(anchor=None, former_quote="Unsaid sentence", original=original)
    aside = [put_aside(withdrawn.but(title="Unsaid worry"), "withdrawn")]
    old = DocumentState(report=report.but(key="Unsaid key", findings=findings, set_aside=aside))
    state = json.dumps({"version": 2, "drafts": {"adr/1.md": old.model_dump(mode="json")}})
    packed = base64.b64encode(zlib.compress(state.encode())).decode()
    entries = read_entries(f"{REPORT_START}\n<!-- blindspot:state {packed} -->\n{REPORT_END}")
    assert entries["adr/1.md"].report == Report.model_validate(old.report.model_dump())

    (markdown,) = render_blocks(entries, {})
    assert "Unsaid" not in markdown + str(states_in(markdown))
    new = read_entries(markdown)["adr/1.md"].report
    assert "Reworded by a person" in markdown
    assert read_entries(markdown)["adr/1.md"].last_number == 5
    for before in findings:
        after = by_id(new)[before.id]
        assert (after.evidence, after.references) == (before.evidence, before.references)
        assert after.triage.state == before.triage.state
    assert new.findings[2].triage.acceptance.owner == "Ox"
