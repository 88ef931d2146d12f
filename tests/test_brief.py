"""The brief: its one call, its checks, and its cache."""

import asyncio
import re

import pytest

from blindspot.core.events import ignore
from blindspot.core.report import Acceptance, Wording
from blindspot.core.settings import load_settings
from blindspot.draft.edits import applied
from blindspot.examples.library import comparisons, recorded_examples
from blindspot.export.brief import to_html, to_markdown
from blindspot.service import briefs, decisions, stored
from tests.mock_endpoint import DRAFT, error, stream

WHY_NOT = "We do not use signed cookies, since a session could not be ended within 17 minutes."
COOKIES = {
    "option": 2,
    "about": "The browser keeps the session.",
    "effects": [
        {"finding": 1, "effect": "Avoided", "because": "Nothing is stored"},
        {"finding": 2, "effect": "worse", "because": "<b>Keys</b> | need care"},
        {"finding": 44, "effect": "applies"},
    ],
    "objection": "A stolen cookie works for 90 days.",
    "why_not": WHY_NOT,
}
COMPARED = {
    "proposal": 'Keep logins "in a single Redis instance", which is "perfectly safe".',
    "why": "Each release logs people out.",
    "proposed": 1,
    "findings": [
        {"finding": 1, "plainly": "The store fills."},
        {"finding": 44, "plainly": "Ghost"},
    ],
    "others": [COOKIES, {"option": 9, "objection": "Ghost"}, {"option": 1, "objection": "Ghost"}],
    "unknown": "Must a session be ended at once?",
    "divides": "If so, cookies cannot do it.",
    "test": "Ask the security lead.",
    "owners": [{"finding": 2, "role": "The platform team"}, {"finding": 44, "role": "Ghost"}],
}


def is_brief(call):
    return "<options>" in call.prompt


def answering(mock, reply=None):
    mock.intercept = lambda call: is_brief(call) and (reply or stream(COMPARED))


def asked(mock):
    return [call.prompt for call in mock.calls if is_brief(call)]


@pytest.fixture
def review(endpoint, cli, draft_file):
    answering(endpoint)
    cli("review", draft_file)
    return stored.review_of(DRAFT, str(draft_file))[0]


def test_only_real_findings_options_quotes_and_figures_are_kept(review, cli, draft_file):
    code, out, err = cli("brief", draft_file)
    assert code == 0 and "mock (Judge): The draft goes to 127.0.0.1" in err
    assert 'Keep logins "in a single Redis instance", which is perfectly safe.' in out
    assert "Ghost" not in out and "90" not in out and "figure not given" in out
    assert "| The proposal | Signed cookies |" in out
    rows = [line.split(" | ")[2:] for line in out.splitlines() if re.match(r"\| \d", line)]
    assert rows == [
        ["The store fills.", "Applies", "Avoided: Nothing is stored |"],
        ["Nobody patches the machine", "Applies", r"Worse: &lt;b&gt;Keys&lt;/b&gt; \| need care |"],
        ["The licence may change", "Applies", "Unknown |"],
    ]
    assert "Suggested owner: The platform team" in out
    assert "<b>Keys" not in cli("brief", draft_file, "--format", "html")[1]


def test_it_is_cached_until_the_draft_or_the_triage_changes(review, endpoint, cli, draft_file):
    assert briefs.brief_of(review, DRAFT).comparison is None
    first = cli("brief", draft_file)[1]
    assert cli("brief", draft_file)[1] == first and len(asked(endpoint)) == 1
    assert briefs.brief_of(review, DRAFT).comparison
    dismissed = decisions.decide(review, review.report.findings[0].id, "dismiss")
    assert briefs.brief_of(dismissed, DRAFT).comparison is None
    assert "The store fills" not in cli("brief", draft_file)[1]
    assert "Memory fills up" not in asked(endpoint)[1]
    cli("decide", draft_file, 1, "undo")
    assert cli("brief", draft_file)[1] == first and len(asked(endpoint)) == 2


def test_an_edited_draft_says_so_and_loses_its_removed_words(review, endpoint, cli, draft_file):
    cli("brief", draft_file)
    edited = DRAFT.replace(", with no expiry", "")
    assert briefs.brief_of(review, edited).comparison is None
    draft_file.write_text(edited)
    out = cli("brief", draft_file)[1]
    assert "edited after this review" in out and "no expiry" not in out + asked(endpoint)[1]
    assert briefs.brief_of(review, DRAFT).comparison and len(asked(endpoint)) == 2


def test_deleting_the_document_deletes_its_brief(review, cli, draft_file, home):
    draft_file.write_text(DRAFT + "\nAn edit that was never reviewed.\n")
    cli("brief", draft_file)
    assert any(b"security lead" in file.read_bytes() for file in home.rglob("cache.db*"))
    stored.delete(review.id)
    assert not any(b"security lead" in f.read_bytes() for f in home.rglob("*") if f.is_file())


def test_threats_follow_the_triage_with_the_most_serious_first(review):
    memory, patches, licence = (finding.id for finding in review.report.findings)
    own = Wording(title="Our auditor forbids it", evidence="", suggested_action="")
    review = decisions.add(review, own, "critical", "")
    review = decisions.decide(review, licence, "fixed")
    review = decisions.accept(review, patches, Acceptance(owner="Operations"))
    brief = briefs.brief_of(review, DRAFT)
    assert [f.title for f in brief.threats] == [own.title, "Memory fills up"]
    assert "Accepted. Owner: Operations" in to_html(brief) and "licence" not in to_html(brief)
    assert "it has no owner" in to_html(
        briefs.brief_of(decisions.decide(review, memory, "accept"), DRAFT)
    )


def test_a_severity_that_nobody_weighed_is_marked_and_comes_last(review):
    *judged, last = review.report.findings

    def rows(finding):
        report = review.report.but(findings=[*judged, finding])
        out = to_markdown(briefs.brief_of(review.but(report=report), DRAFT))
        found = re.findall(r"^\| (\d) \| ([^,]+),", out, re.M)
        assert ("first guess" in out) == any("?" in severity for _, severity in found)
        return found

    unjudged = last.but(severity="critical", judged=False)
    assert rows(unjudged)[-1] == ("3", "Critical?")
    rated_by_a_person = unjudged.but(triage=last.triage.but(judged_severity="low"))
    assert rows(rated_by_a_person)[0] == ("3", "Critical")


def test_markdown_shows_no_backticks_around_names(review):
    own = Wording(title="`<b>` fills `sessions`", evidence="", suggested_action="")
    out = to_markdown(briefs.brief_of(decisions.add(review, own, "high", ""), DRAFT))
    assert "&lt;b&gt; fills sessions" in out and "`" not in out


def test_a_draft_with_no_options_is_compared_with_doing_nothing(endpoint, cli, draft_file):
    draft_file.write_text(re.sub(r"## Considered Options.*?(?=##)", "", DRAFT, flags=re.S))
    answering(endpoint, stream(COMPARED | {"others": [COOKIES | {"option": 1}]}))
    cli("review", draft_file)
    assert "| The proposal | Do nothing |" in cli("brief", draft_file)[1]
    assert "1. Do nothing" in asked(endpoint)[0]


def test_a_small_model_is_asked_nothing(review, endpoint, cli, draft_file, home):
    (home / "settings.toml").write_text("compact = true")
    code, out, _ = cli("brief", draft_file)
    assert code == 0 and not asked(endpoint) and "A small model cannot compare" in out
    assert "We will keep all sessions" in out and "Redis; Signed cookies" in out


def test_a_failed_call_and_a_missing_review_are_errors(endpoint, cli, draft_file):
    assert "no stored review" in cli("brief", draft_file)[2]
    cli("review", draft_file)
    answering(endpoint, error(401, "No."))
    code, out, err = cli("brief", draft_file)
    assert (code, out) == (2, "") and "The model gave no answer" in err


def test_why_not_ends_the_decision_and_the_brief_outlives_it(review):
    kept = asyncio.run(briefs.ask(review, DRAFT, load_settings(), ignore))
    text = applied(DRAFT, briefs.why_not(review, DRAFT, kept.comparison.others[0]).changes)
    sentence = WHY_NOT.replace("17", "[TODO: figure]")
    assert f"virtual machine.\n\n{sentence}\n\n## Consequences" in text
    brief = briefs.brief_of(review, text)
    assert brief.is_behind and brief.comparison == kept.comparison


@pytest.mark.parametrize("example", recorded_examples().values(), ids=lambda review: review.id)
def test_every_example_has_a_brief(example):
    brief = briefs.brief_of(example, example.draft, comparisons())
    assert len(brief.comparison.others) == 2 and not brief.notes
