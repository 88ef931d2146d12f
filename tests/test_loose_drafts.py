"""Drafts that keep to no template: loosely written statuses, odd markup and half a report."""

import re

import pytest
from docx.oxml import parse_xml

from blindspot.draft.files import decode
from blindspot.draft.reader import read_draft
from tests.conftest import ROOT
from tests.test_drafts import WHY, word_file

BODY = f"\n\n## Context\n\n{WHY}\n"
HEADERS = {
    "rejected": [
        "Status - Rejected",
        "**Status** Rejected",
        "**Status:**\nRejected",
        "Status\n:   Rejected",
        "【ステータス】却下",
        "======  ========\nStatus  Rejected\n======  ========",
        "Date: 2020-01-01, Status: Rejected",
        "<b>Date:</b> 2020-01-01<br><b>Status:</b> <code>rejected</code>",
        "<table><tr><th>Status</th><td>Rejected</td></tr></table>",
        "<table>\n<tr>\n<th>Status</th>\n<th>By</th></tr><tr><td>Rejected</td><td>Al</td></tr>",
        "| By | Status |\n|-|-|\n| Al<br>Bo | Rejected |",
        "Date:\nStatus: :x: Rejected",
        "Status: Not approved",
        "Status: Accepted, then rejected",
        "ステータス：採用取り消し",
    ],
    "proposed": [
        "Status: in_review",
        "Status: On-hold",
        "Status: Final Comment Period",
        "Status: To be approved",
        "ステータス：承認されていない",
        "ステータス：採用予定",
    ],
    "deprecated": ["Status: Accepted, now deprecated", "Status: Accepted (deprecated 2024-01-01)"],
    "superseded": ['!!! warning "Old"\n    Superseded by ADR 9\n\nStatus: Accepted'],
    "accepted": [
        "Status: Accepted after review",
        "Status: Accepted, now deprecated calls can go",
        "Status: partially-superseded",
    ],
    None: ["Status codes - rejected requests get 429."],
}


@pytest.mark.parametrize(
    ("header", "status"), [(text, status) for status, texts in HEADERS.items() for text in texts]
)
def test_a_loosely_written_status(header, status):
    assert read_draft(f"# T\n\n{header}{BODY}", "a.md").status == status


@pytest.mark.parametrize("version", ["version-1", "version-2"])
@pytest.mark.parametrize("after", ["Rows expire.", "### Answers\n\n**1. Memory**<br>Rows expire."])
def test_a_report_without_markers_or_closing_sentence_is_left_out(version, after):
    description = (ROOT / "tests/released" / version / "description.md").read_text("utf-8")
    report = description[description.index("## Blind-spot") : description.rindex("</details>")]
    report = re.sub(r"<!--.*?-->", "", report) + "</details>"
    assert "A person decides" not in report
    draft = read_draft(f"# T{BODY}\n{report}\n\n{after}")
    assert draft.hash == read_draft(f"# T{BODY}\n{after}").hash and draft.unread


def test_a_year_that_markdown_takes_for_a_list_number_is_counted():
    assert read_draft(f"# T\n\n1. One\n\n2024. A bad year.{BODY}").unread_lines == [5]


def test_html_keeps_a_summary_apart_and_counts_deleted_words():
    page = "<details><summary>Cost</summary>High</details><p>Use <del>flat files</del>Redis</p>"
    draft = read_draft(page, "a.html")
    assert [passage.text for passage in draft.passages] == ["Cost", "High", "Use Redis"]
    assert draft.unread == {"margin_words": 2}


def test_word_keeps_a_word_with_furigana():
    ruby = parse_xml(
        '<w:r xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:ruby>'
        "<w:rt><w:r><w:t>ざいこ</w:t></w:r></w:rt>"
        "<w:rubyBase><w:r><w:t>在庫</w:t></w:r></w:rubyBase></w:ruby></w:r>"
    )
    data = word_file(lambda document: document.add_paragraph("店の")._p.append(ruby))
    assert read_draft(decode(data)).passages[0].text == "店の在庫"
