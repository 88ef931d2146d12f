"""Each setting is set, changed and cleared in a browser, and the next review is watched."""

import itertools
import tomllib
from contextlib import suppress

import pytest
from filelock import FileLock
from playwright.sync_api import TimeoutError, expect

from tests.browser import CHROMIUM, chromium, dashboard, new_page, press, settled, submit
from tests.conftest import KEY
from tests.mock_endpoint import DRAFT, Loopback, MockEndpoint, QuietHandler, respond

_NUMBERS = itertools.count()


class Search(QuietHandler):
    def do_GET(self):
        self.server.queries.append(self.path)
        respond(200, {"results": []})(self)


class Visitor:
    def __init__(self, page, url, mock, home):
        self.page, self.url, self.mock, self.home = page, url, mock, home

    def open(self, tab):
        self.page.goto(f"{self.url}/Settings")
        self.page.get_by_role("tab", name=tab).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true").last

    def fill(self, label, value):
        settled(self.page)
        self.field(label).fill(value)
        self.field(label).blur()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label).locator("visible=true").last
        for _ in range(20):  # A redraw, or a fold that is still opening, closes the list.
            settled(self.page)
            box.fill("")
            box.fill(option)
            with suppress(TimeoutError):
                return self.page.get_by_role("option", name=option).first.click(timeout=4000)
        raise AssertionError(f"{option} was never offered")

    def tick(self, group, option):
        self.page.get_by_role("radiogroup", name=group).get_by_text(option, exact=True).click()

    def save(self, check):
        said = self.page.get_by_text("Saved.", exact=True)
        expect(said).to_have_count(0)  # The edit has cleared the last one.
        settled(self.page)
        press(self.page, "Save", exact=True)
        expect(said).to_be_visible()
        settled(self.page)
        stored = tomllib.loads((self.home / "settings.toml").read_text())
        assert check(stored), stored

    def review(self):
        """From a second tab, with a draft of its own so that nothing is cached."""
        self.mock.calls.clear()
        (self.home / "history.db").unlink(missing_ok=True)
        page = new_page(self.page.context.browser)
        page.goto(self.url)
        page.get_by_text("English", exact=True).click()  # Japanese findings bring Japanese labels.
        submit(page, DRAFT.replace("Keep sessions", f"Keep batch{next(_NUMBERS)} sessions"))
        expect(page.locator(".wb")).to_be_visible()
        page.close()
        return {call.node: call for call in self.mock.calls}


@pytest.fixture(scope="module")
def unconfigured(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    home = tmp_path_factory.mktemp("home")
    blank = dict.fromkeys(["OPENAI_API_KEY", "BLINDSPOT_BASE_URL", "BLINDSPOT_MODEL"], "")
    with (
        MockEndpoint() as mock,
        chromium() as browser,
        dashboard(
            BLINDSPOT_HOME=str(home), HF_HUB_OFFLINE="1", MY_KEY="from-variable", **blank
        ) as url,
    ):
        yield Visitor(new_page(browser, height=1400), url, mock, home)


@pytest.fixture
def visitor(unconfigured):
    unconfigured.mock.intercept = lambda request: None
    settings = f'base_url = "{unconfigured.mock.url}"\nmodel = "mock"\n'
    (unconfigured.home / "settings.toml").write_text(settings)
    return unconfigured


def test_review_options(visitor, tmp_path):
    (tmp_path / "old.md").write_text(DRAFT.replace("Keep", "Never keep") + "It failed.")
    notes, deadline = "Standing notes", "Deadline for a whole review, in seconds"
    with Loopback(Search) as search:
        search.queries = []
        visitor.open("Review")
        visitor.fill(notes, "A team of one.")
        visitor.fill(deadline, "600")
        visitor.fill("SearXNG address", search.origin)
        visitor.fill("Folder of your own decisions and post-mortems", str(tmp_path))
        visitor.tick("Language of the findings", "Japanese")
        visitor.tick("Web search", "SearXNG")
        visitor.tick("Check a draft against", "Always")
        visitor.save(lambda file: file.get("run_timeout") == 600 and file["repo"])
        calls = visitor.review()
        assert "A team of one." in calls["da"].prompt and "Write in Japanese" in calls["da"].prompt
        assert len(search.queries) == 1 and any((visitor.home / "index").iterdir())

        visitor.fill(notes, "A team of two.")
        visitor.fill(deadline, "700")
        visitor.tick("Web search", "Off")
        visitor.tick("Look for precedents", "Always")
        visitor.save(lambda file: file.get("run_timeout") == 700 and file["adjacent"])
        assert "A team of two." in visitor.review()["pm"].prompt and len(search.queries) == 1

    for label in (
        notes,
        deadline,
        "SearXNG address",
        "Folder of your own decisions and post-mortems",
    ):
        visitor.fill(label, "")
    visitor.tick("Language of the findings", "The draft's own")
    visitor.tick("Look for precedents", "When a source below is set")
    visitor.tick("Check a draft against", "When asked")
    visitor.save(lambda file: file.keys() == {"base_url", "model"})
    calls = visitor.review()
    assert "<notes>" not in calls["da"].prompt and "Write in English" in calls["da"].prompt
    assert "ad" not in calls


def test_models_and_keys(visitor):
    page, mock, key, deadline = (
        visitor.page,
        visitor.mock,
        "Or the key, held in memory only",
        "Deadline for a node, in seconds",
    )
    (visitor.home / "settings.toml").unlink()
    page.goto(visitor.url)
    expect(page.get_by_text("Which model should review?")).to_be_visible()
    press(page, "Set up")
    visitor.pick("Endpoint", "Another")
    press(page, "Save and test")
    expect(page.get_by_text("needs its address")).to_be_visible()

    mock.key = KEY
    visitor.fill(key, "mistyped-key")
    visitor.fill("Base URL", mock.url)
    press(page, "Save and test")
    expect(page.get_by_role("alert").filter(has_text="rejected the key")).to_contain_text(
        "Settings"
    )
    visitor.fill(key, KEY)
    press(page, "Save and test")
    expect(page.get_by_text("mock, mock-large")).to_be_visible()
    mock.key = None
    visitor.pick("Or choose a listed model", "mock")
    expect(visitor.field("Model")).to_have_value("mock")
    visitor.fill(deadline, "200")
    page.get_by_text("Judge", exact=True).click()
    expect(page.get_by_role("combobox", name="Endpoint").locator("visible=true")).to_have_count(2)
    visitor.pick("Endpoint", "Another")
    expect(page.get_by_label("Base URL").locator("visible=true")).to_have_count(2)
    visitor.fill("Base URL", mock.url)
    visitor.fill(key, "the-judges-key")
    visitor.fill("Model", "mock-large")
    visitor.fill(deadline, "300")
    visitor.save(lambda file: file.get("nodes", {}).get("judge", {}).get("timeout") == 300)

    def sent():
        calls = visitor.review()
        return [
            (calls[n].body["model"], calls[n].headers["Authorization"][7:]) for n in ("da", "judge")
        ]

    assert sent() == [("mock", KEY), ("mock-large", "the-judges-key")]
    assert "key" not in (visitor.home / "settings.toml").read_text()

    press(page, "Forget the key")
    expect(page.get_by_role("button", name="Forget the key")).to_have_count(1)
    variable = page.get_by_label("Environment variable that holds the key").first
    variable.fill("my_key")
    press(page, "Save", exact=True)
    expect(page.get_by_text("in capitals")).to_be_visible()
    variable.fill("MY_KEY")
    visitor.fill(deadline, "")
    visitor.fill("Model", "")
    visitor.save(lambda file: file["nodes"]["judge"].keys() == {"base_url"})
    assert sent() == [("mock", "from-variable"), ("mock", "the-judges-key")]


def test_a_typed_name_is_saved_and_typing_goes_on_through_a_save(visitor):
    page, file = visitor.page, visitor.home / "settings.toml"
    visitor.open("Models")
    visitor.field("Model").fill("typed-by-hand")
    press(page, "Save", exact=True)
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert tomllib.loads(file.read_text())["model"] == "typed-by-hand"

    page.get_by_role("tab", name="Review").click()
    notes, more = visitor.field("Standing notes"), " And it ships on Fridays."
    notes.fill("A team of one.")
    with FileLock(visitor.home / "settings.lock"):  # It holds the save up while keys are typed.
        press(page, "Save", exact=True)
        notes.press("End")
        page.keyboard.type(more[:10])
    page.keyboard.type(more[10:], delay=40)
    notes.blur()
    settled(page)
    expect(notes).to_have_value(f"A team of one.{more}")
    visitor.save(lambda stored: stored["notes"] == f"A team of one.{more}")


def test_reasoning_effort(visitor):
    page, label = visitor.page, "Reasoning effort"

    def sent():
        calls = visitor.review()
        return [calls[node].body.get("reasoning_effort") for node in ("da", "judge")]

    visitor.open("Models")
    visitor.pick(label, "low")
    page.get_by_text("Judge", exact=True).click()
    expect(page.get_by_role("combobox", name=label).locator("visible=true")).to_have_count(2)
    visitor.pick(label, "high")
    visitor.save(lambda file: file.get("nodes") == {"judge": {"reasoning_effort": "high"}})
    assert sent() == ["low", "high"]
    page.get_by_role("button", name="Clear value").locator("visible=true").last.click()
    visitor.save(lambda file: "nodes" not in file)
    assert sent() == ["low", "low"]


def test_prompts(visitor):
    page = visitor.page
    visitor.open("Prompts")
    visitor.pick("Prompt", "gate1-judge")
    expect(visitor.field("Wording")).to_contain_text("You are the Judge")
    visitor.fill("Wording", " ")
    press(page, "Save", exact=True)
    expect(page.get_by_text("cannot be empty")).to_be_visible()
    for wording in ("Judge kindly.", "Judge harshly."):
        visitor.fill("Wording", wording)
        file = visitor.home / "prompts" / "gate1-judge.md"
        visitor.save(lambda _, w=wording, f=file: f.exists() and f.read_text() == w)
    assert "Judge harshly." in visitor.review()["judge"].prompt
    press(page, "Reset to shipped")
    expect(page.get_by_text("The shipped wording is in use.")).to_be_visible()
    assert "You are the Judge" in visitor.review()["judge"].prompt
