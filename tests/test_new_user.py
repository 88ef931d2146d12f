"""The dashboard as a new user meets it, as far as that needs no browser."""

import pytest
from pydantic import BaseModel, model_validator

from blindspot.core.report import by_id
from blindspot.core.words import Words
from blindspot.examples.library import latest_of, series_of
from blindspot.models import replies
from blindspot.service import decisions, stored
from blindspot.service.setup import prompt_names
from blindspot.ui import playback
from blindspot.ui.prompt_titles import prompt_titles
from tests.conftest import KEY
from tests.mock_endpoint import DRAFT, point, stream
from tests.test_pages import checked, open_app, press, words


def test_my_own_reviews_come_before_the_examples(endpoint, cli, draft_file):
    example = latest_of("order-archive")
    decisions.decide(example, example.report.findings[0].id, "accept")
    assert open_app().button[0].label == "Open example"
    cli("review", draft_file)
    app = open_app()
    labels = [button.label for button in app.button]
    assert labels[:3] == ["Open report", "Find blind spots", "Open example"]
    assert "3 possible blind spots" in words(press(app, "Open report"))


def test_the_folder_starts_as_the_repository_that_the_dashboard_runs_in(endpoint, tmp_path):
    (tmp_path / ".git").mkdir()
    app = open_app()
    assert "gets code" not in words(app)
    checked(app.checkbox[0].check().run())
    assert app.text_input(key="folder").value == str(tmp_path)
    assert "It also gets code from" in words(app)


def test_a_missing_folder_is_an_error_only_once_the_review_is_asked_for(endpoint):
    app = open_app()
    app.text_area(key="draft").set_value(DRAFT).run()
    assert not app.checkbox[0].check().run().error and app.info
    assert "untick" in press(app, "Find blind spots").error[0].value and not endpoint.calls


@pytest.mark.parametrize("page", ["app.py", "pages/Settings.py"])
def test_a_missing_key_is_told_before_any_review(page, home, monkeypatch):
    home.mkdir()
    (home / "settings.toml").write_text('base_url = "https://api.openai.com/v1"\n')
    assert "needs a key" in words(open_app(page))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert "needs a key" not in words(open_app(page))


def test_every_prompt_says_what_it_is_for():
    titles = prompt_titles(prompt_names(), Words("en"))
    assert sorted(titles) == prompt_names()
    assert [name for name, title in titles.items() if name == title] == []


def test_a_replay_plays_one_run(endpoint, cli, draft_file):
    cli("review", draft_file)
    endpoint.script["da"] = stream({"findings": [point("Keys leak", "Anyone can read them.")]})
    endpoint.script["pm"] = stream({"findings": []})
    draft_file.write_text(DRAFT + "\nA new thought.")
    cli("review", draft_file)
    review = stored.get(stored.search()[0].id)
    assert review.revision == 2 and len(by_id(review.report)) > 1
    assert [one.title for one in by_id(playback.last_run(review)).values()] == ["Keys leak"]

    series = series_of(latest_of("webhook-delivery"))
    played = [key for one in series for key in by_id(playback.last_run(one))]
    assert sorted(played) == sorted(by_id(series[-1].report))


def test_a_reply_that_is_wrong_as_a_whole_is_explained_in_plain_words():
    class Whole(BaseModel):
        @model_validator(mode="after")
        def refuse(self):
            raise ValueError("no finding has a ruling")

    with pytest.raises(replies.BadReply, match=r"^no finding has a ruling$"):
        replies._validate({}, Whole)
