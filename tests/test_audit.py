import asyncio
import json
import re
import subprocess
from datetime import date

import pytest

from blindspot.service import audits
from blindspot.service.decision_logs import open_log
from blindspot.service.pull_check import NO_CHECK_YET
from blindspot.store.database import delete_document, open_history
from blindspot.triage.outline import Outline
from blindspot.triage.records import RunRecord
from blindspot.triage.review import Revision
from tests.mock_endpoint import DRAFT, error, stream

QUEUE, STORE, CRON, KAFKA = (
    f"docs/adr/000{name}.md" for name in ("1-queue", "2-store", "3-cron", "4-kafka")
)


def decision(title, text, status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{text}\n"


FILES = {
    QUEUE: decision("Queue jobs in RabbitMQ", "We will send all jobs through RabbitMQ."),
    STORE: decision("Store orders in Postgres", "Orders are kept in Postgres only."),
    CRON: decision("Run cron", "Cron starts the nightly work.", "Superseded"),
    KAFKA: decision("Stream with Kafka", "We will send all jobs through Kafka."),
    "docs/adr/README.md": "# Index\n\nRabbitMQ, Postgres and Kafka.\n",
    "app/jobs.py": "import kafka\n",
    "app/orders.py": "DRIVER = 'postgres'\n",
}
JOBS = {"path": "app/jobs.py", "line": 1, "quote": "import kafka"}
ORDERS = {"path": "app/orders.py", "line": 1, "quote": "DRIVER = 'postgres'"}


def ruling(verdict, quote, **more):
    return {"commitment": {"passage": 2, "quote": quote}, "why": "So.", "verdict": verdict, **more}


class Model:
    """Searches for each decision's `patterns`, and then gives its ruling."""

    def __init__(self):
        self.patterns = {QUEUE: ["rabbitmq"], STORE: ["postgres"], KAFKA: ["kafka"]}
        self.rulings = {
            QUEUE: ruling(
                "drifted", "through RabbitMQ", empty_searches=[1], conflicts_with=[KAFKA]
            ),
            STORE: ruling("holds", "kept in Postgres", references=[ORDERS]),
            KAFKA: ruling("holds", "through Kafka", references=[JOBS]),
        }
        self.faults, self.asked = {}, []

    def __call__(self, request):
        path = re.match(r"<decision>\n(.*)", request.prompt)[1]
        self.asked.append(path)
        if path in self.faults:
            return self.faults[path]
        if "Is this decision still true" in request.prompt:
            searches = [{"pattern": one, "path": ""} for one in self.patterns.get(path, [])]
            return stream({"searches": searches, "reads": [], "later": [KAFKA, CRON]})
        return stream(self.rulings.get(path, ruling("unverifiable", "")))


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    author = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Change"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    commit(tmp_path / "shop", FILES)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def model(endpoint, repo):
    endpoint.intercept = Model()
    return endpoint.intercept


@pytest.fixture
def audit(cli, model):
    def run(*more):
        model.asked.clear()
        code, out, err = cli("audit", "--format", "json", *more)
        report = json.loads(out)
        rows = {row["path"]: row for row in report["decisions"]}
        return report | {"code": code, "err": err}, rows

    return run


def test_each_decision_has_a_row_and_what_drifted_comes_first(audit, model, endpoint):
    model.rulings[STORE]["conflicts_with"] = [QUEUE, CRON, STORE, "docs/adr/0009-invented.md"]
    report, rows = audit()
    assert [(path, row["verdict"]) for path, row in rows.items()] == [
        (QUEUE, "drifted"), (STORE, "holds"), (KAFKA, "holds"), (CRON, "retired"),
    ]  # fmt: skip
    assert (report["status"], report["code"], report["calls"]) == ("complete", 0, 6)
    assert rows[QUEUE]["commitment"] == {"line": 9, "quote": "through RabbitMQ"}
    assert (rows[QUEUE]["searches"], rows[QUEUE]["conflicts_with"]) == (["rabbitmq"], [KAFKA])
    assert (rows[STORE]["references"], rows[STORE]["conflicts_with"]) == ([ORDERS], [])
    assert report["err"].index("at most 9 calls") < report["err"].index("[1/3]")
    assert "mock" in report["err"].splitlines()[0]
    assert not any("nightly" in call.prompt for call in endpoint.calls)


@pytest.mark.parametrize(
    "unsupported",
    [
        {"references": []},
        {"references": [ORDERS | {"quote": "DRIVER = 'mysql'"}]},
        {"references": [JOBS]},  # Only another decision's lookups showed it.
        {"references": [{"path": STORE, "line": 9, "quote": "kept in Postgres"}]},
        {"references": [{"path": "docs/adr/README.md", "line": 3, "quote": "Postgres and"}]},
        {"references": [], "empty_searches": [1, 7]},
        {"commitment": {"passage": 2, "quote": "Orders are never deleted"}},
    ],
)
def test_a_verdict_that_does_not_bear_checking_is_unverifiable(audit, model, unsupported):
    model.patterns[QUEUE].append("kafka")
    model.rulings[STORE] |= unsupported
    row = audit()[1][STORE]
    assert row["verdict"] == "unverifiable" and row["why"] != "So."


def test_a_model_that_always_wants_more_gets_three_calls(audit, model):
    model.patterns[STORE] = []
    model.rulings[STORE]["searches"] = [{"pattern": "postgres"}]
    assert audit()[1][STORE]["verdict"] == "holds" and model.asked.count(STORE) == 3
    assert audit()[1][STORE]["verdict"] == "holds" and not model.asked


def test_only_a_change_to_what_a_verdict_rests_on_costs_calls(audit, model, repo):
    def asked_after(files):
        commit(repo, files)
        return audit()[1], set(model.asked)

    audit()
    fonts = "docs/adr/0005-fonts.md"
    rows, asked = asked_after(
        {
            "web/new.css": "p {}\n",
            "app/orders.py": f"import os\n{FILES['app/orders.py']}",
            fonts: decision("Choose fonts", "Headings are set in a serif face."),
        }
    )
    assert asked == {fonts} and rows[STORE]["references"] == [ORDERS | {"line": 2}]
    rows, asked = asked_after({"app/orders.py": "DRIVER = 'mysql'\n"})
    assert asked == {STORE} and rows[STORE]["verdict"] == "unverifiable"
    assert asked_after({"app/old.py": "import rabbitmq\n"})[1] == {QUEUE}
    later = "docs/adr/0006-files.md"
    assert asked_after({later: decision("Files", "It undoes ADR-2.")})[1] == {STORE, later}
    assert asked_after({STORE: FILES[STORE].replace("only", "alone")})[1] == {STORE}
    audit("--fresh")
    assert len(set(model.asked)) == 5


def test_a_failed_call_is_partial_and_a_second_run_repeats_only_that(audit, model):
    model.faults[STORE] = error(500, "Down")
    report, rows = audit()
    assert (report["status"], report["code"], rows[STORE]["verdict"]) == ("partial", 0, "failed")
    model.faults.clear()
    assert audit()[0]["status"] == "complete" and set(model.asked) == {STORE}


def test_a_rejected_key_stops_the_audit_early(audit, endpoint, repo):
    commit(repo, {f"docs/adr/01{n}-x.md": decision(f"Rule {n}", "Do it.") for n in range(10, 30)})
    endpoint.intercept = lambda request: error(401, "Wrong key")
    report, rows = audit()
    assert (report["status"], report["code"]) == ("skipped", 3) and len(endpoint.calls) <= 4
    assert {row["verdict"] for row in rows.values()} == {"failed", "retired"} and len(rows) == 24


def test_a_decision_that_cannot_be_read_is_not_left_out_in_silence(audit, repo):
    commit(repo, {".blindspotignore": f"{KAFKA}\n", "docs/adr/0005-broken.md": "a\0b\0" * 50})
    report, rows = audit()
    assert (report["status"], rows["docs/adr/0005-broken.md"]["verdict"]) == ("partial", "failed")
    assert KAFKA not in rows and not rows[QUEUE]["conflicts_with"]


def test_the_last_verdicts_follow_the_text(audit, model, repo):
    def last():
        return asyncio.run(audits.last_verdicts(open_log()))

    assert list(last()) == [CRON]
    report, _ = audit()
    commit(repo, {STORE: FILES[STORE].replace("only", "alone"), QUEUE: f"\n{FILES[QUEUE]}"})
    assert set(rows := last()) == {QUEUE, CRON, KAFKA}
    row = rows[QUEUE]
    assert (row.verdict, row.commit, row.audited_on) == ("drifted", report["commit"], date.today())
    assert row.commitment.line == 10


NOTES = (
    "# Notes on orders\n\nOrders go to postgres, as Wilhelmina asked.\n\nWe will move them soon.\n"
)


@pytest.mark.parametrize(
    ("path", "text", "kept"),
    [
        ("", DRAFT, {QUEUE, STORE, KAFKA}),
        (QUEUE, DRAFT, {STORE, KAFKA}),  # An earlier text of that file.
        ("", FILES[QUEUE], {STORE, KAFKA}),
        ("", f"{DRAFT}\nWe will send all jobs *through RabbitMQ*.\n", {STORE, KAFKA}),
        (KAFKA, FILES[KAFKA], set()),  # Each of the others read it, as a later decision.
        ("notes.md", NOTES, {QUEUE, KAFKA}),
        ("", NOTES, {QUEUE, KAFKA}),
    ],
)
def test_a_deleted_document_takes_only_the_verdicts_that_rest_on_it(
    audit, model, repo, home, path, text, kept
):
    commit(repo, {"notes.md": NOTES})
    cited = {"path": "notes.md", "line": 3, "quote": "as Wilhelmina asked"}
    model.rulings[STORE]["references"] = [cited]
    audit()
    with open_history() as history:
        revision = Revision(key="gone", draft=text, path=path and str(repo / path))
        run = RunRecord(report=NO_CHECK_YET.report, outline=Outline.of(revision.read()))
        history.save(revision, [run])
    delete_document("gone")
    on_disk = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert (b"Wilhelmina" in on_disk) == (STORE in kept)
    assert (b"through RabbitMQ" in on_disk) == (QUEUE in kept)
    audit()
    assert set(model.asked) == {QUEUE, STORE, KAFKA} - kept


def test_a_models_words_stay_text_in_markdown_and_html(cli, model):
    model.rulings[QUEUE]["why"] = "<script>x</script> | [a](https://example.com)"
    markdown, page = cli("audit")[1], cli("audit", "docs/adr", "--format", "html")[1]
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    assert len(rows) == 6 and rows[2].startswith("| **Drifted** | Queue jobs in RabbitMQ")
    assert r"\| \[a\]" in rows[2] and f"“through RabbitMQ” ({QUEUE}:9)" in markdown
    assert "<script>" not in markdown + page and page.count("<article") == 4


def test_a_japanese_log_is_audited_in_japanese(audit, model, endpoint, repo):
    path = "記録/0001-注文.md"
    commit(
        repo, {path: "# 注文の保存先\n\n## 決定\n\n注文はすべて Postgres に保存することにした。\n"}
    )
    model.patterns[path] = ["postgres"]
    model.rulings[path] = ruling("holds", "すべて Postgres に保存する", references=[ORDERS])
    report, rows = audit("記録")
    assert (report["language"], rows[path]["verdict"]) == ("ja", "holds")
    assert all("Write in Japanese" in call.prompt for call in endpoint.calls)


def test_an_ignored_decision_is_named_and_never_sent(audit, cli, endpoint, repo):
    commit(repo, {".blindspotignore": f"{STORE}\n"})
    report, rows = audit()
    assert (report["status"], set(rows)) == ("complete", {QUEUE, KAFKA, CRON})
    assert [warning.split()[0] for warning in report["warnings"]] == [STORE]
    assert not any("Store orders" in call.prompt for call in endpoint.calls)
    assert f"`{report['commit'][:12]}`" in cli("audit")[1]
    commit(repo, {".blindspotignore": "docs/\n"})
    code, _, err = cli("audit")
    assert code == 2 and ".blindspotignore" in err
