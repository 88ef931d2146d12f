"""The wording and the checks that a small model gets."""

import asyncio
import html
import json

import pytest

from blindspot import BlindspotError, Settings, review
from blindspot.core.events import ignore
from blindspot.core.report import by_id
from blindspot.core.settings import load_settings
from blindspot.core.words import Words
from blindspot.draft.reader import read_draft
from blindspot.export.markdown import to_markdown
from blindspot.models.embedded import server
from blindspot.models.embedded.catalogue import MODELS, local_model
from blindspot.models.embedded.weights import weights_path
from blindspot.models.protocol import Call, Download
from blindspot.pipeline import graph
from blindspot.pipeline.plan import make_plan
from blindspot.pipeline.small.items import read_items
from blindspot.pipeline.small.junk import has_invented_figure, is_garbled
from blindspot.pipeline.small.quotes import quote_for
from blindspot.service import decisions, reviews
from blindspot.service.running import running
from blindspot.triage.state import DocumentState
from tests.conftest import titles
from tests.mock_endpoint import DRAFT, error, first_word, stream
from tests.states import state_after

JAPANESE = (
    "# セッションの保存先\n\n## 決定\n\n" + "すべてのセッションを一台のサーバーに保存する。" * 9
)
SMALL = Settings(compact=True)
DRAWBACKS = """Here are the drawbacks:

1. Licence change: The vendor may relicense and raise its price.
2. **Memory fills**: Sessions with no expiry pile up until eviction throws active people out.
3. Login stops: If Redis is down nobody can log in.
4. Slow pages: A network hop adds 20% to the latency of all requests.
5. Backups: Snapshots need restoring drills that take
"""
REGRETS = """
1. Manual machine patching: The platform team's one virtual machine misses kernel fixes and reboots.
2. Memory fills up: Sessions with no expiry pile up until eviction throws customers out.
3. DataPrivacyV忧虑: Retention law forbids holding personal details for ever.

I hope that this helps."""


@pytest.fixture
def small(endpoint):
    endpoint.script = {"da": stream(DRAWBACKS), "pm": stream(REGRETS)}
    return endpoint


def test_without_probabilities_code_judges_and_nothing_is_pretended(small):
    report = review(DRAFT, settings=SMALL)
    assert report.status == "complete" and report.nodes["judge"].state == "skipped"
    assert len(small.calls) == 3 and not any("response_format" in c.body for c in small.calls)
    assert titles(report.findings) == ["Memory fills", "Licence change", "Manual machine patching"]
    assert {f.title: f.reason for f in report.set_aside} == {
        "Memory fills up": "duplicate",
        "Login stops": "already_covered",
        "Slow pages": "unsupported",
        "Backups": "garbled",
        "DataPrivacyV忧虑": "garbled",
    }
    assert {(f.rated, f.suggested_action) for f in report.findings} == {(False, "")}
    assert "not rated" in Words("en").tally(report)
    assert [f.anchor and f.anchor.line for f in report.findings[1:]] == [None, 16]
    assert report.findings[2].category == "operational"
    assert review(DRAFT, settings=SMALL).findings == report.findings and len(small.calls) == 3


@pytest.fixture
def weighing(small):
    small.script["severity"] = [
        first_word(No=0.6, Yes=0.3),
        first_word(No=0.99, Yes=0.001),
        first_word(**{"Yes": 0.4, " yes": 0.2, "No": 0.39}),
    ]
    return small


def test_the_brief_gives_each_findings_sentence_and_no_empty_column(
    weighing, cli, draft_file, home
):
    home.mkdir()
    (home / "settings.toml").write_text("compact = true")
    findings = json.loads(cli("review", draft_file, "--format", "json")[1])["findings"]
    page = html.unescape(cli("brief", draft_file, "--format", "html")[1])
    assert [finding["evidence"] in page for finding in findings] == [True] * 3
    assert "Next step" not in page


def test_the_probability_of_yes_rates_and_orders_the_findings(weighing):
    events = []
    report = review(DRAFT, settings=SMALL, on_event=events.append)
    assert [(f.title, f.severity, f.actionability) for f in report.findings] == [
        ("Manual machine patching", "high", "add_to_risks"),
        ("Memory fills", "medium", "monitor"),
        ("Licence change", "low", "monitor"),
    ]
    assert all(f.rated and f.judged for f in report.findings)
    assert not any(f.rated for f in report.set_aside)
    judging = [e for e in events if e.kind == "node_changed" and e.node == "judge"]
    assert [e.state for e in judging] == ["running", "running", "running", "done"]
    assert judging[1].message == "Rating finding 2 of 3."
    opening = weighing.asked("da")[0].prompt.partition("</draft>")[0]
    for call in weighing.asked("severity"):
        assert call.prompt.startswith(opening) and call.body["logprobs"]
    again = review(DRAFT, settings=SMALL)
    assert again.findings == report.findings and again.nodes["judge"].state == "cached"
    assert len(weighing.calls) == 5


@pytest.mark.parametrize(
    "replies",
    [
        [stream("", finish="length")],
        [first_word(**{"<think>": 0.99, "Yes": 0.009, "No": 0.001})] * 3,
        [stream("Yes", first=[{"choices": [{"delta": {}, "logprobs": [{"token": None}]}]}])],
        [error(400, "logprobs is not supported with this model")],
        [error(403, "You are not allowed to request logprobs from this model")],
        [error(400, "Bad request")],
    ],
    ids=["blank", "thinks", "odd", "refused", "forbidden", "vague"],
)
def test_where_nothing_can_rate_no_export_shows_a_severity(small, cli, draft_file, home, replies):
    home.mkdir()
    (home / "settings.toml").write_text("compact = true")
    small.script["severity"] = list(replies)
    out = {
        name: cli("review", draft_file, "--format", name)[1]
        for name in ("json", "sarif", "markdown", "csv", "state")
    }
    report = json.loads(out["json"])
    assert report["status"] == "complete" and not any(f["rated"] for f in report["findings"])
    assert "not rated" in report["nodes"]["judge"]["notes"][0]
    assert not any("medium" in out[name].lower() for name in ("sarif", "markdown", "csv"))
    assert {f["severity"] for f in json.loads(out["state"])["blindSpotFindings"]} == {"medium"}


def test_one_odd_answer_leaves_one_finding_unrated_and_the_tally_says_so(weighing):
    weighing.script["severity"][0] = first_word(**{"**": 0.9, "Yes": 0.1})
    report = review(DRAFT, settings=SMALL)
    assert [f.rated for f in report.findings] == [True, False, True]
    assert Words("en").tally(report) == "Possible blind spots open: 3. 1 serious. 1 not rated."
    assert report.nodes["judge"].state == "done" and report.nodes["judge"].notes[0].endswith("1.")


def test_a_fix_stands_when_an_unrated_finding_is_first_rated(small):
    def run(**settings):
        job = reviews.prepare(DRAFT, load_settings(Settings(compact=True, **settings)))
        return asyncio.run(reviews.review(job, ignore))

    first = run()
    key = first.report.findings[0].id
    decisions.decide(first, key, "fixed")
    small.script["severity"] = first_word(Yes=0.9, No=0.1)
    finding = by_id(run(fresh=True).report)[key]
    assert (finding.severity, finding.triage.state) == ("high", "addressed")


def test_a_failed_question_leaves_the_review_unjudged_and_a_rerun_asks_only_the_rest(weighing):
    weighing.script["severity"].insert(1, error(401, "No"))
    report = review(DRAFT, settings=SMALL)
    assert report.status == "unjudged" and not any(f.rated for f in report.findings)
    assert all(f.rated for f in review(DRAFT, settings=SMALL).findings)
    assert len(weighing.asked("severity")) == 4


def test_a_small_judge_leaves_a_large_critics_ratings_and_is_not_fetched(endpoint):
    settings = Settings(nodes={"judge": {"base_url": "embedded"}})
    assert not make_plan(read_draft(DRAFT), load_settings(settings)).downloads
    report = review(DRAFT, settings=settings)
    assert report.nodes["judge"].state == "skipped" and report.findings[0].severity == "high"


def test_the_task_list_says_the_problem_where_there_is_no_next_step(small):
    lines = to_markdown(DocumentState(report=review(DRAFT, settings=SMALL))).splitlines()
    (task,) = (line for line in lines if line.startswith("- [ ]") and "Licence change" in line)
    assert "The vendor may relicense" in task


def test_one_name_merges_findings_only_if_they_say_much_the_same(endpoint):
    endpoint.script = {
        "da": stream(
            "1. **Eviction storms**: Full memory throws out baskets during a sale.\n"
            "2. **Cost**: A bigger machine must be rented every winter."
        ),
        "pm": stream(
            "1. **Storms of eviction**: Shoppers complain weekly, since nobody watches memory.\n"
            "2. **Cost**: Engineers lose afternoons to restoring snapshots."
        ),
    }
    report = review(DRAFT, settings=SMALL)
    assert titles(report.findings) == ["Eviction storms", "Cost", "Cost"]
    assert [f.reason for f in report.set_aside] == ["duplicate"]


def test_a_finding_is_raised_when_its_line_ends_and_junk_never_is(small):
    small.script["da"] = [stream(DRAWBACKS, finish=None), stream(DRAWBACKS)]
    events = []
    review(DRAFT, settings=SMALL, on_event=events.append)
    own = [e for e in events if getattr(e, "node", "") == "devil_advocate"]
    said = [e.finding.title if e.kind == "finding_raised" else e.state for e in own]
    sound = ["Licence change", "Memory fills", "Login stops"]
    assert said == ["running", *sound, "retrying", *sound, "done"]


@pytest.mark.parametrize("reply", ["I cannot help with that.", "1. Risk: risk risk risk risk."])
def test_no_list_or_junk_alone_is_not_a_clean_draft(endpoint, reply):
    endpoint.script = {"da": stream(reply), "pm": stream(reply)}
    assert review(DRAFT, settings=SMALL).status == "skipped"
    assert "no numbered list" in endpoint.asked("da")[1].prompt


def test_a_precedent_is_cited_only_by_a_finding_that_draws_on_it(small):
    def lessons(prompt):
        account = prompt.split("<sources>\n1. ")[1].split("\n")[0]
        words = " ".join(word for word in account.split() if word.isalpha())
        return f"1. As before: {words}.\n2. Elsewhere: Penguins dislike saxophones."

    small.script["ad"] = stream(lessons)
    report = review(DRAFT, settings=Settings(compact=True, adjacent=True))
    found = {f.title: f for f in [*report.findings, *report.set_aside]}
    assert found["As before"].citations and found["Elsewhere"].reason == "unsupported"


@pytest.mark.parametrize(
    "text",
    [
        "1. Disk fills: Logs are never rotated.",
        "1: disk fills: Logs are never rotated.",
        "**1. Disk fills:** logs are never rotated.",
        "1) **Disk fills.** Logs are never rotated.",
        "### 1. Disk fills\n\nLogs are never rotated.\n\nThat is all.",
        "1. **Disk fills**:\n   - Logs are never rotated.",
        "1. Name: Disk fills - Logs are\n   never rotated.",
        "Sure:\n- Disk fills: Logs are never rotated.",
    ],
)
def test_the_shapes_of_a_list(text):
    assert [(i.title, i.evidence) for i in read_items(text)] == [
        ("Disk fills", "Logs are never rotated.")
    ]


@pytest.mark.parametrize(
    ("line", "title", "evidence"),
    [
        ("**「容量不足」**: ログが増える。」", "容量不足", "ログが増える。"),
        ("**「無制限」の誤解**: 答えは「増える。」", "「無制限」の誤解", "答えは「増える。」"),
        ('**"Free" disks**: Logs grow (fast.)', '"Free" disks', "Logs grow (fast.)"),
        ('**"Disk fills"**: Logs grow."', "Disk fills", "Logs grow."),
    ],
)
def test_brackets_and_quotation_marks_stay_in_pairs(line, title, evidence):
    (item,) = read_items(f"1. {line}")
    assert (item.title, item.evidence) == (title, evidence)


def test_an_item_with_no_name_is_titled_by_its_opening():
    long = "The nightly export will run far into the working day, because " + "it grows and " * 5
    assert read_items(f"1. {long}on.")[0].title.endswith("the working day")
    assert read_items("1．容量不足：ログが増え続ける。")[0].title == "容量不足"


def test_labels_copied_from_the_prompt_are_dropped():
    (item,) = read_items("1. 見出し: 容量不足\n説明: ログが増え続ける。")
    assert (item.title, item.evidence) == ("容量不足", "ログが増え続ける。")


@pytest.mark.parametrize(
    ("line", "language", "garbled"),
    [
        ("Cost: The café pays for 3.5 µs of S3 (and more).", "en", False),
        ("Cost: The bill grows, which the team must pay for.", "en", False),
        ("Cost: The bill grows the bill grows the bill grows.", "en", True),
        ("Cost: A risk of data loss, so a risk of data theft, and a risk of data rot.", "en", True),
        ("Cost: The hosting bill grows because of the.", "en", True),
        ("Cost: ...and topics are excluded from the build.", "en", True),
        ("Cost: The hosting bill grows (such as storage.", "en", True),
        ("Cost: The hosting bill растёт quickly.", "en", True),
        ("費用の増加: 利用者が増えるとRedisの費用が膨らむ。", "ja", False),
        ("費用の増加: 利用者が増えると费用が膨らむ。", "ja", True),
        ("費用の増加: 利用者が増えると비용が膨らむ。", "ja", True),
        ("Cost: The hosting bill grows quickly.", "ja", True),
        ("Coût: La facture d'hébergement augmente très vite.", "other", False),
    ],
)
def test_what_is_garbled(line, language, garbled):
    assert is_garbled(read_items(f"1. {line}")[0], language, "A draft.") == garbled


@pytest.mark.parametrize(
    ("text", "invented"),
    [
        ("All 1200 users wait 30 seconds, 5% of the time.", False),
        ("S3, UTF-8, 2FA, Route 53 and a 503 error need 24/7 care.", False),
        ("Latency rises by 30%.", True),
        ("It costs $400 a month.", True),
        ("It is 10x slower.", True),
        ("遅延が２０％増える。", True),
    ],
)
def test_a_figure_must_stand_in_the_draft(text, invented):
    assert has_invented_figure(text, "We have 1,200 users, a 30s limit and 5 percent.") == invented


def test_a_shared_topic_earns_no_quote():
    draft = read_draft(
        "# Queues\n\n## Context\n\nKafka queues. Kafka queues need brokers patched by hand.\n\n"
        "## Decision\n\nWe adopt Kafka queues for all order events."
    )
    assert quote_for(draft, "Late brokers", "Kafka queues get patched late").quote.endswith(
        "by hand"
    )
    assert quote_for(draft, "Morale", "Kafka queues and brokers get patched late") is None
    assert quote_for(draft, "Kafka queues", "They cost money") is None


def test_carrying_over_links_only_the_same_words_and_fixes_nothing(small):
    first = review(DRAFT, settings=SMALL)
    edited = DRAFT.replace("with no expiry", "with no expiry until the memory fills")
    small.script["da"] = stream(DRAWBACKS.replace("may relicense", "may not relicense"))
    second, plan = review(edited, settings=SMALL), make_plan(read_draft(edited), SMALL)
    with running(plan, ignore) as (run, warnings):
        links = asyncio.run(graph.compare(run, state_after(first, read_draft(DRAFT)), second))
    assert titles(f for f in second.findings if f.id not in links.repeats) == ["Licence change"]
    assert not links.resolved and not small.asked("carry") and "yourself" in warnings[0]


def test_the_model_and_its_download_are_known_beforehand():
    def downloads(text, **settings):
        return make_plan(read_draft(text), Settings(**settings)).downloads

    default = MODELS[0]
    assert default.lists(["en", "ja"])
    assert downloads(DRAFT) == {default.name: Download(default.size, default.fallback_size)}
    assert [*downloads(JAPANESE)] == [*downloads(DRAFT, language="ja")] == [default.name]
    assert [*downloads(JAPANESE, local_model="SmolLM3-3B")] == ["HuggingFaceTB/SmolLM3-3B"]
    assert downloads(DRAFT, local_model="some/model") == {"some/model": Download()}
    weights_path(default).parent.mkdir(parents=True)
    weights_path(default).touch()
    assert downloads(JAPANESE) == {}


def test_the_cli_names_the_download_before_it_starts(cli, draft_file, monkeypatch):
    def offline(*arguments):
        raise BlindspotError("No connection.")

    monkeypatch.setattr(server, "obtain_weights", offline)
    said = cli("review", draft_file)[2]
    assert "granite-3.3-2b-instruct is not on this machine" in said
    assert said.index("about 1.6 GB") < said.index("No connection")


@pytest.fixture
def silent_server(tmp_path, monkeypatch):
    (tmp_path / "any.gguf").touch()
    (tmp_path / "serve.py").write_text("import sys; sys.stdin.read()")
    monkeypatch.setattr(server, "_SERVE", tmp_path / "serve.py")


def test_a_server_that_never_answers_is_given_up(silent_server, monkeypatch):
    monkeypatch.setattr(server, "_START_SECONDS", 0.2)
    with pytest.raises(BlindspotError, match=r"did not start \(no answer\)"):
        review(DRAFT, settings=Settings(local_model="any.gguf"))


def test_a_turn_inside_a_turn_does_not_wait_for_ever(monkeypatch):
    monkeypatch.setattr(server, "_ensure", lambda *arguments: "up")

    async def nested():
        model, call = local_model(None), Call(0.1)
        async with (
            server.Turn().server(model, 1, call),
            server.Turn().server(model, 1, call) as inner,
        ):
            return inner

    assert asyncio.run(asyncio.wait_for(nested(), 60)) == "up"
