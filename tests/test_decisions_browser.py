from playwright.sync_api import expect

from scripts.make_log_example import committed_copy
from tests import browser


def test_started_in_a_repository_a_row_leads_to_its_review(site, tmp_path, monkeypatch):
    monkeypatch.chdir(committed_copy(tmp_path / "spoke") / "src")
    with browser.dashboard() as url:
        page = browser.new_page(site[1], 1280, 720)
        page.goto(f"{url}/Decisions")
        expect(page.locator(".vega-embed")).to_be_visible()
        browser.settled(page)
        browser.press(page, "Open Keep money in whole cents")
        browser.press(page, "Review this decision")
        expect(page.get_by_text("How the draft was read")).to_be_visible()
        expect(page.get_by_text("Keep money in whole cents", exact=True)).to_be_visible()
        page.close()
