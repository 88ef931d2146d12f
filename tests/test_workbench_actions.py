"""The server's half of the workbench, with no browser."""

from datetime import date
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as some

from blindspot.core.report import Acceptance, by_id
from blindspot.core.words import Words
from blindspot.draft.anchors import find_again, find_copied
from blindspot.draft.reader import read_draft
from blindspot.export.formats import FORMATS
from blindspot.service import decisions, revising, stored
from blindspot.ui import memory
from blindspot.ui.workbench import delivery
from blindspot.ui.workbench.notices import notices_for
from blindspot.ui.workbench.tab_state import state_for
from tests.mock_endpoint import DRAFT

THEIRS = f"{DRAFT}\nA colleague's line.\n"


class Tab:
    """Sends actions as a browser does, on the review of a draft's file."""

    def __init__(self):
        self.id, self.keys, self.memory = stored.search()[0].id, count(), {}

    @property
    def review(self):
        return stored.get(self.id)

    @property
    def state(self):
        return state_for(self.review)

    def do(self, name, text=None, **more):
        edit = {"text": text or self.state.text, "base": self.state.edit.base}
        logged = len(stored.log(self.review.report.key))
        self.sent = {"do": name, "key": next(self.keys), "review": self.id, "edit": edit}
        self.sent |= {"logged": logged, **more}
        return self.repeat()

    def repeat(self):
        delivery.receive(self.sent, self.review)
        return delivery.st.session_state.last_outcome[1]


@pytest.fixture
def tab(endpoint, cli, draft_file, monkeypatch):
    cli("review", draft_file)
    tab = Tab()
    monkeypatch.setattr(delivery, "st", SimpleNamespace(session_state=SimpleNamespace()))
    monkeypatch.setattr(delivery, "words", lambda: Words("en"))
    monkeypatch.setattr(delivery, "_outcomes", {})
    monkeypatch.setattr(memory, "tab", lambda: tab.memory)
    return tab


def test_a_repeated_action_is_carried_out_once_even_after_a_restart(tab):
    first = tab.review.report.findings[0].id
    tab.do("accept", id=first)
    tab.do("dismiss", id=first)
    assert tab.do("undo", id=first) is tab.repeat()
    delivery._outcomes.clear()
    assert tab.repeat().error is None
    assert by_id(tab.review.report)[first].triage.state == "accepted"


@pytest.mark.parametrize("name", ["reply", "suggest", "propose_warning_sign", "review_again"])
def test_nothing_is_sent_to_a_model_that_the_page_did_not_name(tab, endpoint, monkeypatch, name):
    marks = {kind: notice.mark for kind, notice in notices_for(tab.review).items()}
    monkeypatch.setenv("BLINDSPOT_MODEL", "another")
    first = tab.review.report.findings[0].id
    outcome = tab.do(name, id=first, fields={"reply": "No"}, marks=marks)
    assert "Nothing was sent" in str(outcome.error)
    assert not tab.state.questions and not outcome.effects.go


def test_an_action_that_crashes_still_has_an_outcome(tab):
    assert "failed unexpectedly" in str(tab.do("narrow", id="unknown", value="0").error)


@pytest.mark.parametrize("back", ["undo_edit", "discard"])
@pytest.mark.parametrize("saved_since", [False, True])
def test_going_back_from_a_loaded_file_never_saves_over_it(tab, draft_file, back, saved_since):
    draft_file.write_text(THEIRS)
    tab.do("load")
    assert tab.state.text == THEIRS
    if saved_since:
        assert tab.do("save").error is None
    tab.do(back)
    assert "changed on disk" in str(tab.do("save", f"{tab.state.text}Mine.\n").error)
    assert draft_file.read_text() == THEIRS


def test_ones_own_save_can_be_taken_back(tab, draft_file):
    tab.do("save", f"{DRAFT}Mine.\n")
    tab.do("discard")
    assert tab.do("save").error is None and draft_file.read_text() == DRAFT


def test_loading_asks_before_it_replaces_unsaved_edits(tab, draft_file):
    draft_file.write_text(THEIRS)
    assert tab.do("load", f"{DRAFT}Mine.\n").effects.form == "load"
    assert tab.state.text.endswith("Mine.\n")
    tab.do("load", value="replace")
    assert tab.state.text == THEIRS


@pytest.mark.parametrize("where", ["editor", "saved", "file", "both"])
def test_what_is_shared_says_that_the_draft_was_edited(tab, draft_file, where):
    edited = DRAFT.replace(", with no expiry", "")
    if where in ("file", "both"):
        draft_file.write_text(edited)
    typed = {"file": DRAFT, "both": f"{DRAFT}\nMore.\n"}.get(where, edited)
    tab.do("save" if where == "saved" else "refresh", typed)
    shared = revising.to_share(tab.review, *tab.state.edit)
    assert len(shared.report.warnings) == 1
    exports = [FORMATS[name].render([("a.md", shared)]) for name in FORMATS.keys() - {"state"}]
    for text in [tab.do("copy").effects.copy, *exports]:
        assert "edited after this review" in text and "with no expiry" not in text


def test_the_terms_of_a_risk_come_back_when_it_is_accepted_again(tab):
    first = tab.review.report.findings[0].id
    terms = Acceptance(reason="Small", owner="Ops", look_again=date(2030, 1, 2))
    decisions.accept(tab.review, first, terms)
    for _ in range(2):
        tab.do("reopen", id=first)
        tab.do("accept", id=first)
        assert by_id(tab.review.report)[first].triage.acceptance == terms


def test_a_finding_is_not_added_with_words_that_the_draft_lacks(tab):
    fields = {"title": "Mine", "severity": "low", "quote": "never written"}
    assert "not in the draft" in str(tab.do("add", fields=fields).error)
    assert len(tab.review.report.findings) == 3


@pytest.mark.parametrize(
    ("name", "text", "copied", "line"),
    [
        ("a.md", "# T\n\nAs [the guide](https://a.test/x_(y)) says, go.", "the guide says", 3),
        ("a.md", "# T\n\nAs [the guide][1] says, go.\n\n[1]: https://a.test", "As the gui", 3),
        ("a.md", "# T\n\nAs [the guide](u) says.", "As [the guide](u) says", 3),
        ("a.rst", "T\n===\n\nAs `the guide <https://a.test>`_ says.", "guide says", 4),
        ("a.adoc", "= T\n\nAs https://a.test[the guide] says.", "As the guide says", 3),
        ("a.md", "# T\n\nA decision is due.\n\n## Decision\n\nGo.", "## Decision", 5),
        ("a.md", "# T\n\n## Why [Redis](u) wins\n\nGo.", "Redis wins", 3),
        ("a.md", "# 題\n\n## 決定\n\n進める。", "決定", 3),
    ],
)
def test_copied_words_are_found_across_links_and_in_headings(name, text, copied, line):
    anchor = find_copied(read_draft(text, name), copied)
    assert anchor.line == line
    moved = find_again(read_draft(f"\n\n{text}\n\nMore.", name), anchor, 0)
    assert (moved.line, moved.quote) == (line + 2, anchor.quote)


@given(some.text("ab😀語\n"), some.text("ab😀語\n"))
def test_splices_make_the_new_text_as_a_browser_counts(old, new):
    units = old.encode("utf-16-le")
    for start, end, words in reversed(delivery.splices(old, new)):
        units = units[: start * 2] + words.encode("utf-16-le") + units[end * 2 :]
    assert units.decode("utf-16-le") == new
