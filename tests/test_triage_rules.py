"""The rules of docs/documents.md hold after any sequence of edits, runs and decisions."""

import asyncio
import re
from datetime import date
from itertools import count

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from blindspot.core.events import ignore
from blindspot.core.report import (
    SEVERITIES,
    NodeResult,
    SetAside,
    Wording,
    by_id,
    is_accepted,
    is_open,
    is_serious,
)
from blindspot.core.settings import Settings, load_settings
from blindspot.core.words import Words
from blindspot.draft.reader import read_draft
from blindspot.draft.risk_entries import read_entries
from blindspot.export.carried import read_entries as read_report
from blindspot.export.markdown import to_markdown
from blindspot.export.overview import first_to_read
from blindspot.export.state import state_contract
from blindspot.pipeline.run import Outcome, Run
from blindspot.service import decisions, imports, revising, stored
from blindspot.service.running import review_unstored
from blindspot.triage.records import Coverage
from tests.mock_endpoint import DRAFT, SCENARIOS, kept, listed, node_of, point
from tests.test_revisions import run

PARTS = [f"part{letter}" for letter in "abcdefghijklmnop"]
TEXTS = {
    "as_is": "The {} runs on one host.",
    "typo": "The {} runs on one host, today.",
    "fixed": "The {} is replicated.",
    "admitted": "The {} runs on one host. We live with that.",
    "deleted": "",
}
RATINGS = {
    "critical": ("likely", "ruinous"),
    "high": ("likely", "severe"),
    "medium": ("possible", "severe"),
    "low": ("remote", "minor"),
}
parts, severities, picks = st.sampled_from(PARTS), st.sampled_from(SEVERITIES), st.integers(0, 99)
# A part, one of two wordings, and a severity.
raised = st.tuples(parts, st.sampled_from(["fails", "stops"]), severities)
batches = st.lists(raised, min_size=2, max_size=8, unique_by=lambda one: one[0])
failures = st.sampled_from([*[()] * 6, ("pm",), ("judge",), ("carry",), ("da", "pm")])


def part_of(text):
    return re.search(r"part[a-p]\b", text)[0]


class Model:
    """Truthful, except that it takes an entry for an accepted risk for a fix."""

    def reply(self, node, prompt):
        points = [
            point(f"The {part} {verb}", f"It {verb} when {severity}.", 0, f"{part} runs", severity)
            for part, verb, severity in self.batch
        ]
        if node == "da":
            return {"findings": points[::2]}
        if node == "pm":
            return dict(zip(SCENARIOS, [points[n : n + 1] for n in (1, 3, 5, 7)], strict=True))
        if node == "judge":
            rating = {part: RATINGS[severity] for part, _, severity in self.batch}
            return {"findings": [kept([n], *rating[part_of(t)]) for t, n in listed(prompt).items()]}
        earlier = {part_of(t): n for t, n in listed(prompt, "earlier").items() if "Own" not in t}
        news = {part_of(text): n for text, n in listed(prompt).items()}
        addressed = []
        for part, n in earlier.items():
            said = re.findall(rf"^\[(\d+)\] (.*{part}.*)$", prompt, re.M)
            addressed += [{"earlier": n, "passage": 0}] * (not said)
            for passage, text in said:
                if re.search("replicated|live with|Accepted risk", text):
                    outcome = "admitted" if "live with" in text else "fixed"
                    addressed.append({"earlier": n, "passage": int(passage), "outcome": outcome})
        repeats = [{"new": n, "earlier": earlier[p]} for p, n in news.items() if p in earlier]
        return {"repeats": repeats, "addressed": addressed}

    def outcome(self, question):
        prompt = question.messages[-1]["content"]
        if (node := node_of(prompt)) in self.failing:
            return Outcome(NodeResult(state="failed", model="mock", error="No."))
        reply = question.reply.model_validate(self.reply(node, prompt))
        return Outcome(NodeResult(state="done", model="mock"), reply)


MODEL, SERIAL = Model(), count()


class Document(RuleBasedStateMachine):
    @initialize(batch=batches, failing=st.sampled_from([(), (), ("pm",), ("judge",)]))
    def first_review(self, batch, failing):
        self.key, self.parts = f"key{next(SERIAL)}", dict.fromkeys(PARTS, "as_is")
        self.entries, self.numbers, self.review, self.last = [], {}, None, (0, "")
        self.run_again(batch, failing, None)

    def text(self):
        body = (TEXTS[how].format(part) for part, how in self.parts.items())
        return "\n\n".join(filter(None, [DRAFT, *body, "## Risks", "\n".join(self.entries)])) + "\n"

    def pick(self, at, aside=False):
        pool = self.review.report.set_aside if aside else self.review.report.findings
        return pool[at % len(pool)] if pool else None

    @rule(batch=batches, failing=failures, seed=st.sampled_from([None, None, 1]))
    def run_again(self, batch, failing, seed):
        MODEL.batch, MODEL.failing, before = batch, failing, self.review
        made = run(self.text(), key=self.key, seed=seed)
        number, was = self.last
        self.last = number + (made.report.draft_hash != was), made.report.draft_hash
        assert len(stored.revisions(self.key)) == self.last[0]  # Only an edit makes one.
        if made.report.status == "skipped":
            assert stored.get(before.id).model_dump() == before.model_dump()
            return
        self.review, now = made, by_id(made.report)
        for part, verb, severity in batch[::2] if "pm" in failing else batch:
            words = f"The {part} {verb}"
            same = [f for f in now.values() if words in (f.title, f.original and f.original.title)]
            assert same, "it vanished"
            if severity in ("critical", "high") and made.report.status == "complete":
                assert any(part in f.title for f in made.report.findings), "the serious is hidden"
        for old in by_id(before.report).values() if before else []:
            self.check_carried(old, now[old.id], before)

    def check_carried(self, old, new, before):
        if old.triage.by == "person" and not isinstance(old, SetAside):
            assert not isinstance(new, SetAside)
            if old.triage.state == "accepted":
                assert new.triage.acceptance, "an acceptance was lost"
                assert new.triage.by == "person" or new.triage.resolution == "fixed"
        if old.original or not old.sources:
            assert new.title == old.title
        assert old.number in (0, new.number)
        if old.triage.state == "dismissed":
            assert new.triage.state == "dismissed", "a dismissal was lost"
        if new.triage.state == "addressed" != old.triage.state and "Own" not in new.title:
            assert self.parts[part_of(new.title)] in ("fixed", "deleted"), "wrongly fixed"

    @rule(at=picks, how=st.sampled_from(list(TEXTS)), batch=batches, failing=failures)
    def edit(self, at, how, batch, failing):
        found = re.search(r"part[a-p]\b", self.pick(at).title)
        self.parts[found[0] if found else PARTS[at % len(PARTS)]] = how
        self.run_again(batch, failing, None)

    @rule(at=picks, batch=batches)
    def delete_the_cause(self, at, batch):
        old, whole = self.pick(at), Coverage(baseline=self.review.outline.hashes)
        if "Own" in old.title or not is_open(old) or self.review.coverage != whole:
            return
        part = part_of(old.title)
        twins = [f for f in by_id(self.review.report).values() if f.number and part in f.title]
        others = [one for one in batch if one[0] != part]
        reviewed = read_draft(self.text()).hash == self.review.report.draft_hash
        if len(twins) == 1 and others[1:] and reviewed and self.text().count(part) == 1:
            self.parts[part] = "deleted"
            self.run_again(others, (), None)
            assert by_id(self.review.report)[old.id].triage.resolution == "fixed"

    @rule(at=picks, batch=batches, failing=failures)
    def record(self, at, batch, failing):
        key, terms = self.pick(at).id, {"owner": "Ann", "look_again": date(2030, 1, 1 + at % 2)}
        self.review = decisions.decide(self.review, key, "accept", "Small.", **terms)
        text = revising.with_risk(self.review, key, self.text())
        self.entries = [line for line in text.split("\n") if "Accepted risk" in line]
        known = set(by_id(self.review.report))
        self.run_again(batch, failing, None)
        now = by_id(self.review.report)
        assert not any(now[new].category == "recorded" for new in now.keys() - known)
        if now[key].triage.state != "addressed":
            assert (now[key].triage.state, now[key].triage.reason) == ("accepted", "Small.")

    @rule(batch=batches)
    def remove_an_entry(self, batch):
        if self.entries:
            self.entries.pop()
            self.run_again(batch, (), None)

    @rule(at=picks, verb=st.sampled_from(["accept", "dismiss", "fixed", "reopen"]))
    def decide(self, at, verb):
        self.review = decisions.decide(self.review, self.pick(at).id, verb, "Why not")

    @rule(at=picks, severity=severities)
    def rate(self, at, severity):
        self.review = decisions.rate(self.review, self.pick(at).id, severity)

    @rule(at=picks)
    def restore(self, at):
        if finding := self.pick(at, aside=True):
            self.review = decisions.restore(self.review, finding.id)

    @rule(at=picks)
    def reword(self, at):
        old = self.pick(at)
        words = Wording(title=f"{old.title} badly", evidence="Mine.", suggested_action="")
        self.review = decisions.reword(self.review, old.id, words)

    @rule(severity=severities)
    def add(self, severity):
        words = Wording(title=f"Own parta {next(SERIAL)}", evidence="", suggested_action="")
        self.review = decisions.add(self.review, words, severity)

    @rule()
    def undo(self):
        if self.review.undoable:
            self.review = decisions.undo(self.review, self.review.undoable[-1].finding)

    @rule(at=picks, verb=st.sampled_from(["accept", "dismiss", "fixed"]))
    def decide_and_undo(self, at, verb):
        before = self.review
        after = decisions.decide(before, self.pick(at).id, verb, f"Reason {next(SERIAL)}")
        self.review = decisions.undo(after, self.pick(at).id)
        assert self.review.report == before.report

    @rule(at=picks, batch=batches, pushes=st.booleans())
    def go_through_a_pull_request(self, at, batch, pushes):
        """The report is pasted, a box is ticked or unticked, and the result is imported."""
        lines = to_markdown(self.review).split("\n")
        if boxes := [n for n, line in enumerate(lines) if re.match(r"- \[[ x]\]", line)]:
            line = lines[n := boxes[at % len(boxes)]]
            lines[n] = f"- [{' ' if line[3] == 'x' else 'x'}{line[4:]}"
        (theirs,) = read_report("\n".join(lines)).values()
        if pushes:
            MODEL.batch, MODEL.failing, ticked = batch, (), theirs
            settings = load_settings(Settings(key=theirs.report.key))
            theirs = asyncio.run(review_unstored(self.review.read(), settings, ignore, "", theirs))
            for old in ticked.report.findings:
                self.check_carried(old, by_id(theirs.report)[old.id], ticked)
        ours = {f.id: f.triage for f in self.review.report.findings if f.triage.by == "person"}
        source, texts = imports.pasted(to_markdown(theirs)), {"": self.review.draft}
        imports.take(source, texts, self.key)
        (again,) = imports.take(source, texts, self.key)
        assert not again.added and all(one.is_conflict for one in again.differences)
        self.review = again.review
        for key, triage in ours.items():
            now = by_id(self.review.report)[key].triage
            assert (now.state, now.reason) == (triage.state, triage.reason), "it was overruled"

    @invariant()
    def ids_and_numbers_are_kept(self):
        report = self.review.report
        assert len(by_id(report)) == len(report.findings) + len(report.set_aside)
        assert all(finding.number for finding in report.findings)
        for finding in by_id(report).values():
            if finding.number:
                assert self.numbers.setdefault(finding.number, finding.id) == finding.id

    @invariant()
    def the_state_is_what_the_records_give(self):
        assert stored.get(self.review.id).report.findings == self.review.report.findings

    @invariant()
    def reasons_are_true(self):
        report = self.review.report
        groups = {f.dedupe_group for f in by_id(report).values() if f.number}
        for finding in report.set_aside:
            assert finding.reason != "duplicate" or finding.dedupe_group in groups
            assert finding.reason not in ("over_cap", "unchanged") or not is_serious(finding)

    @invariant()
    def fixed_is_not_accepted(self):
        draft = read_draft(self.review.draft)
        entries = {entry.passage.line for entry in read_entries(draft)}
        for finding in self.review.report.findings:
            triage, proof = finding.triage, finding.triage.addressed_by
            assert (triage.resolution == "fixed") == (triage.state == "addressed")
            assert triage.resolution != "admitted" or (triage.state == "accepted" and proof)
            assert not (triage.resolution == "fixed" and proof and proof.line in entries)
            assert all(one.quote in draft.text for one in (finding.anchor, proof) if one)

    @invariant()
    def there_is_one_count(self):
        report = self.review.report
        waiting = list(filter(is_open, report.findings))
        accepted = sum(map(is_accepted, report.findings))
        (row,) = (one for one in stored.revisions(self.key) if one.id == self.review.id)
        assert (row.open, row.accepted) == (len(waiting), accepted)
        tally = Words("en").tally(report)
        assert tally.startswith(f"{len(waiting) or 'No'} ")
        assert (f" {accepted} accepted" in tally) == bool(accepted)
        assert not any(map(is_serious, waiting)) or is_serious(first_to_read(report))

    @invariant()
    def the_contract_holds_ten_at_most_and_only_the_models_words(self):
        given = state_contract(self.review.report.findings)["blindSpotFindings"]
        assert len(given) <= 10
        assert all(re.fullmatch(r"The part. (fails|stops)", one["title"]) for one in given)


def test_the_rules_hold_after_any_sequence(endpoint, monkeypatch):
    async def ask(self, node, question, **how):
        return MODEL.outcome(question)

    monkeypatch.setattr(Run, "ask", ask)
    # Shrinking a failure would take many minutes.
    limits = settings(
        phases=[Phase.generate],
        max_examples=12,
        stateful_step_count=20,
        suppress_health_check=HealthCheck,
    )
    run_state_machine_as_test(Document, settings=limits)
