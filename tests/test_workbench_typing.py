"""Nothing that is typed into the workbench is lost, whatever becomes of the server."""

import socket
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from blindspot.service import stored
from tests.browser import CHROMIUM, choose, chromium, dashboard, new_page, press, rows
from tests.mock_endpoint import DRAFT, keep_alive, stream

KEPT = "Object.values(localStorage).join()"


class Server:
    """A dashboard that can be stopped, and started again at the same address."""

    def __init__(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.running = ExitStack()

    def start(self):
        self.url = self.running.enter_context(dashboard(port=self.port))

    def stop(self):
        self.running.close()


@pytest.fixture
def opened(endpoint, cli, draft_file):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    cli("review", draft_file)
    server = Server()
    with chromium() as browser:
        try:
            server.start()
            page = new_page(browser, 1280, 800)
            page.goto(f"{server.url}/?review={stored.search()[0].id}")
            expect(rows(page)).to_have_count(3)
            yield page, server
        finally:
            server.stop()


def test_text_and_actions_outlive_the_server_and_go_with_their_document(opened, endpoint):
    page, server = opened
    endpoint.script["da"] = keep_alive
    editor = page.locator("#wb-editor")
    press(page, "Edit", exact=True)
    editor.fill(f"{DRAFT}\nOne.")
    choose(page, "Memory fills")
    server.stop()
    page.evaluate(  # Streamlit's notice of the lost connection may cover the page.
        """() => { for (const name of ["accept", "fixed"])
            document.querySelector(`.chosen [data-do=${name}]`).click() }"""
    )
    server.start()
    expect(page.locator(".tools .views")).to_contain_text("Open 2 Accepted 0 Closed 1")
    assert [one.action for one in stored.log(stored.search()[0].key)] == ["accept", "fixed"]
    editor.press("Control+End")
    editor.press_sequentially(" Two.")
    expect(page.locator("[data-recipients=review]:visible")).to_contain_text("127.0.0.1")
    press(page, "Review again")
    expect(page.get_by_text("Perspectives drawn")).to_be_visible()
    server.stop()
    server.start()
    expect(page.locator(".document")).to_contain_text("One. Two.")

    endpoint.script = {}
    press(page, "Review again")
    expect(page.locator(".name")).to_contain_text("Revision 2")
    page.wait_for_function(f"!{KEPT}.includes('One. Two.')")
    press(page, "Edit", exact=True)
    editor.press_sequentially("Three.")
    assert "Three." in page.evaluate(KEPT)
    stored.delete(stored.search()[0].id)
    page.reload()
    page.wait_for_function(f"!{KEPT}.includes('Three.')")


def test_an_answer_from_the_server_never_takes_typed_text_away(opened, endpoint):
    page, _ = opened
    may_answer = threading.Event()
    answer = stream(lambda _: may_answer.wait(120) and {"answer": "Still.", "stance": "holds"})
    edit = {"passage": 4, "old": "with no expiry", "new": "until logout"}
    endpoint.script = {"reply": answer, "wording": stream({"edits": [edit], "why": "Keys end."})}
    finding = choose(page, "Memory fills")
    expect(finding.locator("[data-recipients=reply]")).to_contain_text("127.0.0.1")
    page.keyboard.type("rWe have RAM")
    page.keyboard.press("Control+Enter")
    expect(finding).to_contain_text("Asking the model")
    page.keyboard.type(", and swap")
    may_answer.set()
    expect(finding.locator(".exchange")).to_contain_text("Still.")
    page.keyboard.type(" too")
    expect(finding.locator("[name=reply]")).to_have_value("We have RAM, and swap too")
    press(page, "Send reply")
    expect(finding.locator("[name=reply]")).to_be_hidden()
    assert "RAM" not in page.evaluate(KEPT)

    other = page.context.new_page()
    other.goto(page.url)
    press(page, "Suggest wording")
    expect(page.locator("ins")).to_be_visible()
    press(page, "Edit", exact=True)
    page.evaluate(  # In one task, so that the keys surely come before the server's answer.
        """() => {
            document.querySelector("[data-do=apply]").click();
            const editor = document.querySelector("#wb-editor");
            editor.focus();
            document.execCommand("insertText", false, " for 😀");
        }"""
    )
    page.keyboard.type(" guests")
    wanted = DRAFT.replace("with no expiry", "until logout for 😀 guests")
    for tab in (page, other):
        expect(tab.locator("#wb-editor")).to_have_value(wanted)
    other.close()
    press(page, "Save to file")
    expect(page.get_by_role("status")).to_contain_text("Saved to")
    assert "guests" not in page.evaluate(KEPT)

    patches = choose(page, "Nobody patches")
    press(page, "Accept the risk")
    patches.get_by_label("Owner").fill("Platform lead")
    patches.get_by_label("Look again").focus()
    page.keyboard.type("03")
    expect(patches.locator("[name=owner]")).to_have_attribute("value", "Platform lead")
    page.keyboard.type("012031")
    page.get_by_role("link", name="Risks").click()
    expect(page.get_by_text("2031-03-01").first).to_be_attached()
