"""Starting another run of the review, or a playback."""

import secrets
from typing import Any

from blindspot.core.words import Words
from blindspot.service import reviews
from blindspot.service.reviews import Job
from blindspot.triage.review import Review
from blindspot.ui import workers
from blindspot.ui.workbench.action import Action, handler


@handler
def review_again(action: Action, t: Words) -> None:
    _run(action)


@handler
def retry(action: Action, t: Words) -> None:
    """Reviews again after a failure. Whatever had finished comes from the cache."""
    _run(action)


@handler
def rerun_uncached(action: Action, t: Words) -> None:
    _run(action, fresh=True)


@handler
def other_perspectives(action: Action, t: Words) -> None:
    _run(action, seed=secrets.randbits(32))


@handler
def replay(action: Action, t: Words) -> None:
    _start(action, action.review)


def _run(action: Action, **overrides: Any) -> None:
    """Reviews the text that the editor holds, so that no removed word is sent again."""
    text, base = action.state.edit
    settings = action.settings_for("review", **overrides)
    _start(action, reviews.prepare_again(action.review.but(on_disk=base), settings, text))


def _start(action: Action, job: Job | Review) -> None:
    action.effects.go = workers.start(job, action.review.id, action.tab).id
