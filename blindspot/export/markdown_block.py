"""The frame of a Markdown report: its markers, its footer, its hidden state and its size limit.

What it frames are parts: one for each draft, from markdown.py, and one for a pull request's check.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from blindspot.core.words import Words
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.export.carried import state_comment
from blindspot.export.carried_fields import Entry
from blindspot.export.safe import safe

# GitHub takes 65,536 characters for a whole description; the rest is left to its author.
DEFAULT_LIMIT = 60_000
_HEADING = "## Blind-spot Report"


@dataclass(frozen=True)
class Size:
    """How many characters each detail, next step and title may take."""

    detail: int = 2000
    step: int = 2000
    title: int = 160


# From the fullest to the barest. `fitted` tries them in turn.
_SIZES = [
    *(Size(), Size(600, 600), Size(250, 250), Size(80, 160), Size(0, 160)),
    *(Size(0, 0), Size(0, 0, 60), Size(0, 0, 12)),
]


@dataclass(frozen=True)
class Part:
    """What a block shows of one draft or of the check, and the state that goes with it, if any."""

    text: str
    entry: Entry | None = None
    shortened: bool = False


def fitted(build: Callable[[Size], Part], limit: int, language: str) -> Part:
    """The fullest part whose block fits. Details give way before titles, and no finding does."""
    for size in _SIZES:
        if len(block([part := build(size)], language)) <= limit:
            break
    return part


def block(parts: list[Part], language: str) -> str:
    """One block of a report. If no part has any text, it holds only their hidden state."""
    t = Words(language)
    entries = [part.entry for part in parts if part.entry]
    if not any(part.text for part in parts):
        return f"{REPORT_START}\n{state_comment(entries)}\n{REPORT_END}\n"
    notes = [t("This is advice from a model, not a gate. A person decides.")]
    if any(part.shortened for part in parts):
        notes.append(t("Details were shortened to fit."))
    state = f"\n\n{state_comment(entries)}" if entries else ""
    body = "\n\n".join(part.text for part in parts if part.text)
    footer = f"<sub>{' '.join(notes)}</sub>{state}"
    return f"{REPORT_START}\n{_HEADING}\n\n{body}\n\n{footer}\n{REPORT_END}\n"


def is_visible(block: str) -> bool:
    """Whether a block shows anything to a reader."""
    return _HEADING in block


def heading(t: Words, title: str, path: str) -> str:
    """The heading of one draft's part, or nothing if it has neither a title nor a path."""
    name = " ".join(filter(None, [safe(title), path and f"<sub>{safe(path)}</sub>"]))
    return name and f"### {t('Draft')}: {name}"


def what_a_tick_does(t: Words) -> str:
    """The line above a list of boxes, which a reader would otherwise take for things to do."""
    does = t("Tick a box to dismiss an item that does not apply.")
    return f"{does} **{t('A tick does not mean “done”.')}**"


def fold(name: str, parts: Iterable[str]) -> str:
    """The parts in a section that stays closed until a reader opens it."""
    inside = "\n\n".join(filter(None, parts))
    return f"<details><summary>{name}</summary>\n\n{inside}\n\n</details>"
