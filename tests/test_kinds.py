"""Every export tells a finding that the code shows from a forecast."""

import csv
import io
import json

import lxml.html
import pytest

from blindspot.core.report import RepositoryRead, Triage
from blindspot.core.words import Words
from blindspot.export.carried import read_entries
from blindspot.export.formats import FORMATS
from blindspot.export.markdown import Section
from blindspot.export.markdown_block import _SIZES, block
from blindspot.mcp.results import listed
from blindspot.triage.review import Review
from blindspot.triage.state import DocumentState
from tests.test_carried import hidden_words
from tests.test_markdown import render, report_saying

KINDS = ["shown", "shown", "forecast"]


def checked_report(state="open"):
    """A contradiction, an absence, and a forecast whose premise the repository confirms."""
    report = report_saying("x", 3)
    line, absence, forecast = (
        f.but(number=at, check="confirmed", triage=Triage(state=state))
        for at, f in enumerate(report.findings, 1)
    )
    said = line.anchor.but(quote="Nothing reads it")
    found = line.references[0].but(path="cron.py", quote="read_it()")
    findings = [
        line.but(sources=["fact_checker"], title="`cron` reads", anchor=said, references=[found]),
        absence.but(sources=["fact_checker"], anchor=None, references=[], searches=["sentinel"]),
        forecast,
    ]
    return report.but(findings=findings, repository=RepositoryRead(name="shop", folder="app/"))


def export(name, report):
    return FORMATS[name].render([("adr/1.md", DocumentState(report=report))])


def unfolded(name, report):
    text = export(name, report)
    page = lxml.html.fromstring(render(text) if name == "markdown" else text)
    for hidden in page.xpath("//details | //style"):
        hidden.drop_tree()
    return page.text_content().replace("\u200b", "")


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_the_draft_stands_beside_the_code_outside_any_fold(name):
    text = unfolded(name, checked_report())
    for words in ("The draft says", "Nothing reads it", "read_it()", "app/cron.py:1", "sentinel"):
        assert words in text
    assert "The code says" in text and text.count("The draft is silent") == 1
    assert (text.count("Shown"), text.count("Forecast")) == (2, 1)
    assert "possible" not in text and "cron reads" in text
    assert export(name, checked_report()).count("Its premise is in the code") == 1


@pytest.mark.parametrize("name", ["markdown", "html", "sarif"])
def test_a_review_with_no_repository_labels_no_row(name):
    assert "Forecast" not in export(name, report_saying("x"))


def test_formats_for_programs_give_the_kind():
    report = checked_report()
    assert [row["kind"] for row in csv.DictReader(io.StringIO(export("csv", report)))] == KINDS
    assert [listed(finding).kind for finding in report.findings] == KINDS
    results = json.loads(export("sarif", report))["runs"][0]["results"]
    assert [result["properties"]["kind"] for result in results] == KINDS
    assert "The code says: read_it() (app/cron.py:1)" in results[0]["message"]["text"]
    assert results[2]["message"]["text"].startswith("Forecast: ")


def test_the_tally_counts_each_kind():
    report, tally = checked_report(), Words("en").tally
    assert tally(report) == "3 findings are open: 2 shown by the code, 1 forecast. 3 serious."
    assert "the code shows it" in tally(report.but(findings=report.findings[:1]))
    assert "1 possible blind spot" in tally(report.but(findings=report.findings[2:]))


@pytest.mark.parametrize("state", ["open", "accepted", "dismissed"])
@pytest.mark.parametrize("size", _SIZES)
def test_a_finding_stays_shown_however_much_its_report_is_shortened(size, state):
    part = Section(DocumentState(report=checked_report(state)), size, "adr/1.md").part()
    markdown = block([part], "en")
    assert hidden_words(markdown) == []
    carried = read_entries(markdown)["adr/1.md"].report
    assert [finding.kind for finding in carried.findings] == KINDS
    assert "draft is silent" not in markdown or not part.shortened


def test_what_a_tick_does_is_said_just_above_the_boxes():
    assert "A tick does not mean “done”.**\n\n- [ ] " in export("markdown", checked_report())


def test_the_html_report_has_its_revision_and_date_and_no_stray_space():
    report = checked_report()
    dismissed = report.findings[0].but(triage=Triage(state="dismissed", reason="Gone"))
    review = Review(
        key="k",
        draft="",
        revision=2,
        created="2030-01-02T12:00:00",
        report=report.but(findings=[dismissed]),
    )
    text = lxml.html.fromstring(FORMATS["html"].render([("", review)])).text_content()
    assert "Revision 2 · 2030-01-02" in text and "Dismissed: Gone" in text
