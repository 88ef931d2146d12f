import threading

import pytest
from playwright.sync_api import expect

from tests.browser import (
    choose,
    more,
    new_page,
    press,
    rows,
    settled,
    submit,
)
from tests.mock_endpoint import (
    error,
    point,
    stream,
    verdict,
)


@pytest.mark.parametrize("name", ["Settings", "History"])
def test_a_cold_link(visit, name):
    page, url, _, _ = visit
    page.goto(f"{url}/{name}")
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settled(page)
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("button", name="Find blind spots")).to_be_visible()


def test_paste_reload_chart_and_download(visit, site):
    page, url, mock, draft = visit
    release = threading.Event()
    mock.script["judge"] = lambda request: (release.wait(600), stream(verdict)(request))
    page.goto(url)
    page.get_by_role("textbox", name="Draft").fill(draft)
    expect(page.get_by_text("How the draft was read")).to_be_visible()
    page.reload()
    expect(page.get_by_role("textbox", name="Draft")).to_have_value(draft)
    press(page, "Find blind spots")
    expect(page.get_by_text("Raised so far, not yet judged")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Nobody patches the machine")).to_be_visible()
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="Review in progress").click()
    other = new_page(site[1])
    other.goto(url)
    expect(other.get_by_role("textbox", name="Draft")).to_have_value("")
    expect(other.get_by_role("link", name="Review in progress: test_paste")).to_be_visible()
    release.set()
    expect(other.get_by_role("link", name="Review ended: test_paste")).to_be_visible()
    other.close()
    expect(rows(page)).to_have_count(3)
    assert len(mock.calls) == 3

    press(page, "Medium, Add to risks: 1")
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("Nobody patches")
    more(page, "Preview and downloads")
    page.get_by_text("Only the filtered findings (1)").click()
    expect(page.get_by_role("dialog").locator("code")).to_contain_text("Filtered: 1 of 3")
    with page.expect_download() as download:
        press(page, "Download Markdown")
    assert "Filtered: 1 of 3" in download.value.path().read_text()


def test_a_draft_is_picked_from_a_repository_and_checked_against_it(visit, tmp_path):
    page, url, mock, draft = visit
    (tmp_path / "adr").mkdir()
    (tmp_path / "adr" / "1-sessions.md").write_text(draft)
    (tmp_path / "cron.py").write_text("import os\nflush_sessions()\nprint('done')\n")
    cited = {"references": [{"path": "cron.py", "line": 2, "quote": "flush_sessions()"}]}
    release, fact = threading.Event(), point("Cron logs everyone out", "It flushes them.") | cited
    mock.script["lookups"] = [stream({"searches": ["flush_sessions"], "reads": []})]
    mock.script["facts"] = lambda call: (release.wait(600), stream({"findings": [fact]})(call))
    page.goto(url)
    page.get_by_text("From a repository").click()
    page.get_by_role("textbox", name="Repository folder").fill(f'"{tmp_path}"')
    page.keyboard.press("Enter")
    expect(page.get_by_text("How the draft was read")).to_be_visible()
    expect(page.get_by_text("gets code from")).to_have_count(0)
    page.get_by_text("Check the draft against its repository").click()
    expect(page.get_by_text(f"It also gets code from {tmp_path}")).to_be_visible()
    press(page, "Find blind spots")
    expect(page.get_by_text("Searched for flush_sessions (files: 1)")).to_be_visible()
    release.set()
    finding = choose(page, "Cron logs everyone out")
    expect(finding).to_contain_text("Shown")
    finding.locator(".reference").get_by_text("cron.py:2").click()
    expect(finding.get_by_text("print('done')")).to_be_visible()


def test_draft_and_model_text_stay_text(visit):
    page, url, mock, draft = visit
    trap = f"{mock.origin}/trap"
    text = f"![a]({trap}) <img src={trap}> [b]({trap}) {trap} $x^2$ :red[c] :material/home:"
    mock.script = {"da": stream({"findings": [point(text, text)]}), "pm": error(400, text)}
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    submit(page, f"# T {text}\n\n{text}\n\n{draft}")
    expect(choose(page, ":red[c]")).to_contain_text(":red[c] :material/home:")
    live = "img[src*=trap], a[href*=trap], .katex, .stMarkdownColoredText, .stException"
    for name, shown in [
        ("Preview and downloads", "Copy with"),
        ("How it ran", "Perspectives drawn"),
    ]:
        more(page, name)
        expect(page.get_by_role("dialog")).to_contain_text(shown)
        expect(page.locator(live)).to_have_count(0)
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Accept the risk")
    press(page, "Write it into the draft")
    expect(page.locator(".document")).to_contain_text("Accepted risk")
    expect(page.locator(live)).to_have_count(0)
    for name, shown in [("Risks", "1 in all"), ("History", "Search titles")]:
        settled(page)
        page.get_by_role("link", name=name).click()
        expect(page.get_by_text(shown)).to_be_visible()
        expect(page.locator(live)).to_have_count(0)
    assert [address for address in requested if url not in address] == []


def test_words_from_an_input_method_and_a_title_outlive_a_reload(visit):
    page, url, _, _ = visit
    page.goto(url)
    page.get_by_text("Fill in fields").click()
    page.get_by_role("textbox", name="Title").press_sequentially("Use Redis")
    expect(page.locator(".bs-strong", has_text="Use Redis")).to_be_visible()
    page.get_by_role("textbox", name="Options considered").click()
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "ざいこ", "selectionStart": 3, "selectionEnd": 3})
    ime.send("Input.insertText", {"text": "在庫"})
    expect(page.get_by_text("Options: 在庫")).to_be_visible()
    page.reload()
    expect(page.get_by_role("textbox", name="Title")).to_have_value("Use Redis")
    expect(page.get_by_role("textbox", name="Options considered")).to_have_value("在庫")


def test_an_example_is_above_the_fold_and_can_be_presented(visit):
    page, url, mock, _ = visit
    page.goto(url)
    expect(page.get_by_role("button", name="Open example").last).to_be_in_viewport()
    press(page, "Open example")
    expect(rows(page).nth(4)).to_be_in_viewport()
    press(page, "Present")
    expect(page.locator(".stage .opening")).to_contain_text("What is proposed")
    page.keyboard.press("Escape")
    expect(page.locator(".stage")).to_be_hidden()
    assert not mock.calls


def test_a_stored_error_and_warning_follow_the_language_of_the_page(visit, site):
    page, url, mock, draft = visit
    override = site[3] / "prompts" / "gate1-da.md"
    override.parent.mkdir(exist_ok=True)
    override.write_text("")
    mock.script["judge"] = error(401, "Bad {key}.")
    try:
        page.goto(url)
        submit(page, draft)
        expect(page.get_by_text("Your prompt gate1-da.md is empty")).to_be_visible()
    finally:
        override.unlink()
    expect(page.get_by_role("alert").first).to_contain_text("check the key field in Settings")
    page.get_by_text("日本語").click()
    for _ in range(2):
        expect(page.get_by_text("独自のプロンプト gate1-da.md が空")).to_be_visible()
        expect(page.get_by_text("(HTTP 401: Bad {key}.)。設定ページのキー欄")).to_be_visible()
        page.reload()
