"""`blindspot review`."""

import asyncio
import shlex
import sys
from argparse import Namespace
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from blindspot.cli.arguments import path_of, settings_from, text_of
from blindspot.cli.batch import for_each
from blindspot.cli.progress import display
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, Notice
from blindspot.core.paths import is_dir, path_in_repository, work_tree
from blindspot.core.report import Usage
from blindspot.core.settings import Settings, repository_folder
from blindspot.core.words import Words
from blindspot.draft.discovery import sorted_out, survey
from blindspot.draft.files import SUFFIXES
from blindspot.export.formats import FORMATS
from blindspot.export.overview import attention_table
from blindspot.service import recipients, reviews
from blindspot.service.documents import place_of
from blindspot.service.setup import destinations
from blindspot.triage.state import DocumentState

_REPO_HINT = (
    "The draft lies in a git repository. Add --repo to have it checked against the code, which is "
    "then sent to the model; `repo = false` in the settings file stops this hint."
)


def run(options: Namespace) -> int:
    if not options.drafts and isinstance(options.repo, str) and not is_dir(options.repo):
        options.drafts, options.repo = [options.repo], True  # As in `review --repo draft.md`.
    if not options.drafts:
        raise BlindspotError("Name a draft, before any --repo: a file, a folder, or - for stdin.")
    if options.format == "state":  # Another `source` value joins only when asked for outright.
        options.adjacent, options.repo = bool(options.adjacent), options.repo or False
    settings = settings_from(options)
    name, *more = options.drafts
    if more or is_dir(name):
        return _review_many(options.drafts, settings, options.format)
    with display() as progress:
        done = asyncio.run(_review(settings, name, progress.show_all))
        progress.say_usage(done.report.usage or Usage())
    sys.stdout.write(FORMATS[options.format].render([(path_in_repository(name), done)]))
    return 3 if done.report.status == "skipped" else 0


def _can_check(settings: Settings) -> bool:
    """Whether --repo would run the Fact-checker."""
    with suppress(BlindspotError):
        with_repository = settings.model_copy(update={"repo": True})
        return not recipients.of_settings(with_repository).repository_skipped
    return False


async def _review(
    settings: Settings, name: str, emit: Emit, beside: Collection[str] = ()
) -> DocumentState:
    job = await asyncio.to_thread(
        reviews.prepare, text_of(name), settings, path_of(name), beside=beside
    )
    if other := job.candidate and job.candidate.report:
        message = (
            f"{name} starts a new document. If it is a revision of “{other.title or other.key}”, "
            f"review it with --key {shlex.quote(other.key)} to carry the decisions over."
        )
        emit(Notice(message=message))
    if settings.repo is None and job.place and work_tree(Path(job.place)) and _can_check(settings):
        emit(Notice(message=_REPO_HINT))
    for line in (await asyncio.to_thread(recipients.of_job, job)).lines(Words("en")):
        emit(Notice(message=line))
    return await reviews.review(job, emit)


def _find_drafts(arguments: list[str]) -> dict[str, str | None]:
    """Each file that the arguments name or hold, with the reason if it is no draft."""
    files = [Path(name) for name in arguments if not is_dir(name) and name != "-"]
    # A shell's wildcard brings the template and the index along. Any kind of file may be named.
    named = {
        path: why for path, why in sorted_out(files).items() if path.suffix.lower() in SUFFIXES
    }
    found: dict[str, str | None] = {}
    for name in arguments:
        inside = survey(Path(name)) if is_dir(name) else {name: named.get(Path(name))}
        found |= {str(path): why for path, why in inside.items()}
    return found


def _review_many(arguments: list[str], settings: Settings, format_name: str) -> int:
    if settings.key:
        raise BlindspotError("--key names one document; leave it out when reviewing several.")
    destinations(settings)  # These raise for a bad setting, before any draft is tried.
    if settings.repo is not True:
        repository_folder(settings, "")
    found = _find_drafts(arguments)
    names = [name for name, why in found.items() if not why]
    left_out = [(name, why) for name, why in found.items() if why]
    if not names:
        if left_out:
            print(attention_table([], left_out), end="", file=sys.stderr)
        raise BlindspotError(f"{arguments[0]} holds no draft, apart from templates and indexes.")

    review = partial(_review, settings, beside={place_of(path_of(name)) for name in names})
    with display() as progress:
        batch = asyncio.run(for_each(names, review, progress))
    outcomes = batch.outcomes
    done = {name: item for name, item in outcomes.items() if isinstance(item, DocumentState)}
    reports = [(name, item.report) for name, item in done.items()]
    refused = [(name, item) for name, item in outcomes.items() if isinstance(item, str)]
    if reports:
        placed = [(path_in_repository(name), item) for name, item in done.items()]
        sys.stdout.write(FORMATS[format_name].render(placed))
    beside_report = reports and format_name == "markdown"
    table = attention_table(reports, refused + left_out)
    print(f"\n{table}", end="", file=sys.stdout if beside_report else sys.stderr)
    if batch.exit_code:
        return batch.exit_code
    if not reports or any(name in arguments for name, _ in refused):
        return 2
    return 3 if any(report.status == "skipped" for _, report in reports) else 0
