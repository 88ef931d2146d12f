"""Taking a pull request's report back in, so that its triage goes on here. No model is called."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import Finding
from blindspot.core.words import Words
from blindspot.draft.discovery import is_changed_draft
from blindspot.draft.files import decode
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.export.carried import drafts_among, read_entries
from blindspot.github.client import PullRequest
from blindspot.github.posting import Posting
from blindspot.service.documents import find_document, free_key, place_of
from blindspot.store.database import open_history
from blindspot.store.history import History
from blindspot.triage.draft_risks import log_for_risks
from blindspot.triage.identity import continues, paired, was_reviewed
from blindspot.triage.importing import Aspect, Difference, plan_import
from blindspot.triage.review import Review, Revision
from blindspot.triage.state import DocumentState, placed_in
from blindspot.triage.takeover import records_for

_NAMED = re.compile(r"([\w.-]+/[\w.-]+?)(?:/pulls?/|\s*#|\s+)(\d{1,9})(?:[/?#]\S*)?$")
_EARLIER_TEXT = Message(
    "These findings were made on an earlier text; review it again to bring them up to date."
)


@dataclass(frozen=True)
class Source:
    """The state of each draft in a report, and the pull request that it came from, if known."""

    entries: dict[str, DocumentState]
    pull: PullRequest | None = None


@dataclass(frozen=True)
class Imported:
    """What an import did to one document."""

    review: Review
    differences: list[Difference]
    added: int

    def summary(self, t: Words) -> str:
        taken = {one.ours.id for one in self.differences if not one.is_conflict}
        return t(
            "“{title}”: decisions taken in: {count}; findings added: {added}.",
            title=self.review.report.title or self.review.key,
            count=len(taken),
            added=self.added,
        )

    def changes(self, t: Words) -> list[str]:
        """A sentence for each thing that was changed."""
        return [_sentence(one, t) for one in self.differences if not one.is_conflict]

    def conflicts(self, t: Words) -> list[str]:
        """A sentence for each thing that was left as it is here."""
        return [_sentence(one, t) for one in self.differences if one.is_conflict]


def _sentence(difference: Difference, t: Words) -> str:
    number = difference.ours.number
    ours = _described(difference.ours, difference.aspect, t)
    theirs = _described(difference.theirs, difference.aspect, t)
    if difference.is_conflict:
        return t(
            "Conflict on finding {number}: yours stands, {ours}. Theirs is {theirs}.",
            number=number,
            ours=ours,
            theirs=theirs,
        )
    return t(
        "Finding {number} is now {theirs}. It was {ours}.", number=number, ours=ours, theirs=theirs
    )


def _described(finding: Finding, aspect: Aspect, t: Words) -> str:
    if aspect == "severity":
        return t.severity(finding)
    if aspect == "wording":
        return f"“{finding.title}: {finding.evidence} {finding.suggested_action}”"
    details = [finding.triage.reason, *(f"{name}: {text}" for name, text in t.terms(finding))]
    said = "; ".join(filter(None, details))
    return f"{t.state(finding)} ({said})" if said else t.state(finding)


def pasted(text: str) -> Source:
    """The report in a pasted description."""
    if entries := read_entries(text.replace("\r\n", "\n").strip()):
        return _source(entries)
    raise BlindspotError(
        Message(
            "That text holds no whole Blind-spot Report; "
            "copy the description's Markdown source, from its Edit box, with the hidden comments."
        )
    )


def fetched(name: str) -> Source:
    """The report of a pull request: OWNER/REPO NUMBER, OWNER/REPO#NUMBER or its address."""
    if not (found := _NAMED.search(name.strip()[-300:])):
        raise BlindspotError(
            Message("Name the pull request as OWNER/REPO NUMBER, such as acme/api 12.")
        )
    pull = PullRequest(found[1], int(found[2]))
    if entries := Posting(pull, comment=True).stored(any_bot=True):
        return _source(entries, pull)
    raise BlindspotError(
        Message("That pull request holds no Blind-spot Report; run `blindspot pr` on it.")
    )


def _source(entries: dict[str, DocumentState], pull: PullRequest | None = None) -> Source:
    if drafts := drafts_among(entries):
        return Source(drafts, pull)
    raise BlindspotError(
        Message("That report only checks a change, and reviews no draft; nothing was imported.")
    )


def take(source: Source, texts: dict[str, str], key: str | None = None) -> list[Imported]:
    """Import a report's triage into the documents that it is about.

    `texts` are the drafts by their paths ("" if pasted). Without any, they are read from the pull
    request, or else looked for in the history. `key` names the document outright.
    """
    drafts = {path: read_draft(text, path) for path, text in texts.items()}
    if not drafts and source.pull:
        drafts = _drafts_in(source.pull, source)
    done: list[Imported] = []
    with open_history() as history:
        for path, name in sorted(paired(source.entries, drafts, {}).items()):
            draft, place = drafts[path], place_of(path) if texts else ""
            own = key or find_document(history, draft, place).key
            # Two drafts of one report are two documents, however alike they are.
            if not own or (not key and own in {one.review.key for one in done}):
                own = free_key(history, draft.default_key)
            theirs = source.entries[name]
            ours = history.newest_reviewed(own) or _started(history, theirs, draft, place, own)
            done.append(_take(history, ours, theirs))
        if not drafts:
            for theirs in source.entries.values():
                if known := _known_document(history, theirs):
                    done.append(_take(history, known, theirs))
    if not done:
        raise BlindspotError(
            Message(
                "The report is about another draft, or none was given; "
                "give the draft that it reviews."
            )
        )
    return done


def _drafts_in(pull: PullRequest, source: Source) -> dict[str, Draft]:
    changes = pull.changes()
    paths = changes.before.keys() - changes.removed
    if changes.unlisted:
        paths |= {path for path in source.entries if is_changed_draft(path, "*")}
    drafts = {}
    for path in (p for p in paths if p in source.entries or is_changed_draft(p, None)):
        data = pull.read(path, changes.head)
        with suppress(BlindspotError):  # What cannot be read was not reviewed either.
            drafts[path] = read_draft(decode(data), path)
    return drafts


def _known_document(history: History, theirs: DocumentState) -> Review | None:
    """The document that once had the report's text, or that has its title and much of its text."""
    same_text = map(history.newest_reviewed, history.keys_with_text(theirs.report.draft_hash))
    if found := next(filter(None, same_text), None):
        return found
    same_title = map(history.newest_reviewed, history.keys_with_title(theirs.report.title))
    return next((one for one in same_title if one and continues(theirs, one.read())), None)


def _take(history: History, ours: Review, theirs: DocumentState) -> Imported:
    draft = ours.read()
    plan = plan_import(ours, history.log(ours.key), placed_in(theirs, draft))
    review = history.save(ours, plan.entries)
    review = history.save(review, list(log_for_risks(draft, review, history.log(ours.key))))
    return Imported(review, plan.differences, plan.added)


def _started(history: History, theirs: DocumentState, draft: Draft, place: str, key: str) -> Review:
    """A new document with no findings yet. They come in by the same rules as any."""
    report = theirs.report.but(title=draft.title, findings=[], set_aside=[])
    if was_reviewed(theirs, draft):
        report = report.but(draft_hash=draft.hash)
    else:
        report = report.but(warnings=[_EARLIER_TEXT])
    empty = DocumentState(
        report=report,
        outline=theirs.outline,
        coverage=theirs.coverage,
        last_number=theirs.last_number,
    )
    history.index(key, draft, place, time.time())
    revision = Revision(key=key, draft=draft.text, name=draft.name, path=place)
    return history.save(revision, records_for(placed_in(empty, draft)))
