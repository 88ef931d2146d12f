"""Changing a draft's text: recording an accepted risk in it, and its file."""

from contextlib import suppress
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import by_id, is_accepted
from blindspot.core.text import digest
from blindspot.draft.files import read_file
from blindspot.draft.risk_entries import with_entry
from blindspot.draft.saving import can_save as can_save
from blindspot.draft.saving import save_in_place
from blindspot.service import stored
from blindspot.store.database import open_history
from blindspot.store.history import HistoryError
from blindspot.triage.draft_risks import risks_by_finding
from blindspot.triage.review import Review


def with_risk(review: Review, finding_id: str, text: str) -> str:
    """The text with an entry for this accepted risk. An earlier entry for it is replaced."""
    draft = review.read(text)
    old = risks_by_finding(draft, review, stored.log(review.key)).get(finding_id)
    return with_entry(draft, by_id(review.report)[finding_id], old)


def has_entry(review: Review, finding_id: str, text: str) -> bool:
    """Whether the finding is accepted, and the text has an entry for it."""
    if is_accepted(by_id(review.report)[finding_id]):
        with suppress(BlindspotError):  # An emptied editor is no draft.
            return finding_id in risks_by_finding(review.read(text), review, stored.log(review.key))
    return False


def text_on_disk(review: Review) -> str | None:
    """What the draft's file holds now, or None if it has no text file that can be read."""
    with suppress(BlindspotError):
        return review.read(read_file(Path(review.path))).text if can_save(review.path) else None
    return None


def is_reviewed(review: Review, text: str) -> bool:
    """Whether the history holds this edit, in this revision or a later one that was not skipped."""
    with suppress(BlindspotError):
        text = review.read(text).text
        return any(
            (revision := stored.get(one.id)) and revision.draft == text
            for one in stored.revisions(review.report.key)
            if review.revision and one.revision >= review.revision and one.status != "skipped"
        )
    return False


def to_share(review: Review, text: str, base: str) -> Review:
    """The review as it may be passed on while its draft is being edited.

    `text` is what the editor holds, and `base` a hash of the version of the file that it was made
    from. Words that were removed there, in the file since, or in a later revision are not quoted.
    """
    newest = stored.newest(review.report.key) if review.revision else None
    on_disk = text_on_disk(review)
    if newest and newest.revision > review.revision:
        review = _without_removed_words(stored.as_edited(review, newest.draft))
    if on_disk is not None and digest(on_disk) != base:
        review = _without_removed_words(stored.as_edited(review, on_disk))
    try:
        review = stored.as_edited(review, text)
    except BlindspotError:  # An emptied editor is no draft, and holds none of the quotes.
        review = stored.as_edited(review, "…")
    warnings = list(dict.fromkeys(review.report.warnings))
    return _without_removed_words(review.but(report=review.report.but(warnings=warnings)))


def _without_removed_words(review: Review) -> Review:
    report = review.report
    return review.but(
        report=report.but(
            findings=[finding.but(former_quote="") for finding in report.findings],
            set_aside=[finding.but(former_quote="") for finding in report.set_aside],
        )
    )


def save(review: Review, opened: str, text: str) -> str:
    """Writes the text to the draft's file, and returns it as it was saved.

    `opened` is a hash of what the file last held. If it has changed since, nothing is written.
    """
    if not can_save(review.path):
        raise BlindspotError(Message("This draft has no text file any more; download it instead."))
    text = review.read(text).text
    save_in_place(Path(review.path), opened, text)
    with suppress(HistoryError), open_history() as history:
        if known := history.get(review.id):
            history.save(known.but(saved_edit=digest(text)))
    return text


def saved_edit(review: Review) -> str | None:
    """The edit that the dashboard last saved to the review's file, if the file still holds it."""
    text = text_on_disk(review) if review.saved_edit else None
    return text if text is not None and digest(text) == review.saved_edit else None
