import re
from html import unescape
from typing import get_args

import cmarkgfm
import lxml.html
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st

from blindspot.core.report import (
    Acceptance,
    Anchor,
    Citation,
    Finding,
    NodeResult,
    Reference,
    Report,
    Triage,
    TriageState,
)
from blindspot.core.text import one_line
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.draft.reader import read_draft
from blindspot.export import markdown as export
from blindspot.triage.state import DocumentState
from tests.mock_endpoint import DRAFT

PIECES = [
    *("@octocat", "Fix #2", "GH-7", "o/r#12", "!5", "https://e.test/x", "www.e.test", "a@b.test"),
    *(
        "![x](http://e.test/a.png)",
        "<img src=x>",
        "[a]: http://e.test",
        "[a][b]",
        "[^1]",
        ":smile:",
    ),
    *("\n/close", "\n\n", "\r", "|", "`", "```", "</details>", "<!--", "-->", "&#64;a", "&commat;"),
    *(
        "**",
        "_",
        "~~",
        "\\",
        "# ",
        "> ",
        "$x$",
        " ",
        "deadbeef1",
        "\u2028",
        REPORT_START,
        REPORT_END,
    ),
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)


def to_markdown(report, shown=None):
    return export.to_markdown(DocumentState(report=report), "", shown)


def report_saying(text, count=4, status="complete"):
    findings = [
        Finding(
            id=f"{number:010x}",
            sources=["premortem"],
            category="technical",
            title=f"T{text}",
            evidence=f"E{text}",
            suggested_action=text,
            severity="high",
            dedupe_group="g",
            anchor=Anchor(line=3, quote=text),
            citations=[Citation(title=text, link=f"adr/{text}")],
            references=[Reference(path=f"P{text}", line=1, quote=text)],
            triage=Triage(
                state=get_args(TriageState)[number % 4],
                reason=text,
                acceptance=Acceptance(owner=f"O{text}", warning_sign=f"W{text}"),
            ),
        )
        for number in range(count)
    ]
    return Report(
        status=status,
        title=f"D{text}",
        key=text,
        draft_hash="0" * 64,
        language="en",
        findings=findings,
        set_aside=[],
        nodes={"judge": NodeResult(state="failed", model=text, error=text)},
        perspectives=["growth"],
        seed=1,
        queries=[f"Q{text}"],
    )


def render(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=options)


def shape(markdown):
    return [node.tag for node in lxml.html.fromstring(render(markdown)).iter()]


@given(hostile.map("{}.".format), st.sampled_from(["complete", "partial"]))
def test_untrusted_text_changes_nothing_but_the_words(text, status):
    report = report_saying(text, status=status).model_copy(update={"warnings": [text]})
    plain = report_saying("plain", status=status).model_copy(update={"warnings": ["plain"]})
    markdown = to_markdown(report)
    assert shape(markdown) == shape(to_markdown(plain))
    assert markdown.count(REPORT_START) == markdown.count(REPORT_END) == 1
    assert not re.search(r"^[\s>-]*/", markdown, re.M)
    words = unescape(re.sub(r"<[^>]*>", "", render(markdown)))
    assert not re.search(r"@\w|[#!]\d|gh-\d|://|www\.|(?=\d*[a-f])[0-9a-f]{7}", words, re.I)
    assert one_line(f"E{text}").replace("\u200b", "") in words.replace("\u200b", "")


@pytest.mark.parametrize("count", [13, 60])
def test_a_huge_report_fits_by_shortening_details(count):
    markdown = to_markdown(report_saying("<@&" * 700, count))
    assert len(markdown) < 65_536 and "shortened" in markdown
    assert all(f"{number}. T" in markdown for number in range(1, count + 1))


def test_a_filtered_or_degraded_report_says_so_at_the_top():
    report = report_saying("x", 3, "unjudged")
    markdown = to_markdown(report, report.findings[1:2])
    assert "not judged" in markdown.split("\n\n")[2]
    assert "Filtered: 1 of 3" in markdown and "**1. " not in markdown and "**2. " in markdown
    assert "blindspot:state" not in markdown


def test_a_report_names_no_seed_perspective_or_critic():
    markdown = to_markdown(report_saying("x").but(seed=3208160021))
    assert not re.search("3208160021|Perspectives|Growth|Pre-mortem", markdown)


def test_a_pasted_report_is_not_part_of_the_draft():
    markdown = to_markdown(report_saying("x"))
    unmarked = markdown.replace(REPORT_START, "").replace(REPORT_END, "")
    for text in (f"{DRAFT}\n{markdown}", f"{markdown}\n{DRAFT}", f"{DRAFT}\n{unmarked}"):
        assert read_draft(text).hash == read_draft(DRAFT).hash


def test_open_accepted_and_closed_findings_stand_apart():
    page = lxml.html.fromstring(render(to_markdown(report_saying("x"))))
    boxes = page.xpath("//input")
    assert [(box.get("checked"), bool(box.xpath("ancestor::details"))) for box in boxes] == [
        (None, False),
        ("", True),
    ]
    assert "Owner: Ox" in page.xpath("//h4/following-sibling::ul")[0].text_content()
    for fold in (folds := page.xpath("//details")):
        fold.drop_tree()
    assert len(folds) == 2 and "Seed" not in page.text_content()
