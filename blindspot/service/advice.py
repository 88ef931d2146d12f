"""Working one finding through: replying, wording, a warning sign, a standing note."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit
from blindspot.core.messages import Message
from blindspot.core.report import Actor, Exchange, Finding
from blindspot.core.settings import Settings, load_settings
from blindspot.core.text import one_line
from blindspot.pipeline.advice import reply as replying
from blindspot.pipeline.advice import warning_sign, wording
from blindspot.pipeline.advice.wording import Suggestion as Suggestion
from blindspot.pipeline.plan import make_plan
from blindspot.pipeline.run import Run
from blindspot.service.decisions import decidable, finding_in, reloaded
from blindspot.service.revising import text_on_disk
from blindspot.service.running import erased_if_deleted, running
from blindspot.service.scope import Scope
from blindspot.service.settings_file import change_settings
from blindspot.store.database import open_history
from blindspot.triage.records import LogEntry
from blindspot.triage.remarks import remarks_on
from blindspot.triage.review import Review
from blindspot.triage.state import placed_in

_LONGEST_REPLY = 4000


async def reply(
    seen: Review,
    finding_id: str,
    text: str,
    settings: Settings,
    emit: Emit,
    by: Actor = "person",
    scope: Scope | None = None,
    draft: str | None = None,
) -> Review:
    """Stores the reply with the model's answer. It decides nothing.

    The model looks into the repository that the review read, unless `scope` does not allow that.
    It is sent `draft`, the text as edited so far, which by default is what the file now holds.
    """
    if not (text := one_line(text)):
        raise BlindspotError(Message("The reply is empty; say what the finding gets wrong."))
    if len(text) > _LONGEST_REPLY:
        raise BlindspotError(
            Message(
                "The reply is over {count} characters; shorten it.",
                count=f"{_LONGEST_REPLY:,}",
            )
        )
    with open_history() as history:
        seen = decidable(history, seen)
    finding = finding_in(seen, finding_id)
    if finding.exchanges and finding.exchanges[-1].reply == text:
        return seen  # A double click.
    repo = seen.repo if not scope or scope.may_send(seen.repo) else ""
    with _asking(seen, finding_id, draft, settings, emit, repo) as (run, finding):
        exchange = await replying.answer(run, finding, text, by)
    return await asyncio.to_thread(_keep, seen, finding_id, exchange)


async def suggest(
    seen: Review, finding_id: str, text: str, settings: Settings, emit: Emit
) -> Suggestion:
    """Asks for edits that deal with a finding. `text` is the draft as edited so far."""
    with _asking(seen, finding_id, text, settings, emit) as (run, finding):
        return await wording.suggest(run, finding)


async def propose_sign(
    seen: Review, finding_id: str, settings: Settings, emit: Emit, draft: str | None = None
) -> str:
    """Asks for an early warning sign of an accepted risk. `draft` is as for `reply`."""
    with _asking(seen, finding_id, draft, settings, emit) as (run, finding):
        return await warning_sign.propose(run, finding)


def keep_as_note(text: str) -> None:
    """Adds the text to the standing notes, which every later review of any draft reads."""
    text = one_line(text)

    def with_note(stored: Settings) -> Settings:
        if text in stored.notes.split("\n"):
            return stored
        return stored.model_copy(update={"notes": f"{stored.notes.rstrip()}\n{text}".lstrip()})

    change_settings(with_note)
    if text not in load_settings().notes:
        raise BlindspotError(
            Message(
                "The note is saved, but the notes in this folder's blindspot.toml take its place; "
                "add it there."
            )
        )


def settings_for_advice(seen: Review, settings: Settings, repo: str = "") -> Settings:
    """The settings that a question about a finding runs with. It may read the folder `repo`."""
    language = seen.report.language if seen.report.language in ("en", "ja") else "auto"
    own = {"key": seen.report.key, "language": language, "adjacent": False, "repo": repo or False}
    return settings.model_copy(update=own)


@contextmanager
def _asking(
    seen: Review, finding_id: str, draft: str | None, settings: Settings, emit: Emit, repo: str = ""
) -> Iterator[tuple[Run, Finding]]:
    """A run on the draft as it now is, and the finding without any words that have left it."""
    present = seen.read(text_on_disk(seen) if draft is None else draft)
    plan = make_plan(present, settings_for_advice(seen, settings, repo), seen.path)
    placed = placed_in(seen, present)
    with erased_if_deleted(seen), running(plan, emit, remarks_on(placed.report)) as (run, _):
        yield run, finding_in(placed, finding_id)


def _keep(seen: Review, finding_id: str, exchange: Exchange) -> Review:
    """Log the exchange. The finding may have been decided, or revised, in the meantime."""
    with open_history() as history:
        review = history.newest_reviewed(reloaded(history, seen).key) or seen
        finding = finding_in(review, finding_id)
        if finding.exchanges and finding.exchanges[-1].reply == exchange.reply:
            return review  # It was sent twice.
        entry = LogEntry(finding=finding_id, action="reply", by=exchange.by, exchange=exchange)
        return history.save(review, [entry])
