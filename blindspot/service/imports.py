"""Taking a pull request's report back in, so that its triage goes on here. No model is called."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass

from blindspot.core.errors import BlindspotError
from blindspot.core.words import Words
from blindspot.draft.discovery import is_changed_draft
from blindspot.draft.files import decode
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.export.carried import read_entries
from blindspot.github.client import PullRequest
from blindspot.github.posting import Posting
from blindspot.service.documents import find_document, free_key, place_of
from blindspot.store.database import open_history
from blindspot.store.history import History
from blindspot.triage.identity import is_unchanged, paired
from blindspot.triage.importing import Import, take_in
from blindspot.triage.recorded import with_recorded_risks
from blindspot.triage.review import Review
from blindspot.triage.standing import Standing, moved_to

_NAMED = re.compile(r"([\w.-]+/[\w.-]+?)(?:/pulls?/|\s*#|\s+)(\d{1,9})(?:[/?#]\S*)?$")
_EARLIER_TEXT = (
    "These findings were made on an earlier text; review it again to bring them up to date."
)


@dataclass(frozen=True)
class Source:
    """A report's entries, and the pull request that they came from, if that is known."""

    entries: dict[str, Standing]
    pull: PullRequest | None = None


def pasted(text: str) -> Source:
    if entries := read_entries(text.replace("\r\n", "\n").strip()):
        return Source(entries)
    raise BlindspotError(
        "That text holds no whole Blind-spot Report; copy the description's Markdown source, "
        "from its Edit box, with the hidden comments."
    )


def fetched(name: str) -> Source:
    """`name` is OWNER/REPO NUMBER, OWNER/REPO#NUMBER or the pull request's address."""
    if not (found := _NAMED.search(name.strip()[-300:])):
        raise BlindspotError("Name the pull request as OWNER/REPO NUMBER, such as acme/api 12.")
    pull = PullRequest(found[1], int(found[2]))
    if entries := Posting(pull, comment=True).stored(any_bot=True):
        return Source(entries, pull)
    raise BlindspotError("That pull request holds no Blind-spot Report; run `blindspot pr` on it.")


def take(source: Source, texts: dict[str, str], key: str | None = None) -> list[Import]:
    """`texts` are drafts by their paths ("" if pasted); without any, the pull request's own.

    `key` names the document outright.
    """
    drafts = {path: read_draft(text, path) for path, text in texts.items()} or _drafts_for(source)
    pairs = paired(source.entries, drafts, {})
    if not pairs:
        raise BlindspotError(
            "The report is about another draft, or none was given; give the draft that it reviews."
        )
    done: list[Import] = []
    with open_history() as history:
        for path, name in sorted(pairs.items()):
            draft, place = drafts[path], place_of(path) if texts else ""
            own = key or find_document(history, draft, place).key
            # Two drafts of one report are two documents, however alike they are.
            if not own or (not key and own in {one.review.report.key for one in done}):
                own = free_key(history, draft.default_key)
            done.append(_take(history, source.entries[name], draft, place, own))
    return done


def was_reviewed(entry: Standing, draft: Draft) -> bool:
    """Whether a report's findings were made on this text, and not only moved to it."""
    is_only_moved = entry.baseline is not None and entry.report.draft_hash != draft.hash
    return is_unchanged(entry, draft) and not is_only_moved


def told(done: Import, t: Words) -> list[str]:
    """What was taken in, and then each conflict."""
    report = done.review.report
    lines = [
        t(
            "“{title}”: decisions taken in: {count}; findings added: {added}.",
            title=report.title or report.key,
            count=len(done.applied),
            added=done.added,
        )
    ]
    for entry in done.conflicts:
        ours, theirs = (
            " ".join(
                filter(
                    None,
                    [f"{t.severity(f)}, {t.state(f)}", f.triage.reason and f"({f.triage.reason})"],
                )
            )
            for f in (entry.before, entry.after)
        )
        lines.append(
            t(
                "Conflict on finding {number}: yours stands, {ours}. Theirs is {theirs}.",
                number=entry.before.number,
                ours=ours,
                theirs=theirs,
            )
        )
    return lines


def _drafts_for(source: Source) -> dict[str, Draft]:
    """From the pull request; else those in the history that the report is about."""
    if source.pull:
        changes = source.pull.changes()
        paths = changes.before.keys() - changes.removed
        if changes.unlisted:
            paths |= {path for path in source.entries if is_changed_draft(path, "*")}
        drafts = {}
        for path in (p for p in paths if p in source.entries or is_changed_draft(p, None)):
            data = source.pull.read(path, changes.head)
            with suppress(BlindspotError):  # What cannot be read was not reviewed either.
                drafts[path] = read_draft(decode(data), path)
        return drafts
    with open_history() as history:
        found = (history.with_text(entry.report.draft_hash) for entry in source.entries.values())
        return {review.id: review.read() for review in found if review}


def _take(history: History, entry: Standing, draft: Draft, place: str, key: str) -> Import:
    ours = history.head(key) or _started(history, entry, draft, place, key)
    theirs, log = moved_to(entry, ours.read()).report, history.decisions(key)
    done = take_in(ours, theirs, log)
    logged = [(one.before, one.after) for one in log if one.action == "conflict"]
    for decision in done.entries:
        if (decision.before, decision.after) not in logged:
            history.log(key, decision)
    done.review = history.put(with_recorded_risks(done.review, ours.read()))
    return done


def _started(history: History, entry: Standing, draft: Draft, place: str, key: str) -> Review:
    """With no findings yet: they come in by the same rules as any."""
    same = was_reviewed(entry, draft)
    own = {"draft_hash": draft.hash} if same else {"warnings": [_EARLIER_TEXT]}
    moved = moved_to(entry, draft)
    report = moved.report.but(key=key, title=draft.title, findings=[], **own)
    history.index(key, draft, place, time.time())
    return history.put(
        Review(**dict(moved.but(report=report)), draft=draft.text, name=draft.name, path=place)
    )
