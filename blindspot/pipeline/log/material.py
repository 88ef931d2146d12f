"""A log and a change as a model reads them, each within the room that it has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from blindspot.core.text import estimate_tokens, one_line, printable, shorten
from blindspot.draft.model import Draft, Role
from blindspot.evidence.decision_log import Decision
from blindspot.evidence.repository.change import FileChange, Line, shown_path
from blindspot.pipeline.prompts import with_passage_numbers

LINE_CHARS = 1000
# Where a decision's rules stand, the likeliest first.
_BINDING: tuple[Role, ...] = ("decision", "consequences", "non_goals", "other", "title", "context")
_LEAST_ENTRY = 40


def entries(decisions: dict[int, Decision], room: int) -> str:
    """Each decision under its number: whole if all fit in `room` tokens.

    Otherwise the short ones stay whole, and the long ones share what is left.
    """
    texts = {n: with_passage_numbers(one.draft, numbers=False) for n, one in decisions.items()}
    sizes = {number: estimate_tokens(text) for number, text in texts.items()}
    for done, number in enumerate(sorted(sizes, key=sizes.__getitem__)):
        share = max(room // (len(sizes) - done), _LEAST_ENTRY)
        if sizes[number] > share:
            characters = len(texts[number]) * share // sizes[number]
            texts[number] = _extract(decisions[number], characters)
        room -= min(sizes[number], share)
    return "\n\n".join(f"=== Decision {n}: {one.path}\n{texts[n]}" for n, one in decisions.items())


def _extract(decision: Decision, characters: int) -> str:
    text = f"# {decision.title} (extract)\n" + "\n".join(_binding_first(decision.draft))
    return shorten(text, characters)


def _binding_first(draft: Draft) -> Iterator[str]:
    return (one_line(passage.text) for role in _BINDING for passage in draft.passages_in(role))


def diff_text(files: Sequence[FileChange]) -> str:
    return "\n\n".join(
        "\n".join([_heading(one), *("\n".join(["@@", *map(_row, hunk)]) for hunk in one.hunks)])
        for one in files
    )


def _heading(one: FileChange) -> str:
    old, new = one.file.old, one.file.new
    if not old:
        what = "new"
    elif not new:
        what = "deleted"
    else:
        what = "edited" if old == new else f"renamed from {shown_path(old)}"
    unseen = f"; content not shown: {one.summary}" if one.summary else ""
    return f"=== File {shown_path(one.file.path)} ({what}{unseen})"


def _row(line: Line) -> str:
    return f"{line.sign}{line.number}| {shown_text(line)}"


def shown_text(line: Line) -> str:
    return shorten(printable(line.text).rstrip(), LINE_CHARS)


def in_parts(files: Sequence[FileChange], room: int) -> list[list[FileChange]]:
    """The files in order, in parts of at most `room` tokens. Only a larger file is divided."""
    parts: list[list[FileChange]] = []
    left = 0
    for piece, size in (piece for one in files for piece in _pieces(one, room)):
        if size > left:
            parts.append([])
            left = room
        parts[-1].append(piece)
        left -= size
    return parts


def _pieces(one: FileChange, room: int) -> Iterator[tuple[FileChange, int]]:
    hunks: list[list[Line]] = []
    size = heading = estimate_tokens(_heading(one))
    for hunk in one.hunks:
        hunks.append([])
        for line in hunk:
            cost = estimate_tokens(_row(line)) + 1
            if size + cost > room:
                yield replace(one, hunks=hunks), size
                hunks, size = [[]], heading
            hunks[-1].append(line)
            size += cost
    yield replace(one, hunks=hunks), size
