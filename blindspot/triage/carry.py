"""What a run does to a document's list of findings. docs/documents.md gives the same rules."""

from blindspot.core.finding_text import plain_words
from blindspot.core.report import (
    MAX_FINDINGS,
    SEVERITIES,
    Finding,
    Report,
    SetAside,
    is_closed,
    is_serious,
    joint_support,
)
from blindspot.triage.decisions import triage_of, with_decisions
from blindspot.triage.ledger import Ledger, Tracked
from blindspot.triage.records import Coverage, Links, LogEntry, Resolution, RunRecord, Support

_RATING = {"severity", "actionability", "rated", "judged"}


def apply_run(ledger: Ledger, run: RunRecord) -> None:
    """Merge a run's findings into the ledger. Each ends up listed, or set aside with a reason."""
    before, links = ledger.run, run.links
    # An unjudged run overrules no Judge, and a mere repeat of a run changes nothing.
    may_relist = run.report.status != "unjudged" and not _is_same_run_again(before, run)
    ledger.run = run
    if before.report.draft_hash != run.report.draft_hash:
        _mark_as_carried(ledger)
    for key in replaced_by(run.report, before.report, ledger.coverage):
        if not ledger.findings[key].is_touched:
            ledger.set_aside(ledger.findings[key], "replaced")
    _update_earlier(ledger, links)

    was_listed = set(ledger.order)
    raised = [_take_listed(ledger, finding, may_relist) for finding in run.report.findings]
    groups = {
        finding.dedupe_group: one.raised.dedupe_group
        for finding, one in zip(run.report.findings, raised, strict=True)
    }
    for finding in run.report.set_aside:
        group = groups.get(finding.dedupe_group, finding.dedupe_group)
        _take_set_aside(ledger, finding.but(dedupe_group=group), raised)
    for key, resolution in links.resolved.items():
        if (one := ledger.findings.get(key)) and one not in raised:
            _resolve(one, resolution)

    _put_in_order(ledger, was_listed)
    if run.report.status != "unjudged" and set(ledger.order) - was_listed:
        _keep_to_the_limit(ledger, raised)
    arrived = [one for one in ledger.listed() if one.raised.id not in was_listed]
    for one in arrived:
        ledger.give_number(one)
    ledger.coverage = _coverage_after(ledger, [one.raised.id for one in arrived])


def replaced_by(report: Report, before: Report, coverage: Coverage) -> list[str]:
    """The provisional findings that this report's run replaces, unless someone has touched them.

    A retry replaces what the failed run brought. After an edit, only what no Judge saw is replaced.
    """
    is_retry = report.draft_hash == before.draft_hash
    if report.status != "unjudged" and (is_retry or before.status == "unjudged"):
        return coverage.provisional
    return []


def _is_same_run_again(before: RunRecord, run: RunRecord) -> bool:
    """Whether the run lists just what the last one did, for the same text."""

    def outcome(one: RunRecord) -> object:
        ids = [finding.id for finding in one.report.findings]
        return one.report.draft_hash, one.report.status, one.links.failed, ids

    return before is not run and outcome(before) == outcome(run)


def _mark_as_carried(ledger: Ledger) -> None:
    ledger.was_edited = True
    for one in ledger.listed():
        one.carried, state = True, triage_of(one).state
        if state == "dismissed":
            one.change = None
        else:
            one.change = "addressed" if state == "addressed" else "still_open"


def _update_earlier(ledger: Ledger, links: Links) -> None:
    """Give earlier findings their new words, and drop the resolutions and support that are gone."""
    for key, words in links.reworded.items():
        if one := ledger.findings.get(key):
            one.raised = one.raised.but(**dict(words))
    for key in links.unresolved:
        if one := ledger.findings.get(key):
            _drop_resolution(one)
    for key, support in links.weakened.items():
        if one := ledger.findings.get(key):
            _weaken(ledger, one, support)


def _weaken(ledger: Ledger, one: Tracked, left: Support) -> None:
    """Drop what the repository no longer shows. A fact that is left with nothing is set aside."""
    old, places = one.raised, {reference.place for reference in left.references}
    excerpts = {place: text for place, text in old.excerpts.items() if place in places}
    one.raised = old.but(**dict(left), excerpts=excerpts)
    if not left.references:
        one.raised = one.raised.but(check="unchecked", commit=None)
    is_bare = old.sources == ["fact_checker"] and not (left.references or left.searches)
    if (is_bare and not one.entries) or (one.aside == "already_handled" and not left.references):
        ledger.set_aside(one, "replaced")


def _take_listed(ledger: Ledger, finding: Finding, may_relist: bool) -> Tracked:
    """Take in a finding that the run lists. Gives the document's finding that now stands for it."""
    run = ledger.run
    one = ledger.findings.get(run.links.repeats.get(finding.id, finding.id))
    if one is None or _would_hide(one, finding):
        one = _track(ledger, finding)
    elif one.aside is None:
        _merge_repeat(ledger, one, finding)
        return one
    elif not may_relist and one.aside != "replaced":
        _track_as_duplicate(ledger, finding, of=one)
        return one
    elif one.raised.id == finding.id:
        _track(ledger, finding)
    else:
        _merge_repeat(ledger, one, finding)

    if finding.id in run.links.beside_the_edit and not is_serious(one.raised):
        ledger.set_aside(one, "unchanged")
    else:
        one.change, one.carried = "new" if ledger.was_edited else None, False
        ledger.put_on_list(one)
    return one


def _would_hide(one: Tracked, repeat: Finding) -> bool:
    """Whether a serious repeat would hide behind a person's own slight finding."""
    return not one.raised.sources and is_serious(repeat) and not is_serious(with_decisions(one))


def _track(ledger: Ledger, finding: Finding) -> Tracked:
    """Hold a finding in this run's words. If it is known, it keeps its number and its entries."""
    bare = Finding.model_validate(dict(finding) | {"number": 0})
    one = ledger.findings.setdefault(finding.id, Tracked(bare, ledger.run.outline))
    one.raised, one.outline = bare.but(number=one.raised.number), ledger.run.outline
    return one


def _merge_repeat(ledger: Ledger, one: Tracked, repeat: Finding) -> None:
    """Add to an earlier finding what its repeat brings. It keeps its words.

    A slight finding that returns as a serious one is no longer fixed, whoever had said so.
    """
    old = one.raised
    is_graver = SEVERITIES.index(repeat.severity) < SEVERITIES.index(old.severity)
    if repeat.rated and repeat.judged and old.sources:
        if is_graver or not (old.rated and old.judged):
            one.raised = old.but(**repeat.model_dump(include=_RATING))
        if old.rated and is_serious(repeat) and not is_serious(old):
            one.entries = [entry for entry in one.entries if entry.action != "fixed"]
    if repeat.judged:  # The Judge lists it now, so undoing a restore must not set it aside.
        one.entries = [entry for entry in one.entries if entry.action != "restore"]
    if repeat.anchor and old.id in ledger.run.links.unquoted:
        one.raised = one.raised.but(anchor=repeat.anchor, former_quote="")
        one.outline = ledger.run.outline
    if repeat.references or repeat.searches:  # Those of an earlier commit may have moved.
        one.raised = one.raised.but(**joint_support([repeat]))
    one.raised = one.raised.but(citations=list(dict.fromkeys(old.citations + repeat.citations)))
    if triage_of(one).state == "addressed":  # The model no longer holds that its cause is gone.
        _drop_resolution(one)
    _track_as_duplicate(ledger, repeat, of=one)


def _track_as_duplicate(ledger: Ledger, finding: Finding, of: Tracked) -> None:
    """Keep a repeat's own words in Set aside, unless they are the earlier finding's very words."""
    known = ledger.findings.get(finding.id)
    if known is of or (known and known.aside != "replaced"):
        return
    if known or plain_words(finding) != plain_words(of.raised):
        one = _track(ledger, finding.but(dedupe_group=of.raised.dedupe_group))
        ledger.set_aside(one, "duplicate")


def _take_set_aside(ledger: Ledger, finding: SetAside, raised: list[Tracked]) -> None:
    """Take in a finding that the run sets aside. Only the repository takes one off the list."""
    one = ledger.findings.get(finding.id)
    if one is None or one.aside == "replaced":
        ledger.set_aside(_track(ledger, finding), finding.reason, finding.covered_by)
    elif finding.reason == "already_handled" and not (one.aside or one.entries or one in raised):
        one.raised = one.raised.but(**joint_support([finding]))
        ledger.set_aside(one, "already_handled")


def _resolve(one: Tracked, resolution: Resolution) -> None:
    """Note that the model saw an edit fix or admit a finding. A closed one stays as it is."""
    if triage_of(one).state in ("open", "accepted") and not one.aside:
        one.entries.append(
            LogEntry(
                finding=one.raised.id,
                action="fixed" if resolution.outcome == "fixed" else "admit",
                by="model",
                proof=resolution.proof,
            )
        )


def _drop_resolution(one: Tracked) -> None:
    one.entries = [entry for entry in one.entries if entry.by != "model"]


def _put_in_order(ledger: Ledger, was_listed: set[str]) -> None:
    """Earlier findings keep their order. A new one goes below the last that is as severe."""
    earlier = [with_decisions(one) for one in ledger.listed() if one.raised.id in was_listed]
    places = {finding.id: index for index, finding in enumerate(earlier)}
    for new in ledger.listed():
        as_severe = SEVERITIES[: SEVERITIES.index(new.raised.severity) + 1]
        above = [places[f.id] for f in earlier if f.severity in as_severe and not is_closed(f)]
        places.setdefault(new.raised.id, max(above, default=-1))
    ledger.order.sort(key=lambda key: places[key])


def _keep_to_the_limit(ledger: Ledger, raised: list[Tracked]) -> None:
    """While more than ten are open, set aside the slightest that this text brought.

    What is serious, touched, or carried over from an earlier revision stays.
    """
    waiting = [one for one in ledger.listed() if triage_of(one).state == "open"]
    movable = [
        one for one in waiting if not (is_serious(one.raised) or one.is_touched or one.carried)
    ]

    def weight(one: Tracked) -> tuple[bool, int, bool]:
        return one.raised.rated, -SEVERITIES.index(one.raised.severity), one in raised

    movable.reverse()  # Of equals, the lowest on the list goes first.
    slightest_first = sorted(movable, key=weight)
    for one in slightest_first[: max(len(waiting) - MAX_FINDINGS, 0)]:
        ledger.set_aside(one, "over_cap")


def _coverage_after(ledger: Ledger, arrived: list[str]) -> Coverage:
    run, coverage = ledger.run, ledger.coverage
    if run.report.status == "complete" and not run.links.failed:
        return Coverage(baseline=run.outline.hashes)
    still = [one.raised.id for one in ledger.listed() if not one.carried]
    earlier = [key for key in coverage.provisional if key in still and key not in arrived]
    return coverage.but(provisional=earlier + arrived)
