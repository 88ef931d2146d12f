import json
import threading
import time

import pytest
from streamlit.testing.v1 import AppTest

from blindspot.draft.reader import compose, read_draft
from blindspot.examples.library import EXAMPLES, comparisons, latest_of, series_of
from blindspot.service import decisions, reviews, stored
from scripts.make_examples import remake
from tests.conftest import KEY, ROOT
from tests.mock_endpoint import DRAFT, keep_alive, stream, verdict


def open_app(page="app.py", **query):
    app = AppTest.from_file(str(ROOT / page), default_timeout=120)
    app.query_params.update(query)
    return checked(app.run())


def checked(app):
    assert not app.exception
    return app


def words(app):
    boxes = (*app.error, *app.warning, *app.info, *app.success, *app.markdown, *app.caption)
    bench = (json.loads(e.proto.json).get("html", "") for e in app.get("bidi_component"))
    return " ".join([*(e.proto.body for e in app.get("html")), *bench, *(b.value for b in boxes)])


def links(app):
    return [link.proto.label for link in app.get("page_link")]


def press(app, label):
    return checked(next(b for b in app.button if b.label == label).click().run())


def settle(app):
    for _ in range(2400):
        if not any(button.label == "Cancel" for button in checked(app.run()).button):
            return app
        time.sleep(0.05)
    raise AssertionError("the run never ended")


def submit(text=DRAFT):
    app = open_app()
    app.text_area(key="draft").set_value(text).run()
    return press(app, "Find blind spots")


def test_fields_make_a_draft_and_a_bad_draft_is_explained(endpoint):
    assert "too thin" in submit("# Bare").error[0].value and not endpoint.calls
    app = open_app()
    app.session_state["way"] = "fields"
    app.run().text_input(key="title").set_value("Use Redis")
    app.text_area(key="context").set_value("Deployments log every paying customer out daily.")
    app.text_area(key="options").set_value("Redis\nCookies")
    settle(press(app, "Find blind spots"))
    assert "Cookies" in endpoint.calls[0].prompt


def test_a_known_title_asks_once_before_joining(endpoint):
    other = "# Keep sessions in Redis\n\nTherapy appointments get booked through a calendar widget."
    settle(submit())
    app = submit(other)
    assert "reviewed before" in words(app) and len(endpoint.calls) == 3
    settle(press(app, "No, it is another document"))
    assert "possible blind spots" in words(settle(submit(other))) and len(endpoint.calls) == 6
    assert [summary.revision for summary in stored.search()] == [1, 1]


def test_an_edited_draft_carries_on_unless_told_otherwise(endpoint):
    settle(submit())
    assert "Revision 2" in words(settle(submit(DRAFT + "\nA change.")))
    app = open_app()
    assert "A revision of" in words(app.text_area(key="draft").set_value(DRAFT + "\nMore.").run())
    app.checkbox[-1].check().run()
    assert "Revision 1" in words(settle(press(app, "Find blind spots")))


def test_a_crash_is_logged_with_its_place_and_without_its_message(endpoint, monkeypatch, logged):
    async def crash(job, emit):
        raise KeyError(KEY)

    monkeypatch.setattr(reviews, "review", crash)
    assert "failed unexpectedly" in words(settle(submit()))
    (event,) = logged("blindspot_crashed")
    assert "in crash" in event["traceback"] and KEY not in str(event)


def test_cancelling_makes_no_report_and_keeps_the_draft(endpoint):
    endpoint.script["da"] = keep_alive
    app = settle(press(submit(), "Cancel"))
    assert "cancelled" in words(app) and stored.search() == []
    assert press(app, "Back to the draft").text_area(key="draft").value == DRAFT


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_what_its_stored_replies_make_and_opens_with_no_model(name, endpoint):
    example = latest_of(name)
    series, compared, _ = remake(name)
    assert series == series_of(example) and example.report.set_aside
    assert all(kept in comparisons() for kept in compared)
    for summary in stored.search():
        stored.delete(summary.id)
    assert "unedited replies" in words(open_app(review=example.id))
    assert not endpoint.calls and stored.search() == []
    touched = decisions.decide(example, example.report.findings[0].id, "accept")
    assert touched.revision == len(series_of(example))


def test_history_searches_compares_and_deletes(endpoint, cli, draft_file):
    assert "No reviews yet" in words(open_app("pages/History.py"))
    cli("review", draft_file)
    draft_file.write_text(DRAFT + "\nA new thought.")
    cli("review", draft_file)
    app = press(open_app("pages/History.py"), "Compare")
    assert "+A new thought." in app.code[0].value and len(app.dataframe[0].value) == 3
    press(press(app, "All reviews"), "Delete this document")
    assert stored.search() == []
    assert "Nothing matches" in words(app.text_input[0].set_value("kafka").run())


def test_an_upload_neither_replaces_typed_text_nor_falls_back_on_it(endpoint):
    app = open_app()
    app.text_area(key="draft").set_value(DRAFT).run()
    app.session_state["way"] = "upload"
    app.run().file_uploader[0].set_value(("bad.docx", b"PK\x03\x04junk", "text/plain")).run()
    assert "not a readable Word file" in words(press(app, "Find blind spots"))
    assert not endpoint.calls
    other = DRAFT.replace("Redis", "Valkey").encode()
    app.file_uploader[0].set_value(("good.md", other, "text/plain")).run()
    assert "Valkey" in words(app) and app.session_state["typed"]["draft"] == DRAFT


def test_a_run_is_paid_for_once_and_can_be_found_when_it_has_ended(endpoint):
    release = threading.Event()
    endpoint.script["judge"] = lambda call: (release.wait(600), stream(verdict)(call))
    first, second = submit(), submit()
    del first.query_params["review"]
    assert "Review in progress: Keep sessions in Redis" in links(open_app())
    release.set()
    assert "From the cache" not in words(settle(second)) and len(endpoint.calls) == 3
    assert "Review ended: Keep sessions in Redis" in links(first.run())
    assert "From the cache" in words(settle(submit())) and len(endpoint.calls) == 3


@pytest.mark.parametrize("option", ["- Kafka", "1. Kafka", "・Kafka", "２）Kafka", "Kafka"])
def test_options_are_read_however_they_are_listed(option):
    text = compose("A queue", "Mail is slow.", [option, "3.5 Turbo"])
    assert read_draft(text).options == ["Kafka", "3.5 Turbo"]
