"""Remakes the pictures in docs/images from the shipped examples: python -m scripts.screenshots

It picks findings by kind and severity, never by their words or numbers, so it outlives a remake
of the examples.
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from blindspot.core.report import SEVERITIES
from tests.browser import chromium, dashboard, new_page, press, rows, settled

EXAMPLE = "example-order-archive"
WIDTH = 1280
FOLDER = Path(__file__).parent.parent / "docs" / "images"


def save(page: Page, name: str) -> None:
    """Saves the screen in 256 colours, which more than halves the file."""
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)  # Scrolling and fading take a moment.
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(
        FOLDER / f"{name}.png", optimize=True
    )


def resize(page: Page, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})


def review(page: Page, url: str) -> None:
    page.goto(url)
    settled(page)
    page.locator(f".st-key-replay-{EXAMPLE} button").click()
    expect(page.get_by_text("Raised so far, not yet judged")).to_be_visible()
    save(page, "running")
    rows(page).filter(has=page.locator(".contrast")).first.locator(".row").click()
    save(page, "report")


def triage(page: Page) -> None:
    """Accepts the mildest finding, and reopens it so that the example's brief fits again."""
    mildest_first = (page.locator(f".finding.is-open.{name}") for name in reversed(SEVERITIES))
    next(found for found in mildest_first if found.count()).last.locator(".row").click()
    resize(page, 960)
    press(page, "Accept the risk")
    page.get_by_role("textbox", name="Owner", exact=True).fill("The database team")
    press(page, "Save", exact=True)
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    expect(page.get_by_text("Saved.", exact=True)).to_be_hidden()
    page.locator(".finding.chosen").evaluate("finding => finding.scrollIntoView()")
    save(page, "accept")
    press(page, "Reopen")
    expect(page.locator(".finding.is-accepted")).to_have_count(0)


def brief(page: Page) -> None:
    press(page, "Brief")
    sheet = page.frame_locator(".stage iframe")
    expect(sheet.locator(".effect").first).to_be_visible()
    resize(page, sheet.locator("html").evaluate("whole => whole.scrollHeight"))
    save(page, "brief")
    resize(page, 720)
    page.locator(".sheet").get_by_role("button", name="Present").click()
    page.keyboard.press("ArrowRight")
    save(page, "present")


def check(page: Page, url: str) -> None:
    page.goto(f"{url}/Decisions?example=bike-hire")
    expect(page.get_by_text("Leave the example")).to_be_visible()
    settled(page)
    page.get_by_text("Check a change").click()
    expect(page.get_by_text("The whole change")).to_be_visible()
    settled(page)
    resize(page, 640)
    save(page, "check")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        dashboard(BLINDSPOT_HOME=home) as url,
        chromium() as browser,
    ):
        page = new_page(browser, WIDTH, 800)
        review(page, url)
        triage(page)
        brief(page)
        check(page, url)


if __name__ == "__main__":
    main()
