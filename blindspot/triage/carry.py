"""Taking a new run into a document: no finding vanishes, and no decision is lost."""

from collections.abc import Iterable

from blindspot.core.report import (
    MAX_FINDINGS,
    SEVERITIES,
    Finding,
    Report,
    SetAside,
    by_id,
    is_open,
    is_persons,
    is_serious,
    is_undecided,
    joint_support,
    models_of,
    put_aside,
    with_triage,
    wording_of,
)
from blindspot.core.text import digest, similarity
from blindspot.draft.anchors import passage_of
from blindspot.draft.model import Draft
from blindspot.triage.decisions import is_touched, last_number, reopened, restored
from blindspot.triage.links import Edit, Links, Resolution, is_foreign, replaceable, signs
from blindspot.triage.standing import Standing, moved_to

_WORDING = ("title", "evidence", "suggested_action")
_RATING = {"severity", "actionability", "rated", "judged"}


def carry_over(previous: Standing, report: Report, links: Links, draft: Draft) -> Standing:
    """After an edit the list should shrink, so slight findings on unchanged text are folded away.

    With the same text, or another model or seed, the user asked for a second opinion, so earlier
    slight findings that nobody touched give way instead.
    """
    merge = _Merge(moved_to(previous, draft), report, links, draft)
    for finding in report.findings:
        merge.take(finding)
    for left_out in report.set_aside:
        merge.take_aside(left_out)
    return merge.standing()


class _Merge:
    def __init__(self, previous: Standing, report: Report, links: Links, draft: Draft) -> None:
        self.previous, self.report, self.links, self.draft = previous, report, links, draft
        before = previous.report
        self.judged = report.status != "unjudged"
        self.whole = report.status == "complete" and not links.failed
        self.is_revision = before.draft_hash != report.draft_hash
        self.same_setup = _setup(before) == _setup(report)
        self.is_edit = self.same_setup and (self.is_revision or previous.baseline is not None)
        self.gone = gone = replaceable(previous, report)
        self.listed = {old.id: old for old in before.findings if old.id not in gone}
        self.aside = {old.id: old for old in before.set_aside} | {
            old.id: put_aside(old.but(number=0), "replaced")
            for old in before.findings
            if old.id in gone
        }
        self.incoming: dict[str, Finding] = {}
        self.repeated: set[str] = set()
        self.groups: dict[str, str] = {}

    def take(self, finding: Finding) -> None:
        """A finding that this run lists."""
        known = self.links.repeats.get(finding.id, finding.id)
        if known in self.aside and known not in self.gone:
            if self._stays_aside(finding, self.aside[known]):
                self.aside.setdefault(finding.id, put_aside(finding.but(number=0), "over_cap"))
                return
            if self.aside[known].number:  # It was listed once.
                back = restored(self.aside.pop(known), self.previous.report)
                self.incoming[known] = with_triage(back, restored=False)
        may_fold = self.is_edit and self.judged and self.previous.settled
        if known in self.listed or known in self.incoming:
            self._repeat(known, finding)
        elif may_fold and not _bears_on(finding, self.draft, self.links.edit):
            self.aside[finding.id] = put_aside(finding.but(number=0), "unchanged")
        else:
            labelled = self.is_revision or any(
                f.triage.change for f in self.previous.report.findings
            )
            change = "new" if labelled else None
            self.incoming[finding.id] = with_triage(finding.but(number=0), change=change)

    def take_aside(self, finding: SetAside) -> None:
        """A finding that this run sets aside. Only the repository takes one off the list."""
        old = self.listed.get(finding.id)
        refuted = finding.reason == "already_handled" and finding.id not in self.repeated
        if old and refuted and is_undecided(old) and not is_touched(old):
            del self.listed[old.id]
            self.aside[old.id] = put_aside(old.but(**joint_support([finding])), finding.reason)
        elif finding.id in self.gone or finding.id not in self.aside:
            self.aside.pop(finding.id, None)  # So that it takes its place in this run's order.
            group = self.groups.get(finding.dedupe_group, finding.dedupe_group)
            self.aside[finding.id] = finding.but(dedupe_group=group)

    def standing(self) -> Standing:
        previous, links = self.previous, self.links
        for key, old in self.listed.items():
            repeated = key in self.repeated
            if not (repeated or is_persons(old)):
                old = old.but(**links.translations.get(key, {}))
            self.listed[key] = _carried(old, links.resolved.get(key), repeated, self.is_revision)
        findings = self._within_the_limit(self._ordered())
        ids = {finding.id for finding in findings}
        report = self.report.but(
            findings=findings, set_aside=[f for f in self.aside.values() if f.id not in ids]
        )
        brought = {*self.incoming, *self.aside.keys() - (by_id(previous.report).keys() - self.gone)}
        still = set() if self.is_revision else set(previous.provisional) - self.gone
        unnumbered = {key for key in brought if not by_id(report)[key].number}
        return Standing(
            report=report.but(findings=_numbered(findings, last_number(report))),
            passages=previous.passages,
            lines=previous.lines,
            baseline=None if self.whole else previous.baseline,
            settled=previous.settled or self.whole,
            provisional=[] if self.whole else sorted(still | unnumbered),
        )

    def _stays_aside(self, finding: Finding, earlier: SetAside) -> bool:
        """An unjudged run overrules no Judge, and a repeat of a run changes nothing."""
        if not self.judged:
            return True
        repeat = self.same_setup and not self.is_edit
        return repeat and earlier.reason in ("over_cap", "unchanged") and not is_serious(finding)

    def _repeat(self, known: str, finding: Finding) -> None:
        home = self.listed if known in self.listed else self.incoming
        old, language = home[known], self.report.language
        new_language = self.previous.report.language != language
        adopt = new_language or (is_foreign(old, language) and not is_foreign(finding, language))
        adopt = adopt or (bool(self.previous.shortened_for) and old.evidence.endswith("…"))
        worse = SEVERITIES.index(finding.severity) < SEVERITIES.index(old.severity)
        unsettled = known in self.previous.provisional or not (old.rated and old.judged)
        rerate = self.report.status == "complete" and finding.rated and (worse or unsettled)
        if rerate and old.sources and not old.triage.judged_severity:
            old = old.but(**finding.model_dump(include=_RATING))
            if worse and is_serious(old) and old.triage.state == "addressed":
                old = reopened(old)
        elif rerate and not old.judged:  # A person's severity stands, but the advice is new.
            old = old.but(actionability=finding.actionability, judged=finding.judged)
        home[known], spare = _merged(old, finding, adopt and not is_persons(old))
        self.aside.pop(finding.id, None)
        if spare:
            self.aside[spare.id] = spare
        self.repeated.add(known)
        self.groups[finding.dedupe_group] = old.dedupe_group

    def _ordered(self) -> list[Finding]:
        if self.is_edit or self.is_revision or not (self.incoming and self.judged):
            return _in_order(list(self.listed.values()), list(self.incoming.values()))
        ranking = [self.links.repeats.get(f.id, f.id) for f in self.report.findings]
        return _reranked(self.listed, self.incoming, ranking)

    def _within_the_limit(self, findings: list[Finding]) -> list[Finding]:
        movable = list(self.incoming.values()) if self.judged else []
        if movable and self.whole and not self.is_edit:
            movable += [
                f for f in self.listed.values() if f.id not in self.repeated and not is_touched(f)
            ]
        overflow = _overflow(findings, movable)
        self.aside |= {finding.id: put_aside(finding, "over_cap") for finding in overflow}
        return [finding for finding in findings if finding not in overflow]


def _setup(report: Report) -> object:
    return report.seed, report.language, list(report.nodes), models_of(report)


def _merged(old: Finding, new: Finding, adopt: bool) -> tuple[Finding, SetAside | None]:
    """The earlier finding with what its repeat adds, and whichever wording it does not use."""
    kept = old.but(
        anchor=old.anchor or new.anchor,
        former_quote="" if new.anchor else old.former_quote,
        citations=list(dict.fromkeys(old.citations + new.citations)),
    )
    if new.references or new.searches:  # Those of an earlier commit may have moved.
        kept = kept.but(**joint_support([new]))
    if adopt and old.evidence.endswith("…"):  # It was cut to fit, so no wording is lost.
        return kept.but(**new.model_dump(include=set(_WORDING))), None
    if signs(new)[1] in (signs(old)[1], signs(old.but(**dict(old.original or ())))[1]):
        return kept, None
    spare = new
    if adopt:
        kept, spare = kept.but(**new.model_dump(include=set(_WORDING))), old.but(triage=new.triage)
    spare_id = digest(*signs(spare))[:10] if spare.id == old.id else spare.id
    return kept, put_aside(
        spare.but(id=spare_id, number=0, dedupe_group=old.dedupe_group), "duplicate"
    )


def _carried(
    finding: Finding, resolution: Resolution | None, repeated: bool, is_revision: bool
) -> Finding:
    """Only the model or a person resolves a finding, and not one that is raised again."""
    if repeated and finding.triage.by == "model" and not is_open(finding):
        finding = reopened(finding)
    elif resolution and not repeated and is_open(finding):
        fixed = resolution.outcome == "fixed"
        # To admit a risk takes nothing from whoever had accepted it.
        by = None if fixed or finding.triage.state == "open" else finding.triage.by
        finding = reopened(finding, to_terms=True)
        finding = with_triage(
            finding,
            state="addressed" if fixed else "accepted",
            reason="" if fixed else finding.triage.reason,
            by=by or "model",
            resolution=resolution.outcome,
            addressed_by=resolution.proof,
        )
    elif not is_revision:
        return finding
    changes = {"addressed": "addressed", "dismissed": None}
    return with_triage(finding, change=changes.get(finding.triage.state, "still_open"))


def _bears_on(finding: Finding, draft: Draft, edit: Edit) -> bool:
    """What a deletion brings about cannot be told by a quote, so anything may bear on one."""
    if is_serious(finding) or edit.removed > len(edit.changed):
        return True
    if finding.anchor:
        return passage_of(draft, finding.anchor) in edit.changed
    near = (similarity(wording_of(finding), passage.text) > 0.2 for passage in edit.changed)
    return bool(edit.removed) or any(near)


def _in_order(earlier: list[Finding], new: list[Finding]) -> list[Finding]:
    """Earlier findings keep their order. A new one goes below the last that is as severe."""

    def place(finding: Finding) -> int:
        graver = SEVERITIES[: SEVERITIES.index(finding.severity) + 1]
        above = (at for at, old in enumerate(earlier) if is_open(old) and old.severity in graver)
        return max(above, default=-1)

    places = [*enumerate(earlier), *((place(finding), finding) for finding in new)]
    return [finding for _, finding in sorted(places, key=lambda placed: placed[0])]


def _reranked(
    earlier: dict[str, Finding], new: dict[str, Finding], ranking: list[str]
) -> list[Finding]:
    """A second opinion's own order, in which a serious finding that it left out keeps its rank."""
    every = earlier | new
    findings = [every[key] for key in dict.fromkeys(ranking) if key in every]
    for at, old in enumerate(earlier.values()):
        if old.id not in ranking:
            findings.insert(at if is_serious(old) and is_open(old) else len(findings), old)
    return findings


def _overflow(findings: list[Finding], movable: Iterable[Finding]) -> list[Finding]:
    """The slightest of `movable`, and of those the last, while too many are undecided."""
    slight = [finding for finding in movable if is_undecided(finding) and not is_serious(finding)]
    slight.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    return slight[::-1][: max(sum(map(is_undecided, findings)) - MAX_FINDINGS, 0)]


def _numbered(findings: list[Finding], last: int) -> list[Finding]:
    fresh = iter(range(last + 1, last + len(findings) + 1))
    return [finding if finding.number else finding.but(number=next(fresh)) for finding in findings]
