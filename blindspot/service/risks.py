"""Risks across decisions: those accepted in the history or in drafts, and those only stated."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePath

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import path_in_repository
from blindspot.core.report import SEVERITIES, Acceptance, Finding, Severity, is_closed
from blindspot.core.text import digest, encodable
from blindspot.draft.discovery import drafts_in, is_changed_draft
from blindspot.draft.files import read_file
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.draft.risk_entries import LEAD, RiskEntry, name_of, read_entries
from blindspot.draft.stated_risks import MENTION, stated_risks
from blindspot.export.risks import Risk
from blindspot.service.documents import find_document, place_of
from blindspot.service.revising import text_on_disk
from blindspot.service.scope import Scope
from blindspot.store.database import open_history
from blindspot.store.history import HistoryError
from blindspot.triage.draft_risks import matched_risks
from blindspot.triage.review import Review


def all_risks(
    folder: Path | None, today: date, *, whole_history: bool, scope: Scope | None = None
) -> tuple[list[Risk], dict[str, str]]:
    """As `accepted_risks`, and with those that the Risks sections of the folder's decisions state.

    Those with no owner or date come last, in the order of their files.
    """
    risks, unread = accepted_risks(folder, today, whole_history=whole_history, scope=scope)
    failed: dict[Path, str] = {}
    for path, draft in _drafts_with(MENTION, _decisions_in(folder, scope), failed):
        if not _is_retired(draft):
            name = _name(path, scope)
            for stated in stated_risks(draft):
                risk = _risk(stated.text, None, stated.terms, draft.title or path.name, today)
                risks.append(risk.but(path=name, line=stated.line, accepted=False))
    unread |= {_name(path, scope): why for path, why in failed.items()}
    return sorted(risks, key=_urgency), unread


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
    paths = _drafts_in(folder, scope)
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
                    path=scope.name_of(head)
                    if scope
                    else head.path and _name(Path(head.path), None)
                )
    for path, draft in _drafts_with(LEAD, paths, unread):
        with open_history() as history:
            found = find_document(history, draft, place_of(str(path)), scope=scope)
            review = history.newest_reviewed(found.key or "")
            log = history.log(found.key or "")
        unmatched = [(entry, None) for entry in read_entries(draft)]
        for entry, known in matched_risks(draft, review, log) if review else unmatched:
            key = (review.key, known.id) if review and known else (str(path), name_of(entry.title))
            here = {"path": _name(path, scope), "line": entry.passage.line}
            if not (review and known) or _is_news(entry, known, review):
                decision, retired = draft.title or path.name, _is_retired(draft)
                risk = _risk(entry.title, entry.severity, entry.terms, decision, today, retired)
                risks[key] = risk.but(**here, review=review and review.id)
            elif known.triage.state == "accepted":  # A decision since then stands.
                risks[key] = _of_finding(known, review, today, _is_retired(draft)).but(**here)
    ordered = sorted(risks.values(), key=_urgency)
    return ordered, {_name(path, scope): why for path, why in unread.items()}


def _urgency(risk: Risk) -> tuple[bool, bool, date, int]:
    severity = [*SEVERITIES, None].index(risk.severity)
    return risk.is_untended, not risk.due, risk.look_again or date.max, severity


def _name(path: Path, scope: Scope | None) -> str:
    return scope.name_of(path) if scope else encodable(path_in_repository(str(path)))


def _drafts_in(folder: Path | None, scope: Scope | None) -> list[Path]:
    if not folder:
        return []
    inside = (p for p in drafts_in(folder) if p.resolve().is_relative_to(folder.resolve()))
    return [path for path in inside if not scope or path in scope.readable]


def _decisions_in(folder: Path | None, scope: Scope | None) -> list[Path]:
    """The drafts in the usual folders of a log or, if there is no such folder, all of them."""
    if not folder:
        return []
    paths, top = _drafts_in(folder, scope), PurePath(folder.resolve().name)
    usual = [p for p in paths if is_changed_draft((top / p.relative_to(folder)).as_posix(), None)]
    return usual or paths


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


def _drafts_with(
    words: re.Pattern[str], paths: list[Path], unread: dict[Path, str]
) -> Iterator[tuple[Path, Draft]]:
    for path in paths:
        try:
            if words.search(text := read_file(path)):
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
    decision = review.report.title or PurePath(review.key).name
    severity = finding.severity if finding.rated else None
    risk = _risk(finding.title, severity, terms, decision, today, retired)
    proof = finding.triage.addressed_by
    return risk.but(line=proof and proof.line, review=review.id)


def _risk(
    title: str,
    severity: Severity | None,
    terms: Acceptance,
    decision: str,
    today: date,
    retired: bool = False,
) -> Risk:
    return Risk(
        **dict(terms),
        due=bool(terms.look_again and terms.look_again <= today) and not retired,
        severity=severity,
        title=title,
        decision=decision,
        path="",
        line=None,
        review=None,
    )
