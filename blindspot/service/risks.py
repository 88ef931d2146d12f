"""Accepted risks across decisions: those in the history, and those that drafts record."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePath

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import path_in_repository
from blindspot.core.report import SEVERITIES, Acceptance, Finding, is_closed
from blindspot.core.text import digest, encodable
from blindspot.draft.discovery import drafts_in
from blindspot.draft.files import read_file
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.draft.risk_entries import LEAD, RiskEntry, name_of, read_entries
from blindspot.export.risks import Risk
from blindspot.service.documents import find_document, place_of
from blindspot.service.revising import text_on_disk
from blindspot.service.scope import Scope
from blindspot.store.database import open_history
from blindspot.store.history import HistoryError
from blindspot.triage.draft_risks import matched_risks
from blindspot.triage.review import Review


def accepted_risks(
    folder: Path | None, today: date, *, whole_history: bool, scope: Scope | None = None
) -> tuple[list[Risk], dict[str, str]]:
    """What is due comes first. Also gives each file that could not be read, with the reason.

    Unless `whole_history`, only the stored reviews of files in `folder` count. A `scope` leaves
    out what it does not hold, and each path is then its name for the draft.
    """
    if folder and not folder.is_dir():
        raise BlindspotError(
            Message(
                "{folder} is not a folder; name the one that holds your decisions.", folder=folder
            )
        )
    risks: dict[tuple[str, str], Risk] = {}
    unread: dict[Path, str] = {}
    paths: list[Path] = []
    if folder:
        inside = (p for p in drafts_in(folder) if p.resolve().is_relative_to(folder.resolve()))
        paths = [path for path in inside if not scope or path in scope.readable]

    def name(path: Path) -> str:
        return scope.name_of(path) if scope else encodable(path_in_repository(str(path)))

    places = {place_of(str(path)) for path in paths}
    for head in _stored(None if whole_history else folder):
        if scope and not scope.holds(head):
            continue
        # What rests on a file's entry alone is read from the file, which may have lost it since.
        in_file = head.path in places and head.file_hash == digest(head.draft)
        for finding in head.report.findings:
            triage = finding.triage
            if triage.state == "accepted" and not (in_file and triage.by == "draft"):
                risk = _of_finding(finding, head, today, _is_retired(_present_draft(head)))
                risks[head.key, finding.id] = risk.but(
                    path=scope.name_of(head) if scope else head.path and name(Path(head.path))
                )
    for path, draft in _recording(paths, unread):
        with open_history() as history:
            found = find_document(history, draft, place_of(str(path)), scope=scope)
            review = history.newest_reviewed(found.key or "")
            log = history.log(found.key or "")
        unmatched = [(entry, None) for entry in read_entries(draft)]
        for entry, known in matched_risks(draft, review, log) if review else unmatched:
            key = (review.key, known.id) if review and known else (str(path), name_of(entry.title))
            here = {"path": name(path), "line": entry.passage.line}
            if not (review and known) or _is_news(entry, known, review):
                risk = _risk(
                    entry, entry.terms, draft.title or path.name, today, _is_retired(draft)
                )
                risks[key] = risk.but(**here, review=review and review.id)
            elif known.triage.state == "accepted":  # A decision since then stands.
                risks[key] = _of_finding(known, review, today, _is_retired(draft)).but(**here)
    ordered = sorted(
        risks.values(),
        key=lambda r: (not r.due, r.look_again or date.max, [*SEVERITIES, None].index(r.severity)),
    )
    return ordered, {name(path): why for path, why in unread.items()}


def _is_news(entry: RiskEntry, finding: Finding, review: Review) -> bool:
    """Whether the next review will accept the finding on this entry's terms."""
    was_closed_by_someone = is_closed(finding) and finding.triage.by != "model"
    return review.recorded.get(finding.id) != entry.hash and not was_closed_by_someone


def _stored(folder: Path | None) -> Iterator[Review]:
    with open_history() as history:
        for key in history.keys_with_accepted():
            with suppress(HistoryError):
                review = history.newest_reviewed(key)
                if review and (not folder or Path(review.path).is_relative_to(folder.resolve())):
                    yield review


def _recording(paths: list[Path], unread: dict[Path, str]) -> Iterator[tuple[Path, Draft]]:
    for path in paths:
        try:
            if LEAD.search(text := read_file(path)):
                yield path, read_draft(text, str(path))
        except BlindspotError as error:
            unread[path] = str(error)


def _present_draft(review: Review) -> Draft:
    """The review's draft as its file now has it, since a change of status needs no new review."""
    return review.read(text_on_disk(review))


def _is_retired(draft: Draft) -> bool:
    """Whether the decision has been given up, so that none of its risks is due any more."""
    return draft.status in ("rejected", "deprecated", "superseded")


def _of_finding(finding: Finding, review: Review, today: date, retired: bool) -> Risk:
    terms = finding.triage.acceptance or Acceptance(reason=finding.triage.reason)
    risk = _risk(finding, terms, review.report.title or PurePath(review.key).name, today, retired)
    proof = finding.triage.addressed_by
    return risk.but(line=proof and proof.line, review=review.id)


def _risk(
    about: Finding | RiskEntry, terms: Acceptance, decision: str, today: date, retired: bool
) -> Risk:
    return Risk(
        **dict(terms),
        due=bool(terms.look_again and terms.look_again <= today) and not retired,
        severity=about.severity if isinstance(about, RiskEntry) or about.rated else None,
        title=about.title,
        decision=decision,
        path="",
        line=None,
        review=None,
    )
