"""The real dashboard and a real Chromium, for tests, benchmarks and screenshots."""

import functools
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from os import environ

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
# Only a failure waits this long, so a busy machine fails nothing.
PATIENCE = int(environ.get("PATIENCE", 120_000))
expect.set_options(timeout=PATIENCE)


@contextmanager
def dashboard(command=(sys.executable, "-m", "blindspot"), port=0, **variables):
    """Give the `port` of one that has stopped, to restart it."""
    if not port:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
    process = subprocess.Popen(
        [*command, "ui", "--port", str(port)],
        env={**environ, "STREAMLIT_SERVER_HEADLESS": "true", **variables},
        stdout=subprocess.DEVNULL,
    )
    try:
        for _ in range(PATIENCE // 100):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()


@functools.cache
def _context(browser, **options):
    """Pages share the browser's cache, which spares each of them loading Streamlit's scripts."""
    return browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)


def new_page(browser, width=1440, height=1000, **options):
    page = _context(browser, **options).new_page()
    page.set_viewport_size({"width": width, "height": height})
    page.set_default_timeout(PATIENCE)
    return page


def press(page, name, exact=False):
    page.get_by_role("button", name=name, exact=exact).locator("visible=true").first.click()


def settled(page):
    """A click while Streamlit is still drawing the page may be dropped."""
    expect(page.locator("[data-testid=stApp][data-test-script-state=notRunning]")).to_be_attached()


def submit(page, text):
    page.get_by_role("textbox", name="Draft").fill(text)
    press(page, "Find blind spots")


def rows(page):
    return page.locator(".finding:not([hidden])")


def choose(page, title):
    """Opens the finding, and gives it."""
    finding = rows(page).filter(has=page.locator(".title", has_text=title))
    if finding.locator(".row").get_attribute("aria-expanded") != "true":
        finding.locator(".row").click()
    return finding


def more(page, name):
    press(page, "More")
    press(page, name)
