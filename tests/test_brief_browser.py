"""The brief in a real browser: its printed page, and Present."""

import io

import pytest
from pdfminer.pdfpage import PDFPage
from playwright.sync_api import expect

from blindspot.core.brief import Alternative, Brief, Cell, Comparison
from blindspot.core.report import Acceptance, Finding, Triage
from blindspot.export.brief import to_html
from tests.browser import choose, new_page, press, rows, submit
from tests.mock_endpoint import MEMORY, error, stream
from tests.test_brief import answering, asked


def crowded(language, length):
    """Ten findings, four options and six risks, each text `length` times what the prompt allows."""

    def text(words):
        return ("在庫の" if language == "ja" else "stocks ") * round(words * length)

    findings = [
        Finding(
            id=str(n), number=n, sources=[], category="own", title=text(14), evidence="",
            suggested_action=text(30), severity="critical", dedupe_group="",
        )
        for n in range(1, 17)
    ]  # fmt: skip
    terms = Triage(state="accepted", acceptance=Acceptance(owner=text(5), look_again="2027-01-01"))
    cells = {n: Cell(effect="unknown") for n in range(1, 11)}
    comparison = Comparison(
        model="mock", proposal=text(35), why=text(45), proposed="", owners={},
        plainly=dict.fromkeys(cells, text(18)), unknown=text(28), divides=text(35), test=text(35),
        others=[Alternative(name=text(10), cells=cells, objection=text(28))] * 4,
    )  # fmt: skip
    return Brief(
        title=text(12), language=language, decision=text(50), context=text(50),
        options=[text(10)] * 4, threats=findings[:10], more_threats=2, more_to_own=1,
        to_own=[f.but(triage=terms) for f in findings[10:]], notes=[text(20)],
        comparison=comparison,
    )  # fmt: skip


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_crowded_brief_prints_on_one_page(site, language):
    page = new_page(site[1])
    for length in (0.5, 1.5):
        full = crowded(language, length)
        for brief in (full, full.but(comparison=None)):
            page.set_content(to_html(brief))
            for paper in ("A4", "Letter"):
                sheets = PDFPage.get_pages(io.BytesIO(page.pdf(format=paper)))
                assert len(list(sheets)) == 1, (length, paper)
    page.close()


def test_from_a_review_to_present_and_why_not(visit):
    page, url, mock, draft = visit
    answering(mock)
    page.goto(url)
    submit(page, draft)
    press(page, "Present")
    screen, sheet = page.locator(".screen:visible"), page.frame_locator(".stage iframe")
    expect(screen).to_contain_text("We will keep all sessions")
    expect(screen).to_contain_text("The draft goes to 127.0.0.1")
    assert not asked(mock)
    press(page, "Compare the options")
    expect(screen).to_contain_text("Each release logs people out.")
    for words in ("Start today on", "A stolen cookie", "Avoided", "Ask the security lead."):
        page.keyboard.press("ArrowRight")
        expect(screen).to_contain_text(words)
    press(page, "On one page")
    expect(sheet.locator("body")).to_contain_text("Ask the security lead.")
    with page.expect_download() as download:
        press(page, "Markdown")
    assert download.value.path().read_text().startswith("# Brief: ")
    for answer in ("Refuse", "Apply"):
        press(page, "Why not: Signed cookies")
        press(page, answer)
        expect(page.locator(".stage .suggestion")).to_have_count(0)
    expect(sheet.locator("body")).to_contain_text("Text was added to the draft")
    sheet.locator("h1").click()
    page.keyboard.press("Escape")
    expect(page.locator(".document")).to_contain_text("We do not use signed cookies")
    choose(page, "Memory fills up").get_by_role("button", name="Mark fixed").click()
    press(page, "Brief")
    expect(page.get_by_role("button", name="Compare the options")).to_be_visible()
    expect(sheet.locator("body")).not_to_contain_text("fills")
    expect(page.locator(".sheet .outdated")).to_contain_text("Undoing the change brings it back")
    assert len(asked(mock)) == 1


def test_an_example_says_where_its_comparison_went_and_its_chart_is_legible(site):
    page = new_page(site[1], 1280, 720, locale="ja")
    page.goto(f"{site[2]}/?review=example-inventory-cache-ja")
    rows(page).first.locator(".row").click()
    outdated = page.locator(".sheet .outdated")
    expect(outdated).to_have_count(0)
    for key, count in (("f", 1), ("u", 0)):
        page.keyboard.press(key)
        expect(outdated).to_have_count(count)
    page.keyboard.press("p")
    page.keyboard.press("ArrowRight")
    headings = page.locator(".screen .chart th[scope=col]")
    expect(headings.first).to_have_text("再検討する")
    expect(headings.first).to_be_visible()
    assert headings.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
    page.close()


def test_the_chart_says_what_it_leaves_out(visit):
    page, url, mock, draft = visit
    mock.script["judge"] = error(401, "No.")
    page.goto(url)
    submit(page, draft)
    expect(page.locator(".overview caption")).to_contain_text("Not in the chart")


def test_a_quote_shows_a_name_as_code(visit):
    page, url, mock, draft = visit
    mock.script["da"] = stream({"findings": [MEMORY | {"quote": "with no `expiry`"}]})
    page.goto(url)
    submit(page, draft.replace("no expiry", "no `expiry`"))
    expect(choose(page, "Memory fills up").locator("blockquote code")).to_have_text("expiry")


def test_an_earlier_revisions_brief_quotes_no_removed_words(visit):
    page, url, _, draft = visit
    page.goto(url)
    submit(page, draft)
    press(page, "Edit", exact=True)
    first = page.url
    page.locator("#wb-editor").fill(draft.replace(", with no expiry", ""))
    press(page, "Review again")
    expect(page.locator(".head")).to_contain_text("Revision 2")
    page.goto(first)
    press(page, "Brief")
    sheet = page.frame_locator(".stage iframe").locator("body")
    expect(sheet).to_contain_text("edited after this review")
    expect(sheet).not_to_contain_text("no expiry")
