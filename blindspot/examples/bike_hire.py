"""The example of a decision log. `python -m scripts.make_log_example` remakes its results.

`repository` holds the log and its code, and `change` the files as a branch would leave them.
"""

import difflib
import functools
from pathlib import Path

from blindspot.core.audit import AuditReport
from blindspot.core.check import CheckReport
from blindspot.core.messages import Message
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft

FOLDER = Path(__file__).with_name("bike-hire")
REPOSITORY = FOLDER / "repository"
ABOUT = Message(
    "Six decisions of an invented bicycle hire service. One is no longer true of the code, and a "
    "change breaks another."
)
CHANGE = Message("A branch makes the receipt arrive sooner. Does it go against a decision?")


@functools.cache
def decisions() -> dict[str, Draft]:
    """Each decision, by its path in the repository."""
    files = sorted((REPOSITORY / "docs" / "adr").glob("*.md"))
    return {
        file.relative_to(REPOSITORY).as_posix(): read_draft(file.read_text("utf-8"), file.name)
        for file in files
    }


def audit() -> AuditReport:
    return AuditReport.model_validate_json((FOLDER / "audit.json").read_bytes())


def check() -> CheckReport:
    return CheckReport.model_validate_json((FOLDER / "check.json").read_bytes())


def diff() -> str:
    lines: list[str] = []
    for file in sorted((FOLDER / "change").rglob("*.ts")):
        path = file.relative_to(FOLDER / "change").as_posix()
        old, new = (one.read_text("utf-8").splitlines() for one in (REPOSITORY / path, file))
        lines += difflib.unified_diff(old, new, path, path, lineterm="")
    return "\n".join(lines)
