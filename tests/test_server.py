"""The dashboard's server: who may connect, and what a restart leaves."""

import json
import threading
from urllib.parse import urlsplit
from urllib.request import urlopen

from playwright.sync_api import expect

from tests.browser import dashboard, new_page, press, rows, settled
from tests.mock_endpoint import DRAFT, Loopback, QuietHandler, respond, stream, verdict

_CONNECT = """url => new Promise((resolve) => {
  const socket = new WebSocket(url.replace("http", "ws") + "/_stcore/stream");
  socket.onopen = () => resolve("accepted");
  socket.onerror = () => resolve("refused");
})"""


class Blank(QuietHandler):
    def do_GET(self):
        respond(200, "<p>Another app</p>", "text/html")(self)


def test_a_page_on_another_port_can_neither_connect_nor_frame(visit):
    page, url, _, _ = visit
    page.goto(url)
    assert page.evaluate(_CONNECT, url) == "accepted"
    with Loopback(Blank) as other:
        page.goto(other.origin)
        assert page.evaluate(_CONNECT, url) == "refused"
    with urlopen(f"{url}/_stcore/host-config") as answer:
        assert answer.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
        assert json.load(answer)["allowedOrigins"] == []


def test_a_draft_stays_in_the_browser_until_it_is_stored(site, home):
    mock, browser, _, _ = site
    variables = {"BLINDSPOT_BASE_URL": mock.url, "BLINDSPOT_MODEL": "mock"}
    release = threading.Event()
    mock.script = {"judge": lambda call: (release.wait(600), stream(verdict)(call))}
    page = new_page(browser)
    box = page.get_by_role("textbox", name="Draft")
    with dashboard(**variables) as url:
        page.goto(url)
        box.fill(DRAFT)
        expect(page.get_by_text("How the draft was read")).to_be_visible()
    variables["port"], text = urlsplit(url).port, f"{DRAFT}Typed afterwards."
    connected = page.locator("[data-test-connection-state=CONNECTED]")
    expect(connected).to_have_count(0)
    with dashboard(**variables):
        expect(connected).to_be_attached()
        tab = page.url
        box.press("Control+End")
        page.keyboard.type("Typed afterwards.", delay=60)
        expect(page).not_to_have_url(tab)  # The new session has answered.
        settled(page)
        expect(box).to_have_value(text)
        press(page, "Find blind spots")
        expect(page.get_by_text("Raised so far, not yet judged")).to_be_visible()
    release.set()
    on_disk = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"Typed afterwards" not in on_disk
    with dashboard(**variables):
        expect(page.get_by_text("it never finished")).to_be_visible()
        expect(box).to_have_value(text)
        press(page, "Find blind spots")
        expect(rows(page)).to_have_count(3)
        page.wait_for_function("sessionStorage.getItem('blindspot-start') === null")
    page.close()
