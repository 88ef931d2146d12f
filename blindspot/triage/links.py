"""How a new report relates to a document's earlier findings, as far as code alone can tell."""

from collections import Counter
from dataclasses import dataclass

from blindspot.core.finding_text import own_words, plain_words
from blindspot.core.report import (
    Finding,
    Report,
    by_id,
    is_closed,
    is_serious,
    models_of,
    wording_of,
)
from blindspot.core.text import language_of, similarity
from blindspot.draft.anchors import passage_of
from blindspot.draft.model import Draft, Passage
from blindspot.triage.carry import replaced_by
from blindspot.triage.outline import Outline
from blindspot.triage.records import Links
from blindspot.triage.state import DocumentState, placed_in

_MOST_COMPARED = 60


@dataclass(frozen=True)
class Edit:
    """How a draft was edited: its new or altered passages, and how many are gone."""

    changed: list[Passage]
    removed: int


@dataclass(frozen=True)
class PartialLinks:
    """The `links` that code found. A model must say whether `unknown` repeat `earlier`."""

    links: Links
    edit: Edit
    earlier: list[Finding]
    unknown: list[Finding]


def compare_in_code(previous: DocumentState, report: Report, draft: Draft) -> PartialLinks:
    """Link what has the same id or the very same words. Likeness of wording links nothing."""
    now, edit = placed_in(previous, draft).report, _edit_since(previous.coverage.baseline, draft)
    replaced = set(replaced_by(report, previous.report, previous.coverage))
    listed = [f for f in now.findings if f.id not in replaced]
    once_listed = [f for f in now.set_aside if f.number and f.reason != "withdrawn"]
    earlier = [*sorted(listed, key=is_closed), *(f for f in once_listed if f.reason != "duplicate")]
    links = Links(
        repeats=_obvious_repeats(report, earlier, now),
        unquoted=[finding.id for finding in earlier if not finding.anchor],
        unresolved=[new.id for new in now.findings if _is_unresolved(by_id(previous.report), new)],
    )
    if report.status == "unjudged":  # The model that would be asked has just failed.
        return PartialLinks(links, edit, [], [])
    if (edit.changed or edit.removed) and _only_the_text_differs(previous, report):
        links.beside_the_edit = [f.id for f in report.findings if not _bears_on(f, draft, edit)]
    compared_before = {f.id for f in now.set_aside if f.reason in ("over_cap", "unchanged")}
    unknown = [f for f in report.findings if f.id not in {*links.repeats, *compared_before}]
    return PartialLinks(links, edit, earlier[:_MOST_COMPARED], unknown)


def adopt_better_words(found: PartialLinks, report: Report) -> None:
    """Let an earlier finding take its repeat's words, if its own are in another language or cut."""
    earlier = {finding.id: finding for finding in found.earlier}
    links, language = found.links, report.language
    for new in report.findings:
        if old := earlier.get(links.repeats.get(new.id, "")):
            is_translation = is_foreign(old, language) and not is_foreign(new, language)
            if is_translation or not old.evidence or old.evidence.endswith("…"):
                links.reworded[old.id] = own_words(new)
    for key in [key for key in links.reworded if not earlier[key].sources]:
        del links.reworded[key]  # No run changes the words of a person's own finding.


def is_foreign(finding: Finding, language: str) -> bool:
    """Whether a finding is in Japanese though `language` is not, or the other way round."""
    return (language_of(wording_of(finding)) == "ja") != (language == "ja")


def _edit_since(baseline: list[str], draft: Draft) -> Edit:
    hashes, known = Outline.of(draft).hashes, set(baseline)
    changed = [p for p, now in zip(draft.passages, hashes, strict=True) if now not in known]
    return Edit(changed, (Counter(baseline) - Counter(hashes)).total())


def _obvious_repeats(report: Report, earlier: list[Finding], known: Report) -> dict[str, str]:
    """A finding counts as a repeat if it, or one merged into it, is known by id or by its words."""
    leads = {finding.dedupe_group: finding.id for finding in reversed(earlier)}
    owners: dict[str, str] = {}
    for merged in known.set_aside:
        if merged.reason == "duplicate" and (lead := leads.get(merged.dedupe_group)):
            owners[merged.id] = owners[plain_words(merged)] = lead
    for finding in earlier:
        owners[finding.id] = owners[plain_words(finding)] = finding.id
    repeats = {}
    for finding in report.findings:
        group = [f for f in report.set_aside if f.dedupe_group == finding.dedupe_group]
        names = [name for f in (finding, *group) for name in (f.id, plain_words(f))]
        if owner := next((owners[name] for name in names if name in owners), None):
            repeats[finding.id] = owner
    return repeats


def _is_unresolved(before: dict[str, Finding], now: Finding) -> bool:
    """Whether the words that resolved a finding have gone, or deleted ones have come back."""
    old = before[now.id]
    if old.triage.addressed_by:
        return not now.triage.addressed_by
    return old.triage.by == "model" and bool(old.former_quote and now.anchor)


def _only_the_text_differs(previous: DocumentState, report: Report) -> bool:
    """Whether the same critics saw the earlier text in full. Else any finding may be news."""

    def setup(one: Report) -> object:
        return one.seed, one.language, list(one.nodes), models_of(one)

    return previous.coverage.seen_in_full and setup(previous.report) == setup(report)


def _bears_on(finding: Finding, draft: Draft, edit: Edit) -> bool:
    """Whether the edit may have brought this finding about. After a deletion, anything may."""
    if is_serious(finding) or edit.removed > len(edit.changed):
        return True
    if finding.anchor:
        return passage_of(draft, finding.anchor) in edit.changed
    is_near = any(similarity(wording_of(finding), passage.text) > 0.2 for passage in edit.changed)
    return is_near or edit.removed > 0
