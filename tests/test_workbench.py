import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from blindspot.export.carried import read_entries
from tests.browser import choose, more, new_page, press, rows, settled, submit
from tests.mock_endpoint import (
    MEMORY,
    OUTAGE,
    SCENARIOS,
    VAGUE,
    error,
    keep_alive,
    number_of,
    stream,
)


@pytest.fixture
def workbench(visit):
    page, url, mock, draft = visit
    page.goto(url)
    submit(page, draft)
    expect(rows(page)).to_have_count(3)
    return page, mock, draft


def test_decisions_by_keyboard_share_one_count_and_a_stale_tab_is_told(workbench, site):
    page, _, _ = workbench
    stale = new_page(site[1])
    stale.goto(page.url)
    expect(rows(stale)).to_have_count(3)
    page.keyboard.type("jd")
    page.keyboard.type("We have RAM\n")
    expect(page.locator(".body .summary")).to_contain_text("2 possible blind spots")
    page.keyboard.type("ja")
    expect(page.locator(".tools .views")).to_contain_text("Open 1 Accepted 1 Closed 1")
    expect(page.locator(".body .chart button")).to_have_text(["1"])
    press(page, "Copy for a pull request")
    expect(page.get_by_role("status")).to_contain_text("Copied")
    assert "We have RAM" in page.evaluate("navigator.clipboard.readText()")

    choose(stale, "Memory fills").get_by_role("button", name="Accept").click()
    expect(stale.get_by_role("status")).to_contain_text("Dismissed (We have RAM)")
    stale.close()
    for search, title in [
        ("ram HAVE", "Memory"),
        ("ｖｉｒｔｕａｌ", "patches"),
        ("today licence", "lic"),
    ]:
        page.get_by_role("searchbox").fill(search)
        expect(rows(page).locator(".title")).to_contain_text([title])
        expect(rows(page)).to_have_count(1)
    press(page, "Clear filters")
    for left in (2, 3):
        page.keyboard.press("u")
        expect(page.locator(".body .summary")).to_contain_text(f"{left} possible blind spots")


@pytest.mark.parametrize("width", [1280, 420])
def test_a_finding_and_its_passage_bring_each_other_into_view(visit, width):
    page, url, _, draft = visit
    page.set_viewport_size({"width": width, "height": 720})
    page.goto(url)
    submit(
        page,
        draft.replace("every deployment", "every deployment " + "and so on " * 60)
        + "\nMore.\n" * 60,
    )
    choose(page, "Memory fills")
    expect(page.locator("mark.chosen")).to_contain_text("with no expiry")
    expect(page.locator("mark.chosen")).to_be_in_viewport()
    page.locator("mark", has_text="virtual machine").click()
    expect(page.get_by_text("A lone host misses updates.").first).to_be_in_viewport()
    expect(page.get_by_role("button", name="Copy for a pull request")).to_be_in_viewport()


def test_a_failed_reply_keeps_its_text_and_the_person_still_decides(workbench, site):
    page, mock, _ = workbench
    narrowed = {"answer": "Only guests are left.", "stance": "narrows", "title": "Guests pile up"}
    mock.script["reply"] = [error(400, "No"), stream(narrowed)]
    finding = choose(page, "Memory fills")
    press(page, "Reply", exact=True)
    page.keyboard.type("Logging out deletes the key")
    press(page, "Send reply")
    expect(finding.get_by_role("alert")).to_contain_text("gave no answer")
    page.reload()
    expect(finding.locator("[name=reply]")).to_have_value("Logging out deletes the key")
    press(page, "Send reply")
    expect(finding).to_contain_text("Only guests are left.")
    expect(page.locator(".body .summary")).to_contain_text("3 possible blind spots")
    press(page, "Keep as a standing note")
    press(page, "Use the narrower wording")
    expect(choose(page, "Guests pile up")).to_contain_text("Reworded by a person")
    assert "Logging out deletes the key" in (site[3] / "settings.toml").read_text()


def test_a_restored_finding_and_ones_own_join_the_list(workbench):
    page, _, _ = workbench
    press(page, "Set aside 3")
    expect(choose(page, "An outage")).to_contain_text("Covered at line 20")
    press(page, "Restore")
    expect(page.get_by_role("status")).to_have_text("Restored as finding 4.")
    press(page, "Add a finding of your own")
    page.keyboard.type("Audits need a session log\n")
    expect(choose(page, "Audits need")).to_contain_text("Added by a person")
    press(page, "Undo")
    expect(rows(page)).to_have_count(4)


def test_wording_and_an_accepted_risk_go_into_the_file_and_the_next_revision(
    visit, site, monkeypatch, draft_file
):
    page, url, mock, draft = visit
    monkeypatch.setenv("BLINDSPOT_HOME", str(site[3]))
    monkeypatch.setenv("BLINDSPOT_BASE_URL", mock.url)
    draft_file.write_bytes(draft.replace("\n", "\r\n").encode("utf-8-sig"))
    command = [sys.executable, "-m", "blindspot", "review", draft_file, "--model", "mock"]
    subprocess.run(command, check=True, capture_output=True)
    page.goto(f"{url}/History")
    press(page, "Open report")

    edit = {"passage": 4, "old": "with no expiry", "new": "for 30 days"}
    mock.script["wording"] = stream({"edits": [edit], "why": "Keys end."})
    mock.script["sign"] = stream({"sign": "A patch is a month late"})
    choose(page, "Memory fills")
    press(page, "Suggest wording")
    expect(page.locator("ins")).to_have_text("for [TODO: figure] days")
    press(page, "Apply")
    expect(page.get_by_text("Gaps to fill: 1")).to_be_visible()
    press(page, "Edit", exact=True)
    editor = page.get_by_role("textbox", name="Edit the draft")
    editor.fill(editor.input_value().replace("[TODO: figure]", "14"))

    patches = choose(page, "Nobody patches")
    press(page, "Accept the risk")
    patches.get_by_label("Owner").fill("Platform lead")
    patches.get_by_label("Look again").fill("2020-03-01")
    press(page, "Propose one")
    expect(patches.locator("[name=warning_sign]")).to_have_value("A patch is a month late")
    press(page, "Write it into the draft")
    press(page, "Update its entry in the draft")
    press(page, "Save to file")
    expect(page.get_by_role("status")).to_contain_text("Saved to")
    saved = draft_file.read_bytes()
    assert saved.startswith(b"\xef\xbb\xbf") and saved.count(b"\n") == saved.count(b"\r\n")
    assert saved.count(b"Owner: Platform lead") == 1 and b"for 14 days" in saved

    def mended(prompt):
        earlier = number_of(MEMORY, prompt, "earlier")
        return {"repeats": [], "addressed": [{"earlier": earlier, "passage": 4}]}

    mock.script = {"carry": stream(mended), "da": stream({"findings": [OUTAGE, VAGUE]})}
    mock.script["pm"] = stream(SCENARIOS | {"technical": []})
    press(page, "Review again")
    expect(page.locator(".body .summary")).to_contain_text("2 → 1")
    expect(rows(page).locator(".row .tag")).to_have_text(["Fixed", "Accepted"])
    choose(page, "Nobody patches")
    press(page, "Reopen")
    expect(patches).to_contain_text("The draft still records this as an accepted risk")

    draft_file.write_text(f"{draft}\nA colleague's edit.\n")
    press(page, "Edit", exact=True)
    editor.fill(f"{editor.input_value()}Mine.")
    press(page, "Save to file")
    expect(page.get_by_role("status")).to_contain_text("has changed on disk")
    assert "colleague" in draft_file.read_text()
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_text().endswith("Mine.")


@pytest.mark.parametrize(
    ("failing", "said"),
    [(["pm"], "is partial"), (["judge"], "not judged"), (["da", "pm"], "skipped")],
)
def test_each_status_says_what_happened_and_retries_only_that(visit, failing, said):
    page, url, mock, draft = visit
    mock.script = {node: [error(401, "No")] for node in failing}
    page.goto(url)
    submit(page, draft)
    expect(page.locator(".wb [role=alert]")).to_contain_text(said)
    expect(page.locator(".wb [role=alert]")).to_contain_text("needs a key")
    press(page, "Retry what failed")
    expect(page.locator(".name")).to_contain_text("Complete")
    assert len(mock.asked("da")) == 1 + ("da" in failing)


def test_any_review_can_join_the_examples(workbench, site):
    page, _, _ = workbench
    more(page, "Pin as an example")
    expect(page.locator("[data-do=pin]")).to_have_text("Unpin from examples")
    page.goto(site[2])
    expect(page.get_by_text("Recording of mock")).to_be_visible()


def test_an_edit_outlives_a_cancelled_review_and_downloads_are_as_chosen(workbench):
    page, mock, draft = workbench
    mock.script["da"] = keep_alive
    press(page, "Edit", exact=True)
    page.get_by_role("textbox", name="Edit the draft").fill(f"{draft}\nKeys last a month.")
    press(page, "Review again")
    expect(page.get_by_text("Perspectives drawn")).to_be_visible()
    press(page, "Cancel")
    press(page, "Back to the draft")
    expect(page.locator(".document")).to_contain_text("Keys last a month.")
    page.get_by_role("searchbox").fill("licence")
    more(page, "Preview and downloads")
    page.get_by_text("Only the filtered findings (1)").click()
    with page.expect_download() as download:  # At once, before the server has seen the switch.
        press(page, "Download JSON")
    assert "Memory fills" not in download.value.path().read_text()
    press(page, "SARIF")
    page.get_by_label("The draft's path").fill("adr/7.md")
    press(page, "Make the file")
    with page.expect_download() as download:
        press(page, "Download SARIF")
    assert '"uri": "adr/7.md"' in download.value.path().read_text()


def test_a_review_is_dated_where_its_reader_is(workbench, site):
    page, _, _ = workbench
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):  # They never share a date.
        there = new_page(site[1], timezone_id=zone)
        there.goto(page.url)
        with closing(sqlite3.connect(site[3] / "history.db")) as db:
            created = datetime.fromisoformat(
                db.execute("SELECT created FROM revisions").fetchone()[0]
            )
        expect(there.locator(".name")).to_contain_text(
            str(created.astimezone(ZoneInfo(zone)).date())
        )
        there.close()


def test_a_copied_report_is_taken_back_in_without_its_replies(workbench, site):
    page, mock, draft = workbench
    choose(page, "Memory fills")
    page.keyboard.type("rA private aside")
    press(page, "Send reply")
    expect(page.get_by_text("The model holds to it")).to_be_visible()
    press(page, "Copy for a pull request")
    expect(page.get_by_role("status")).to_contain_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()").replace("- [ ]", "- [x]", 1)
    assert "private aside" not in copied + str(read_entries(copied))
    (site[3] / "history.db").unlink()
    page.goto(site[2])
    page.get_by_text("From a pull request").click()
    page.get_by_label("Or its description").fill(copied)
    page.get_by_label("The draft, if").fill(draft)
    press(page, "Take the triage in")
    press(page, "Open report")
    expect(choose(page, "Memory fills")).to_contain_text("Dismissed in the pull request")
    assert len(mock.calls) == 4


def test_typing_adds_to_the_passage_and_each_revision_opens_as_itself(workbench):
    page, _, _ = workbench
    first = page.url
    choose(page, "Memory fills")
    page.keyboard.type("e for guests")
    press(page, "Closed 0")
    press(page, "Review again")
    expect(page.locator(".name")).to_contain_text("Revision 2")
    expect(page.locator(".document")).to_contain_text("with no expiry for guests.")
    expect(rows(page)).to_have_count(3)
    page.goto(first)
    expect(page.get_by_text("A later revision exists")).to_be_visible()
    expect(page.locator(".document")).to_contain_text("with no expiry.")
    page.set_viewport_size({"width": 360, "height": 720})
    press(page, "More")
    expect(page.locator(".menu div")).to_be_in_viewport(ratio=1)


def test_deleting_the_copy_of_an_example_takes_its_edits_too(visit):
    page, url, _, _ = visit
    page.goto(url)
    press(page, "Open example")
    rows(page).first.click()
    page.keyboard.type("ae scribble")
    expect(page.locator(".bar")).to_contain_text("Edited")
    page.get_by_role("link", name="History").click()
    press(page, "Compare")
    expect(page.get_by_text("nothing to compare yet")).to_be_visible()
    settled(page)
    page.get_by_role("link", name="History").click()
    press(page, "Delete")
    press(page, "Delete this document")
    expect(page.get_by_text("No reviews yet")).to_be_visible()
    settled(page)
    page.get_by_role("link", name="Review").click()
    press(page, "Open example")
    expect(page.locator(".tools")).to_contain_text("Accepted 0")
    expect(page.locator(".document")).not_to_contain_text("scribble")


def test_a_risk_is_filtered_accepted_and_found_again_from_other_pages(visit):
    page, url, _, _ = visit
    page.goto(f"{url}/?review=example-order-archive")
    expect(rows(page).first.locator(".contrast")).to_contain_text("The code says")
    page.get_by_label("Filter", exact=True).select_option("forecast")
    expect(rows(page).locator(".tag.shown")).to_have_count(0)
    page.locator("[data-view=open]").click()
    risk = rows(page).last
    title = risk.locator(".title").inner_text()
    risk.locator(".row").click()
    press(page, "Accept the risk")
    expect(risk.get_by_role("textbox", name="Owner")).to_be_visible()
    rows(page).first.locator(".row").click()
    expect(rows(page).filter(has_text=title)).to_have_count(0)

    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_role("tab", name="Prompts")).to_be_visible()
    page.go_back()
    expect(rows(page).first).to_be_visible()
    settled(page)
    page.get_by_role("link", name="Risks").click()
    press(page, "Open report")
    expect(page.locator(".finding.chosen .title")).to_have_text(title)
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto(f"{url}/?review=example-appointment-texts")
    expect(rows(page).first).to_be_in_viewport(ratio=1)
