"""Writes version-2/ with the released code. From a checkout of 2c02fba:

PYTHONPATH=. python PATH/TO/write_version_2.py

shown.json holds each stored revision as that release gave it, and its reports after each undo.
"""

import asyncio
import json
import os
import shutil
import tempfile
from datetime import date
from pathlib import Path

from blindspot.cli import main
from blindspot.core.events import ignore
from blindspot.core.report import Wording
from blindspot.core.settings import Settings, load_settings, write_user_file
from blindspot.examples.library import latest_of
from blindspot.service import advice, decisions, revising, stored
from blindspot.triage.decisions import undoable
from tests.mock_endpoint import DRAFT, MEMORY, PATCHES, MockEndpoint, error, number_of, stream
from tests.mock_github import MockGitHub
from tests.test_fact_checker import FACT, asks, make_repository
from tests.test_revisions import ABOUT_EDIT, ABOUT_OLD, EDITED, REWORDED, next_time

OUT = Path(__file__).with_name("version-2")
SESSIONS = "keep sessions in redis"
QUEUE = """# Send invoices through a queue

## Context

Invoices are mailed during checkout, so a slow mail server delays paying customers.

## Decision

Checkout will put each invoice on a queue, and one worker will mail them with no expiry.

## Risks

- Accepted risk: Mail may be late (Low). Owner: Billing. Look again: 2027-03-01.
"""
ORDERS = "# Choose a database\n\nCustomer orders outgrew one shared spreadsheet, "
ORDERS += "so they move to managed Postgres."


def mended(prompt):
    earlier = number_of(MEMORY, prompt, "earlier")
    return {"repeats": [], "addressed": [{"earlier": earlier, "passage": 7}]}


def id_of(title):
    return next(f.id for f in stored.newest(SESSIONS).report.findings if f.title == title)


work = Path(tempfile.gettempdir(), "checkout")
(work / "adr").mkdir(parents=True)
(work / "home").mkdir()
os.chdir(work)
with MockEndpoint() as model, MockGitHub({"adr/0001-sessions.md": DRAFT}) as github:
    os.environ.update(BLINDSPOT_HOME="home", BLINDSPOT_BASE_URL=model.url, BLINDSPOT_MODEL="mock")
    os.environ.update(GITHUB_API_URL=github.origin, GITHUB_TOKEN="token")
    main(["pr", "acme/api", "7"])
    github.body = "Mine\n\n" + "- [x]".join(github.body.rsplit("- [ ]", 1))
    main(["pr", "acme/api", "7"])

    Path("sessions.md").write_text(DRAFT)
    main(["review", "sessions.md"])
    main(["import", "sessions.md", "--pr", "acme/api", "7"])
    patches = id_of(PATCHES["title"])
    review = decisions.rate(stored.newest(SESSIONS), patches, "critical")
    review = asyncio.run(advice.reply(review, patches, "We patch weekly", load_settings(), ignore))
    review = decisions.decide(review, patches, "dismiss", "It is managed")
    review = decisions.undo(review, patches)
    terms = {"owner": "Platform", "look_again": date(2027, 6, 1), "warning_sign": "A late patch"}
    review = decisions.decide(review, patches, "accept", "It moves in June", **terms)
    review = decisions.restore(review, review.report.set_aside[-1].id)
    own = Wording(title="Nobody owns the bill", evidence="It is unbudgeted.", suggested_action="")
    review = decisions.add(review, own, "high", "The platform team runs it")
    better = Wording(
        title="Memory runs out", evidence=MEMORY["evidence"], suggested_action="Cap it"
    )
    review = decisions.reword(review, id_of(MEMORY["title"]), better)
    decisions.pin(review, True)

    edited = revising.with_risk(review, patches, EDITED.replace("a single Redis", "one Redis"))
    Path("sessions.md").write_text(edited)
    next_time(model, REWORDED, ABOUT_EDIT, ABOUT_OLD)
    model.script["carry"] = stream(
        lambda prompt: mended(prompt.replace("Memory runs out", MEMORY["title"]))
    )
    main(["review", "sessions.md"])
    decisions.decide(
        stored.newest(SESSIONS), id_of(ABOUT_EDIT["title"]), "fixed", "It has an alarm"
    )
    model.script = {}

    Path("adr/0002-queue.md").write_text(QUEUE)
    main(["review", "adr"])
    main(["decide", "adr/0002-queue.md", "1", "dismiss", "--reason", "Volumes are tiny"])
    Path("orders.md").write_text(ORDERS)
    model.script["judge"] = error(401, "No")
    main(["review", "orders.md"])
    main(["decide", "orders.md", "2", "dismiss", "--reason", "Orders are few"])
    Path("orders.md").write_text(f"{ORDERS}\n\nWe begin in May.")
    model.intercept = lambda request: error(401, "No")
    main(["review", "orders.md"])
    model.intercept = lambda request: None

    make_repository(work / "shop")
    asks(model, reads=["app/reports.py"], facts=[FACT])
    main(["review", "shop/docs/adr/0002-redis.md", "--repo", "--key", "checked"])
    example = latest_of("webhook-delivery")
    decisions.decide(example, example.report.findings[-1].id, "dismiss", "Not ours")
    OUT.mkdir(exist_ok=True)
    (OUT / "description.md").write_text(github.body)

judge = {"base_url": "http://localhost:11434/v1", "model": "qwen3", "timeout": 300}
write_user_file(
    Settings(notes="A team of three.", embedding_model="an/embedder", nodes={"judge": judge})
)
for name in ("history.db", "settings.toml"):
    shutil.copy(work / "home" / name, OUT)
(OUT / "sessions.md").write_text(edited)
(OUT / "queue.md").write_text(QUEUE)

shown = {
    "revisions": [
        {"summary": one.model_dump(), "report": stored.get(one.id).report.model_dump(mode="json")}
        for one in stored.search()
    ],
    "undone": [],
}
for finding in stored.newest(SESSIONS).report.findings:
    while undoable(stored.decisions(SESSIONS), stored.newest(SESSIONS).report, finding.id):
        report = decisions.undo(stored.newest(SESSIONS), finding.id).report
        (now,) = (f for f in (*report.findings, *report.set_aside) if f.id == finding.id)
        shown["undone"].append(now.model_dump(mode="json"))
(OUT / "shown.json").write_text(json.dumps(shown, ensure_ascii=False) + "\n")
shutil.rmtree(work)
