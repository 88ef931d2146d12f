"""From a command's arguments to settings, text and stored reviews."""

import sys
from argparse import Namespace
from pathlib import Path

from blindspot.core.settings import Settings, load_settings, parse_settings
from blindspot.draft.files import MAX_DRAFT_FILE_BYTES, decode, read_file
from blindspot.service.stored import review_of
from blindspot.triage.review import Review


def settings_from(options: Namespace) -> Settings:
    flags = {name: value for name, value in vars(options).items() if name in Settings.model_fields}
    return load_settings(parse_settings({k: v for k, v in flags.items() if v is not None}))


def text_of(argument: str) -> str:
    if argument == "-":
        return decode(sys.stdin.buffer.read(MAX_DRAFT_FILE_BYTES + 1))
    return read_file(Path(argument))


def path_of(argument: str) -> str:
    return "" if argument == "-" else argument


def stored_review(options: Namespace, text: str) -> Review:
    review, edited = review_of(text, path_of(options.draft), options.key)
    if edited:
        print(
            f"The draft has changed since this review (revision {review.revision}); "
            "`blindspot review` brings it up to date.",
            file=sys.stderr,
        )
    return review
