"""What a check of a change against the decision log returns. It is the public JSON."""

from typing import Literal

from blindspot.core.messages import Message, Translatable
from blindspot.core.report import Anchor, Frozen, Lookup, Usage

LogStatus = Literal["complete", "partial", "skipped"]

# Why a changed file, or a decision, was left out.
WHY_LEFT_OUT = {
    "ignored": Message("Ignore rules keep it from being read."),
    "credentials": Message("It is a kind of file that holds credentials."),
    "generated": Message("It is a lock file or is generated, so its content was not sent."),
    "binary": Message("It is not text, so its content was not sent."),
    "data": Message("It holds data, so its content was not sent."),
    "link": Message("It is a link or a submodule, so its content was not sent."),
    "masked": Message("Only masked values changed in it."),
    "decision": Message("It is a decision, so it counts only for what it amends."),
    "lfs": Message("It is kept in Git LFS, so its content was not sent."),
    "too_large": Message("It is over 2 MB."),
    "unreadable": Message("It cannot be read as text."),
    "absent": Message("Its content is not in this clone, or could not be fetched."),
    "long_lines": Message("Only the start of its longest lines was sent."),
    "over_limit": Message("The change is too large to check whole; check it in smaller steps."),
    "failed": Message("The model gave no answer about it."),
}
# These reasons make a check `partial`. The others are left out by design.
_GAPS = {"too_large", "unreadable", "absent", "over_limit", "failed"}


class NotChecked(Frozen):
    """A file that was left out. `reason` is a key of WHY_LEFT_OUT, and `why` says it in words."""

    path: str
    reason: str
    why: Translatable

    @property
    def is_gap(self) -> bool:
        return self.reason in _GAPS


def left_out(path: str, reason: str) -> NotChecked:
    return NotChecked(path=path, reason=reason, why=WHY_LEFT_OUT[reason])


class ChangedLine(Frozen):
    """A removed line has the path and the number that it had before the change."""

    path: str
    line: int
    quote: str
    side: Literal["added", "removed"] = "added"


class Breach(Frozen):
    """A changed line that goes against the words of a decision.

    `decision` is that decision's path, and `title` its title. `id` stays the same while the
    decision's path, the changed file and the changed line's words do. Under `amended`,
    `amended_by` is the changed decision that allows the line.
    """

    id: str
    decision: str
    title: str
    commitment: Anchor
    change: ChangedLine
    why: str
    suggested_action: str
    amended_by: str = ""


class CheckReport(Frozen):
    """`decisions` counts those that stand, and `files` the changed files that were checked.

    `base` is the commit at which the decisions were read, `merge_base` the one that the change
    starts from, and `head` the one that it ends at, or None for the work tree. `discarded` counts
    the breaches whose quotes did not hold. `errors` says why calls failed.
    """

    status: LogStatus
    decisions: int
    breaches: list[Breach] = []
    amended: list[Breach] = []
    not_checked: list[NotChecked] = []
    files: int = 0
    discarded: int = 0
    base: str | None = None
    merge_base: str | None = None
    head: str | None = None
    language: str = "en"
    model: str = ""
    calls: int = 0
    lookups: list[Lookup] = []
    usage: Usage = Usage()
    errors: list[Translatable] = []
    warnings: list[Translatable] = []
