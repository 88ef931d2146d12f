import re
import subprocess
import threading
from datetime import date

import pytest

from blindspot.core.report import Acceptance
from blindspot.draft.reader import read_draft
from blindspot.examples import bike_hire
from blindspot.service import decisions, stored
from blindspot.service.log_rows import LogRow
from blindspot.ui.decisions import source
from scripts.make_log_example import committed_copy, remake
from tests.mock_endpoint import DRAFT, error, keep_alive, stream
from tests.test_pages import checked, open_app, press, settle, words

PAGE = "pages/Decisions.py"
ROUTES = "docs/adr/0003-delete-routes-after-30-days.md"
HOSTILE = "<img src=x onerror=alert(1)> **bold**"


@pytest.fixture
def spoke(tmp_path, monkeypatch):
    root = committed_copy(tmp_path / "spoke", changed=True)
    monkeypatch.setattr(source, "_STARTED_IN", root)
    return root


def answer(request):
    """One reply that suits every question: decision 3 has drifted, and the change breaks 4."""
    breach = {
        "decision": 3,
        "commitment": "Only the outbox worker calls the mail",
        "path": "src/rides/end.ts",
        "line": 9,
        "quote": "await deliver(email",
        "why": HOSTILE,
        "keep_to_it": "Call enqueue.",
    }
    return stream(
        {
            "searches": [],
            "reads": [{"path": "src/rides/purge.ts", "first_line": 1, "last_line": 9}],
            "commitment": {"quote": "ended more than 30 days ago"},
            "references": [{"path": "src/rides/purge.ts", "line": 4, "quote": "DAYS = 365"}],
            "why": HOSTILE,
            "verdict": "drifted",
            "at_risk": [{"decision": 3}],
            "breaches": [breach],
        }
    )


def lines(app):
    """The cells of each row."""
    bodies = (e.proto.body for e in app.get("html"))
    rows = (body for body in bodies if "bs-log-line" in body and "heading" not in body)
    return [[re.sub("<.*?>", "", cell).strip() for cell in row.split("\n")[1:-1]] for row in rows]


def checking():
    app = open_app(PAGE)
    app.session_state["log-view"] = "check"
    return checked(app.run())


def test_the_example_is_what_its_stored_replies_make():
    audit, check, _ = remake()
    assert (audit, check) == (bike_hire.audit(), bike_hire.check())
    assert [row.path for row in audit.decisions if row.verdict == "drifted"] == [ROUTES]
    assert {breach.title for breach in check.breaches} == {"Send all email through the outbox"}


def test_with_no_log_the_example_is_offered_and_calls_nothing(endpoint, monkeypatch):
    monkeypatch.setattr(source, "_STARTED_IN", None)
    app = press(open_app(PAGE), "Open example")
    assert lines(app)[0][3:] == ["Accepted", "Drifted", "Not reviewed", "1"]
    assert "KEEP_POSITIONS_DAYS = 365" in words(app)
    assert "invented bicycle hire service" in words(app)
    app.session_state["log-view"] = "check"
    assert "The change adds" in words(app.run()) and not endpoint.calls
    assert "Name a repository" in words(press(app, "Leave the example"))


def test_a_typed_folder_is_read_or_its_fault_named(spoke, monkeypatch):
    monkeypatch.setattr(source, "_STARTED_IN", None)
    (spoke / "docs/adr").rename(spoke / "why")
    app = open_app(PAGE)
    for repository, folder, expected in [
        (spoke / "nowhere", "", "is not a folder"),
        (spoke, "", "No decisions were found"),
        (f'"{spoke}"', "why", "Decisions: 6. In force: 4. Risks due: 1."),
    ]:
        app.text_input(key="log-repository-typed").set_value(str(repository))
        app.text_input(key="log-folder-typed").set_value(folder)
        assert expected in words(press(app, "Show the log"))


def test_the_log_needs_no_model_and_its_filters_combine(spoke):
    app = open_app(PAGE)
    assert [row[0] for row in lines(app)] == list("123456")
    assert lines(app)[1][2:5] == ["2024-03-04", "Superseded", "Not in force"]
    assert len(lines(app.text_input(key="log-search").set_value("ＭＡＩＬ provider").run())) == 2
    app.multiselect(key="log-statuses").set_value(["accepted"]).run()
    assert [row[0] for row in lines(app)] == ["4"]
    assert "Nothing matches" in words(app.toggle(key="log-waiting").set_value(True).run())
    assert "small model" in words(press(app, "Audit the log"))


def test_a_row_counts_the_open_findings_and_due_risks_of_its_file(spoke, endpoint, cli):
    file = spoke / "docs/adr/0007-sessions.md"
    file.write_text(DRAFT)
    cli("review", file)
    app = open_app(PAGE)
    assert lines(app)[-1][5] == "3"
    review = stored.get(stored.search()[0].id)
    decisions.decide(review, review.report.findings[0].id, "dismiss")
    assert lines(press(app, "Read again"))[-1][5:] == ["2", "0"]
    overdue = Acceptance(look_again=date(2020, 1, 1))
    decisions.accept(stored.get(review.id), review.report.findings[1].id, overdue)
    assert lines(press(app, "Read again"))[-1][5:] == ["1", "1"]
    file.write_text(DRAFT + "\nAn afterthought.")
    assert "edited after its review" in words(press(app, "Open Keep sessions in Redis"))


def test_an_audit_starts_after_its_notice_and_its_verdicts_last(spoke, endpoint):
    endpoint.intercept = answer
    app = press(open_app(PAGE), "Audit the log")
    assert "at most 12 calls" in words(app) and str(spoke) in words(app) and not endpoint.calls
    assert "The audit is complete" in words(settle(press(app, "Start the audit")))
    assert len(endpoint.calls) <= 12
    app = press(open_app(PAGE), "Open Delete routes after 30 days")
    assert lines(app)[0][4] == "Drifted" and "DAYS = 365" in words(app)
    assert "&lt;img" in words(app) and "<img" not in words(app)
    endpoint.intercept = lambda request: error(401, "No")
    (spoke / "src/rides/purge.ts").write_text("// Rewritten.\n")
    settle(press(press(app, "Audit the log"), "Start the audit"))
    assert [row[4] for row in lines(app)][:4] == ["Drifted", "Failed", "Failed", "Failed"]


@pytest.mark.parametrize("change", ["model", "size"])
def test_nothing_is_sent_if_the_notice_has_changed(spoke, endpoint, monkeypatch, change):
    audit, check = press(open_app(PAGE), "Audit the log"), checking()
    if change == "model":
        monkeypatch.setenv("BLINDSPOT_MODEL", "another")
    else:
        (spoke / "docs/adr/0007-sessions.md").write_text(DRAFT)
    assert "Nothing was sent" in words(press(audit, "Start the audit"))
    assert "Nothing was sent" in words(press(check, "Check this change"))
    assert not endpoint.calls


def test_a_failed_audit_marks_its_rows(spoke, endpoint):
    endpoint.intercept = lambda request: error(401, "No")
    app = settle(press(press(open_app(PAGE), "Audit the log"), "Start the audit"))
    assert [row[4] for row in lines(app)].count("Failed") == 4 and app.error


def test_a_branch_is_checked_and_its_breach_shown(spoke, endpoint):
    endpoint.intercept = answer
    identity = "-c user.name=A -c user.email=a@b.example"
    for command in ("switch -qc quick", f"{identity} commit -qam Quick", "switch -q main"):
        subprocess.run(["git", *command.split()], cwd=spoke, check=True)
    app = checking()
    assert "no line to check" in words(app)
    app.selectbox(key="check-head").set_value("quick").run()
    assert "at most 3 calls" in words(app)
    shown = words(settle(press(app, "Check this change")))
    for part in ("Only the outbox worker", "await deliver", "Call enqueue. Or amend", "&lt;img"):
        assert part in shown
    assert not app.success and len(app.get("download_button")) == 3


def test_a_failed_or_cancelled_check_never_looks_clean(spoke, endpoint):
    endpoint.intercept = lambda request: stream({"at_risk": []})
    app = settle(press(checking(), "Check this change"))
    assert "No breach" in app.success[0].value
    (spoke / "src/new.ts").write_text("export const more = 1;\n")
    asked = threading.Event()
    endpoint.intercept = lambda request: (asked.set(), keep_alive)[1]
    press(app.run(), "Check this change")
    assert asked.wait(60)
    settle(press(checking(), "Cancel"))  # From a second tab.
    assert "was not checked" in words(app.run()) and not app.success
    endpoint.intercept = lambda request: error(401, "No")
    settle(press(app, "Check this change"))
    assert "was not checked" in app.error[0].value and not app.success


@pytest.mark.parametrize(
    ("more", "made_on"),
    [
        ("## 変更履歴\n\n| 日付 | 内容 |\n|-|-|\n| 2026-03-01 | 改訂 |\n| 2026-01-17 | 初版 |", 17),
        ("## Changelog\n\n- 2026-01-05: Proposed\n- 2026-02-01: Accepted", 5),
        ("Date: 2026-01-09\n\n## Changelog\n\n- 2026-01-05: Proposed", 9),
        ("## History\n\nThe outage of 2026-01-05 started it.", None),
    ],
)
def test_a_decision_with_no_date_in_its_header_is_dated_by_its_list_of_changes(more, made_on):
    draft = read_draft(f"# Use Postgres\n\n{more}\n\n## Decision\n\nWe will use Postgres.\n")
    assert LogRow("0001.md", draft, None).made_on == (made_on and date(2026, 1, made_on))
