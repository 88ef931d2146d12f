"""A page that has grown old: what it starts, what it saves, and what it still shows."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from blindspot.core.settings import read_user_file
from blindspot.service import advice, stored
from blindspot.service.settings_file import own_prompt
from blindspot.ui import workers
from tests.mock_endpoint import DRAFT, MockEndpoint, keep_alive
from tests.test_pages import checked, open_app, press, settle, submit, words


@pytest.fixture
def servers(home):
    """Two endpoints, and a function that names one in the settings file. It names the first."""
    home.mkdir()
    with MockEndpoint() as old, MockEndpoint() as new:

        def name(server):
            (home / "settings.toml").write_text(f'base_url = "{server.url}"\nmodel = "mock"\n')

        name(old)
        yield old, new, name


def settings_tab():
    return open_app("pages/Settings.py")


def save(tab, form):
    return checked(tab.button(key=f"save-{form}").click().run())


def test_run_again_goes_to_the_server_that_is_now_named(servers):
    old, new, name = servers
    old.script["da"] = keep_alive
    app = settle(press(submit(), "Cancel"))
    name(new)
    assert "Nothing was sent" in words(press(app, "Run again")) and not new.calls
    assert str(new.server_port) in words(app)
    settle(press(app, "Run again"))
    assert len(new.calls) == 3 and not old.asked("judge")


def test_find_sends_nothing_to_a_server_that_the_page_did_not_name(servers):
    old, new, name = servers
    app = open_app().text_area(key="draft").set_value(DRAFT).run()
    name(new)
    assert "Nothing was sent" in words(press(app, "Find blind spots"))
    assert not old.calls and not new.calls
    settle(press(app, "Find blind spots"))
    assert new.calls and not old.calls


def test_find_never_checks_one_folders_draft_against_anothers_code(endpoint, tmp_path):
    for name in ("alpha", "beta"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "adr.md").write_text(DRAFT.replace("platform", f"{name}-draft"))
        (tmp_path / name / f"{name}_code.py").write_text("pass\n")
    app = open_app()
    app.session_state["way"] = "repository"
    app.run().text_input(key="folder").set_value(str(tmp_path / "alpha")).run()
    app.checkbox(key="check-True").check().run()
    app.text_input(key="folder").set_value(str(tmp_path / "beta"))
    assert "Nothing was sent" in words(press(app, "Find blind spots")) and not endpoint.calls
    settle(press(app, "Find blind spots"))
    asked = endpoint.asked("lookups")[0].prompt
    assert "beta-draft" in asked and "beta_code" in asked and "alpha" not in asked


def test_a_save_changes_only_what_was_edited(servers, home):
    old, new, name = servers
    first, second = settings_tab(), settings_tab()
    second.selectbox(key="models-judge").set_value("other").run()
    second.text_input(key="models-judge-url-other").set_value(new.url)
    second.text_input(key="models-judge-model-other").set_value("strict")
    save(second, "models")
    first.number_input(key="models-shared-timeout").set_value(200)
    first.number_input(key="models-judge-timeout").set_value(300)
    assert "Saved." in words(save(first, "models"))
    assert tomllib.loads((home / "settings.toml").read_text()) == {
        "base_url": old.url,
        "model": "mock",
        "timeout": 200,
        "nodes": {"judge": {"base_url": new.url, "model": "strict", "timeout": 300}},
    }
    assert first.text_input(key="models-judge-url-other").value == new.url

    name(new)  # A key's variable that was typed for one server must not go to another.
    first.text_input(key="models-shared-variable-other").set_value("OLD_KEY")
    assert "changed elsewhere" in words(save(first, "models"))
    assert read_user_file().api_key_env is None


def test_a_press_that_overtakes_the_pages_redrawing_undoes_nothing(servers):
    """Leaving a field redraws the page, and Save may be sent before that has arrived."""
    _, new, name = servers
    tab = settings_tab()
    address, button = tab.text_input(key="models-shared-url-other"), tab.button(key="save-models")
    old_address = address.value
    name(new)
    tab.number_input(key="models-shared-timeout").set_value(200).run()
    address.set_value(old_address)  # What the browser still holds.
    assert "Saved." in words(checked(button.click().run()))
    assert (read_user_file().timeout, read_user_file().base_url) == (200, new.url)


def test_notes_from_two_places_are_both_kept():
    advice.keep_as_note("We are five.")
    advice.keep_as_note("We use Rails.")
    tab = settings_tab()
    tab.text_area(key="review-notes").set_value("We are six.\nWe use Rails.").run()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(advice.keep_as_note, [f"Note {number}." for number in range(8)]))
    notes = save(tab.run(), "review").text_area[0].value
    assert notes == read_user_file().notes and notes.startswith("We are six.\nWe use Rails.\nNote")
    assert len(notes.split("\n")) == 10


def test_a_prompt_that_was_changed_elsewhere_is_shown_before_it_is_replaced():
    first, second = settings_tab(), settings_tab()
    name = first.selectbox(key="prompt").value
    first.text_area(key=f"prompt-{name}-wording").set_value("Mine.").run()
    second.text_area(key=f"prompt-{name}-wording").set_value("Theirs.")
    save(second, "prompt")
    assert "changed elsewhere" in words(save(first, "prompt")) and own_prompt(name) == "Theirs."
    assert first.code[0].value == "Theirs."
    assert "Saved." in words(save(first, "prompt")) and own_prompt(name) == "Mine."
    assert "changed elsewhere" in words(press(second, "Reset to shipped")) and own_prompt(name)


def test_no_tab_shows_a_document_that_was_forgotten(endpoint):
    done = settle(submit())
    (summary,) = stored.search()
    endpoint.script["da"] = keep_alive
    running, typing = submit(DRAFT + "\nAn edit."), open_app()
    typing.text_area(key="draft").set_value("Another draft.").run()
    workers.forget(summary.key)
    stored.delete(summary.id)
    for tab in (done, running):
        assert "no such review" in words(checked(tab.run()))
        assert "Redis" not in words(tab) + str(tab.session_state["typed"])
        assert tab.text_area(key="draft").value == ""
    assert typing.run().text_area(key="draft").value == "Another draft."
    assert stored.search() == []
