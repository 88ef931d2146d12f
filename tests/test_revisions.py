import asyncio

import pytest

from blindspot import BlindspotError, Settings
from blindspot.core.events import ignore
from blindspot.core.report import Wording, is_open
from blindspot.core.settings import load_settings
from blindspot.export.markdown import to_markdown
from blindspot.service import decisions, reviews, stored
from tests.conftest import titles
from tests.mock_endpoint import (
    DRAFT,
    LICENCE,
    MEMORY,
    PATCHES,
    SCENARIOS,
    error,
    keep_all,
    kept,
    listed,
    number_of,
    point,
    stream,
)
from tests.test_storage import execute

EDITED = DRAFT + "\nEvery key is deleted after thirty days by a nightly job.\n"
REWORDED = point("Terms could turn hostile", "Upstream may forbid this kind of hosting.")
ABOUT_EDIT = point("The job may stall", "Nothing watches the purge.", 7, "by a nightly job")
ABOUT_OLD = point("Cookies were cheaper", "They need no server at all.", 3, "Signed cookies")


def finish(job):
    return asyncio.run(reviews.review(job, ignore))


def run(text=DRAFT, path="", **settings):
    return finish(reviews.prepare(text, load_settings(Settings(**settings)), str(path)))


def states(review):
    return {finding.title: finding.triage.state for finding in review.report.findings}


def slight(prompt):
    return {"findings": [kept([n], "possible") for _, n in sorted(listed(prompt).items())]}


def next_time(endpoint, *points):
    endpoint.script["da"] = stream({"findings": points[:-1] or points})
    endpoint.script["pm"] = stream(dict.fromkeys(SCENARIOS, []) | {"external": points[-1:]})
    endpoint.script["judge"] = stream(slight)


def test_a_first_review_makes_no_carry_over_call_and_a_repeat_no_revision(endpoint):
    first = run()
    decisions.decide(first, first.report.findings[0].id, "dismiss", "We have RAM")
    again = run()
    assert (again.id, len(endpoint.calls)) == (first.id, 3)
    assert "Dismissed: We have RAM" in to_markdown(again)


def test_each_finding_is_new_still_open_or_addressed(endpoint):
    first = run()
    memory, patches, licence = first.report.findings
    decisions.decide(first, licence.id, "dismiss", "We use a fork")
    decisions.rate(first, patches.id, "critical")

    def compare(prompt):
        old = {"earlier": number_of(LICENCE, prompt, "earlier")}
        return {
            "repeats": [{"new": number_of(REWORDED, prompt), **old}],
            "addressed": [
                {"earlier": number_of(MEMORY, prompt, "earlier"), "passage": 7},
                {"earlier": number_of(PATCHES, prompt, "earlier"), "passage": 5},  # Not edited.
            ],
        }

    next_time(endpoint, REWORDED, ABOUT_EDIT, ABOUT_OLD)
    endpoint.script["carry"] = stream(compare)
    report = run(EDITED).report
    assert [(f.number, f.title, f.triage.state, f.triage.change) for f in report.findings] == [
        (1, "Memory fills up", "addressed", "addressed"),
        (2, "Nobody patches the machine", "open", "still_open"),
        (4, "The job may stall", "open", "new"),
        (3, "The licence may change", "dismissed", None),
    ]
    assert (report.findings[1].id, report.findings[1].severity) == (patches.id, "critical")
    assert "thirty days" in report.findings[0].triage.addressed_by.quote
    aside = {(f.title, f.reason) for f in report.set_aside}
    assert {(ABOUT_OLD["title"], "unchanged"), (REWORDED["title"], "duplicate")} <= aside
    assert [r.open_at_first for r in stored.revisions(report.key)] == [3, 2]

    endpoint.script["carry"] = None
    reverted = {f.id: f.triage.state for f in run(DRAFT).report.findings}
    assert reverted[memory.id] == "open" and reverted[licence.id] == "dismissed"


def test_at_most_ten_stay_open_and_carried_ones_keep_their_places(endpoint):
    text, seen = DRAFT, set()
    for turn in range(4):
        text += f"\nEdit number {turn} changes the plan.\n"
        points = [
            point(f"alpha{turn}{n}"[::-1], f"beta{turn}{n}"[::-1], 0, f"Edit number {turn}")
            for n in range(4)
        ]
        next_time(endpoint, *points, points[0] | {"title": f"{turn}x", "evidence": f"{turn}y"})
        report = run(text).report
        waiting = {f.id for f in report.findings if is_open(f)}
        assert seen <= waiting and len(waiting) <= 10
        seen = waiting
    assert len(seen) == 10


def test_a_retry_replaces_raw_findings_and_a_skipped_run_forgets_nothing(endpoint):
    endpoint.script["judge"] = [error(401, "No")]
    assert run().report.status == "unjudged"
    judged = run()
    assert [f.number for f in judged.report.findings] == [1, 5, 6] and judged.revision == 1
    decisions.decide(judged, judged.report.findings[0].id, "dismiss")
    endpoint.intercept = lambda request: error(401, "No")
    assert run(EDITED).report.findings == []
    endpoint.intercept = lambda request: None
    assert run(EDITED).report.findings[0].triage.state == "dismissed"


def test_a_decision_made_during_a_run_is_kept_and_a_failed_comparison_is_said(endpoint):
    first = run()

    def decide_meanwhile(request):
        decisions.decide(first, first.report.findings[1].id, "accept")
        error(401, "No")(request)

    endpoint.script["carry"] = decide_meanwhile
    report = run(EDITED).report
    assert report.findings[1].triage.state == "accepted"
    assert "may still show as open" in report.warnings[0]


def test_a_set_aside_finding_can_be_restored(endpoint):
    first = run()
    restored = decisions.restore(first, first.report.set_aside[0].id).report
    assert titles(restored.findings)[-1] == first.report.set_aside[0].title
    assert len(restored.set_aside) == 2


def test_a_number_is_not_reused_after_a_failed_comparison(endpoint):
    run()
    next_time(endpoint, REWORDED, ABOUT_OLD)
    endpoint.script["carry"] = [error(401, "No")]
    shown = {finding.number: finding.title for finding in run(fresh=True).report.findings}
    next_time(endpoint, ABOUT_EDIT, ABOUT_OLD)
    again = {finding.number: finding.title for finding in run(fresh=True).report.findings}
    assert ABOUT_EDIT["title"] in again.values() and REWORDED["title"] not in again.values()
    assert all(shown.get(number, title) == title for number, title in again.items())


def test_the_history_grows_in_step_with_the_revisions(endpoint, home):
    sizes = []
    for turn in range(12):
        points = [point(f"Point {turn} {n}", f"Cause {turn} {n}. " * 30) for n in range(5)]
        next_time(endpoint, *points)
        run(f"{DRAFT}\nWe begin in week {turn + 10}.\n")
        ((size,),) = execute(home / "history.db", "SELECT sum(length(json)) FROM records")
        sizes.append(size)
    assert sizes[11] - sizes[10] < 1.3 * (sizes[3] - sizes[2])


def test_a_failed_judge_after_an_edit_hides_and_loses_nothing(endpoint):
    carried = titles(run().report.findings)
    next_time(endpoint, REWORDED, ABOUT_EDIT, ABOUT_OLD)
    endpoint.script["judge"] = [error(401, "No")]
    assert {*carried, ABOUT_OLD["title"]} <= set(titles(run(EDITED).report.findings))
    endpoint.script["judge"] = stream(slight)
    assert set(titles(run(EDITED).report.findings)) == {*carried, ABOUT_EDIT["title"]}


def test_failures_and_retries_make_no_revision(endpoint):
    endpoint.intercept = lambda request: error(401, "No")
    assert run().report.status == run().report.status == "skipped"
    endpoint.intercept = lambda request: None
    good = run()
    again = run(seed=5, model="other")
    assert {f.triage.change for f in again.report.findings} == {None}
    endpoint.intercept = lambda request: error(401, "No")
    assert run(fresh=True).report.status == "skipped"
    (only,) = stored.search()
    assert (only.id, only.revision, only.status, only.open_at_first) == (good.id, 1, "complete", 3)


def test_a_full_run_replaces_what_a_degraded_one_left_untouched(endpoint):
    clean = run(key="clean").report
    endpoint.script = {"pm": error(401, "No"), "judge": stream(keep_all)}
    assert {f.severity for f in run(key="k", fresh=True, seed=1).report.findings} == {"high"}
    endpoint.script = {}
    retried = run(key="k", seed=1).report
    shown = [[(f.title, f.severity) for f in r.findings] for r in (clean, retried)]
    assert shown[0] == shown[1] and {*titles(clean.set_aside)} == {*titles(retried.set_aside)}


def test_a_decision_on_a_degraded_run_outlives_the_retry(endpoint):
    endpoint.script["judge"] = [error(401, "No")]
    raw = run()
    licence = next(f for f in raw.report.findings if f.title == LICENCE["title"])
    decisions.decide(raw, licence.id, "dismiss", "We use a fork")
    (after,) = (f for f in run().report.findings if f.id == licence.id)
    assert (after.number, after.triage.reason) == (licence.number, "We use a fork")


def test_an_edit_stands_against_a_retry_or_an_edit_of_the_older_text(endpoint):
    first, settings = run(), load_settings()
    slow_retry = reviews.prepare_again(first, settings)
    slow_command = reviews.prepare(DRAFT, settings)
    finish(reviews.prepare_again(first, settings, EDITED))
    for text in (None, DRAFT + "\nAnother idea."):
        with pytest.raises(BlindspotError, match="revision 2 stands"):
            reviews.prepare_again(first, settings, text)
    for job in (slow_retry, slow_command):
        assert "revision 2 stands" in finish(job).report.warnings[-1]
    with pytest.raises(BlindspotError, match="decide on revision 2"):
        decisions.decide(first, first.report.findings[0].id, "accept")
    assert [stored.get(one.id).draft for one in stored.search()] == [EDITED, DRAFT]


def test_a_stale_caller_is_told_and_a_double_click_is_not(endpoint):
    seen = run()
    first, second, _ = (finding.id for finding in seen.report.findings)
    for _ in range(2):
        decisions.decide(seen, first, "dismiss", "We have RAM")
    with pytest.raises(BlindspotError, match="Dismissed.*We have RAM"):
        decisions.decide(seen, first, "accept")
    now = decisions.decide(seen, second, "accept")
    assert list(states(now).values()) == ["dismissed", "accepted", "open"]
    assert [entry.action for entry in stored.log(seen.report.key)] == ["dismiss", "accept"]
    retry = reviews.prepare_again(now, load_settings())
    stored.delete(seen.id)
    with pytest.raises(BlindspotError, match="It was deleted"):
        decisions.decide(now, first, "accept")
    assert "deleted while it ran" in finish(retry).report.warnings[0]
    assert stored.search() == stored.log(seen.report.key) == []


def test_reopening_returns_to_accepted_and_undo_walks_back_step_by_step(endpoint):
    review = run()
    first, aside = review.report.findings[0].id, review.report.set_aside[0].id
    steps = [review]
    for verb, reason in [("accept", "Small"), ("fixed", ""), ("reopen", "")]:
        steps.append(decisions.decide(steps[-1], first, verb, reason))
    triage = steps[-1].report.findings[0].triage
    assert (triage.state, triage.reason) == ("accepted", "Small")
    review = decisions.undo(
        decisions.restore(decisions.rate(steps[-1], first, "low"), aside), aside
    )
    for earlier in reversed(steps):
        review = decisions.undo(review, first)
        assert review.report.findings == earlier.report.findings
    with pytest.raises(BlindspotError, match="no decision to undo"):
        decisions.undo(review, first)
    assert len(stored.log(review.report.key)) == 10


def test_another_language_rewords_the_findings_and_keeps_the_decisions(endpoint):
    first = run()
    decisions.decide(first, first.report.findings[0].id, "dismiss", "We have RAM")
    japanese = point("メモリが足りなくなる", "キーに有効期限がないため、追い出しが始まる。")

    def compare(prompt):
        said = {"evidence": "そうなるかもしれない。", "suggested_action": "調べる。"}
        return {
            "repeats": [
                {"new": n, "earlier": number_of(MEMORY, prompt, "earlier")} for n in (1, 2)
            ],
            "translations": [
                {"earlier": number_of(old, prompt, "earlier"), "title": title, **said}
                for old, title in [(PATCHES, "パッチが遅れる"), (LICENCE, "ライセンスが変わる")]
            ],
        }

    next_time(endpoint, japanese)
    endpoint.script["carry"] = stream(compare)
    review = run(language="ja")
    assert states(review) == {
        "メモリが足りなくなる": "dismissed",
        "パッチが遅れる": "open",
        "ライセンスが変わる": "open",
    }
    assert review.revision == 1


@pytest.mark.parametrize("text", [DRAFT, EDITED])
def test_a_failed_judge_leaves_no_trace_after_the_retry(endpoint, text):
    clean = [(f.number, f.title, f.severity) for f in run().report.findings]
    endpoint.script["judge"] = [error(400, "No")]
    assert run(text, fresh=True).report.status == "unjudged"
    assert [(f.number, f.title, f.severity) for f in run(text).report.findings] == clean


def test_an_edit_whose_review_failed_can_be_edited_again(endpoint):
    first = run()
    endpoint.intercept = lambda request: error(401, "No")
    finish(reviews.prepare_again(first, load_settings(), EDITED))
    endpoint.intercept = lambda request: None
    assert finish(reviews.prepare_again(first, load_settings(), EDITED + "More.")).revision == 3


def test_two_new_documents_that_overlap_stay_apart(endpoint):
    texts = [DRAFT, DRAFT + "\nA twin."]
    jobs = [reviews.prepare(text, load_settings(), separate=True) for text in texts]
    assert [finish(job).revision for job in jobs] == [1, 1]


def test_the_log_outlives_an_earlier_revision_and_a_reason_a_repeated_decision(endpoint):
    first = run()
    finding = first.report.findings[0].id
    decisions.decide(decisions.decide(first, finding, "dismiss", "RAM"), finding, "dismiss")
    second = run(EDITED)
    assert second.report.findings[0].triage.reason == "RAM"
    assert decisions.undo(second, finding).report.findings[0].triage.state == "open"


def test_findings_that_the_judge_never_saw_say_so_until_it_has(endpoint):
    endpoint.script["judge"] = [error(401, "No")]
    raw = run()
    decisions.rate(raw, raw.report.findings[0].id, "low")
    assert "Keep watch" not in to_markdown(raw) and "<sub>Not judged</sub>" in to_markdown(raw)
    assert {finding.actionability for finding in raw.report.findings} == {"monitor"}
    assert all(finding.judged for finding in run().report.findings)


def graded(endpoint, *points):
    """The next run raises these, and the Judge agrees with their severities."""
    ratings = {"critical": ("likely", "ruinous"), "low": ("remote", "minor")}

    def rule(prompt):
        return {"findings": [kept([number_of(p, prompt)], *ratings[p["severity"]]) for p in points]}

    next_time(endpoint, *points)
    endpoint.script["judge"] = stream(rule)


def lows(*names):
    return [point(f"Slight {name}", f"About {name}.", severity="low") for name in names]


@pytest.mark.parametrize("words", ["with no expiry!", "with no expiry and no memory limit."])
def test_a_finding_that_is_raised_again_is_not_fixed(endpoint, words):
    run()
    endpoint.script["carry"] = stream({"repeats": [], "addressed": [{"earlier": 1, "passage": 4}]})
    assert states(run(DRAFT.replace("with no expiry.", words)))[MEMORY["title"]] == "open"


def test_a_near_twin_of_a_dismissed_finding_is_new(endpoint):
    backups, traffic = (
        point(f"{what} not encrypted", "Anyone can read it.", 7, "nightly job")
        for what in ("Backups are", "Traffic is")
    )
    next_time(endpoint, backups, LICENCE)
    first = run()
    (known,) = (f for f in first.report.findings if f.title == backups["title"])
    decisions.decide(first, known.id, "dismiss")
    next_time(endpoint, traffic, LICENCE)
    found = states(run(EDITED))
    assert (found[backups["title"]], found[traffic["title"]]) == ("dismissed", "open")


def test_a_deletion_can_fix_one_finding_and_bring_another(endpoint):
    run()
    graded(endpoint, point("No owner", "Nobody runs it.", 4, "single Redis", "critical"))
    endpoint.script["carry"] = stream({"repeats": [], "addressed": [{"earlier": 2, "passage": 0}]})
    found = states(run(DRAFT.replace("The platform team runs it on one virtual machine.", "")))
    assert (found[PATCHES["title"]], found["No owner"]) == ("addressed", "open")


def test_the_serious_keep_their_number_and_rank_however_many_are_open(endpoint):
    grave = [point(name, "All is lost.", severity="critical") for name in ("First", "Second")]
    graded(endpoint, grave[0], *lows(*"abcd"))
    run()
    for names in ("efghi", "jklmn"):
        graded(endpoint, *lows(*names))
        findings = run(fresh=True).report.findings
        assert (findings[0].number, findings[0].title, len(findings)) == (1, "First", 10)
    graded(endpoint, grave[1])
    assert titles(run(EDITED).report.findings)[:2] == ["First", "Second"]


def test_a_quote_keeps_its_place_among_twins_and_a_paraphrase_finds_its_passage(endpoint):
    text = f"{DRAFT}\nThe platform team runs it on one virtual machine.\n"
    next_time(endpoint, PATCHES | {"passage": 7}, MEMORY | {"quote": "keys that never expire"})

    def lines(review):
        return sorted(finding.anchor.line for finding in review.report.findings)

    assert lines(run(text)) == [14, 22]
    assert lines(run(text.replace("## Context\n", "## Context\n\nWe are growing.\n"))) == [16, 24]


def test_history_finds_any_words_of_a_finding_in_any_order_or_width(endpoint):
    first = run()
    decisions.decide(first, first.report.findings[0].id, "dismiss", "The API is private")
    assert all(stored.search(words) for words in ("private ＡＰＩ", "today start", "no expiry"))
    assert not stored.search("private nonsense")


def test_a_restored_duplicate_stands_alone_and_is_not_merely_watched(endpoint):
    first = run()
    (merged,) = (f for f in first.report.set_aside if f.reason == "duplicate")
    lead, *_, back = decisions.restore(first, merged.id).report.findings
    assert lead.dedupe_group == merged.dedupe_group != back.dedupe_group
    assert (back.number, back.severity, back.actionability) == (4, "high", "add_to_risks")


def test_a_finding_that_the_model_fixes_twice_can_be_reopened_twice(endpoint):
    key = run().report.findings[0].id
    next_time(endpoint, ABOUT_OLD)

    def mended(prompt):
        earlier = number_of(MEMORY, prompt, "earlier")
        return {"repeats": [], "addressed": [{"earlier": earlier, "passage": 7}]}

    endpoint.script["carry"] = stream(mended)
    for text in (EDITED, EDITED.replace("thirty", "forty")):
        review = run(text)
        assert states(review)[MEMORY["title"]] == "addressed"
        assert states(decisions.decide(review, key, "reopen"))[MEMORY["title"]] == "open"


@pytest.mark.parametrize("severity", ["low", "critical"])
def test_a_persons_own_finding_never_hides_a_serious_repeat(endpoint, severity):
    words = Wording(title="Mine", evidence="It may go wrong.", suggested_action="")
    own = decisions.add(run(), words, severity).report.findings[-1]
    graded(endpoint, point("All is lost", "For good.", severity="critical"))
    endpoint.script["carry"] = stream({"repeats": [{"new": n, "earlier": 4} for n in (1, 2)]})
    review = run(fresh=True)
    assert ("All is lost" in states(review)) == (severity == "low")
    review = decisions.undo(review, own.id)
    assert "All is lost" in states(review) and "Mine" not in states(review)
    again = decisions.add(review, words, "medium").report.findings[-1]
    assert (again.number, again.severity) == (own.number, "medium")
