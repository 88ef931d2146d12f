"""The shipped examples. `python -m scripts.make_examples` remakes their reviews and briefs."""

import functools
from pathlib import Path

from pydantic import TypeAdapter

from blindspot.core.brief import KeptComparison
from blindspot.core.messages import Message
from blindspot.triage.review import Review

FOLDER = Path(__file__).parent
MODEL = "a large model"
REPLAYED = Message("An example: a large model's unedited replies, replayed through the pipeline.")
EXAMPLES = {
    "appointment-texts": Message("No engineering needed"),
    "order-archive": Message("Checked against its repository"),
    "webhook-delivery": Message("Worked through two revisions"),
    "inventory-cache-ja": Message("In Japanese"),
}
SERIES = TypeAdapter(list[Review])
COMPARED = TypeAdapter(list[KeptComparison])


@functools.cache
def _revisions(name: str) -> list[Review]:
    return SERIES.validate_json((FOLDER / name / "reviews.json").read_bytes())


def latest_of(name: str) -> Review:
    return _revisions(name)[-1]


def recorded_examples() -> dict[str, Review]:
    return {review.id: review for name in EXAMPLES for review in _revisions(name)}


def series_of(review: Review) -> list[Review]:
    """All revisions of the example that this is one of."""
    every = map(_revisions, EXAMPLES)
    return next((series for series in every if review.id in {one.id for one in series}), [])


@functools.cache
def comparisons() -> list[KeptComparison]:
    """Those of every example's briefs. Each fits only the text and findings that it was made of."""
    return [
        kept
        for file in sorted(FOLDER.glob("*/briefs.json"))
        for kept in COMPARED.validate_json(file.read_bytes())
    ]
