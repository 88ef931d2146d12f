"""Checking, in code, that a breach quotes a decision and a line that the change adds or removes."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from blindspot.core.check import Breach, ChangedLine
from blindspot.core.text import digest, one_line, shorten
from blindspot.draft.anchors import find_quote
from blindspot.evidence.decision_log import Decision
from blindspot.evidence.repository.change import FileChange, shown_path
from blindspot.evidence.repository.tree import tidy_path
from blindspot.pipeline.fields import Number, OptionalText, Text
from blindspot.pipeline.log.material import shown_text

_MIN_QUOTE = 4


class Claim(BaseModel):
    """A breach as a model reports it."""

    decision: Number
    commitment: OptionalText
    path: OptionalText
    line: int
    quote: OptionalText
    why: Text
    keep_to_it: Text
    amended_by: OptionalText = ""


def verified(claim: Claim, decision: Decision, files: Sequence[FileChange]) -> Breach | None:
    """The breach in the decision's and the change's own words, or None if either lacks them."""
    commitment = find_quote(decision.draft, _unfenced(claim.commitment))
    change = _changed_line(claim, files)
    if not (commitment and change):
        return None
    return Breach(
        id=digest(decision.path, change.path, change.side, one_line(change.quote))[:12],
        decision=decision.path,
        title=decision.title,
        commitment=commitment,
        change=change,
        why=claim.why,
        suggested_action=claim.keep_to_it,
    )


def name_among(written: str, paths: Iterable[str]) -> str:
    """The path that a model meant, as it was shown, or "". A reply's spaces are not kept."""
    wanted = tidy_path(one_line(_unfenced(written)))
    return next(
        (path for path in map(shown_path, paths) if tidy_path(one_line(path)) == wanted), ""
    )


def _changed_line(claim: Claim, files: Sequence[FileChange]) -> ChangedLine | None:
    """The added or removed line that holds the quote, nearest to where the model says it is."""
    wanted = _bare(claim.quote).strip("…")
    found = []
    for one in files:
        if not name_among(claim.path, one.file.names):
            continue
        for line in (line for hunk in one.hunks for line in hunk if line.sign != " "):
            text = shown_text(line)
            if _holds(_bare(text), wanted, f"{line.sign}{line.number}|"):
                is_added = line.sign == "+"
                found.append(
                    ChangedLine(
                        path=shown_path((one.file.new if is_added else one.file.old) or ""),
                        line=line.number,
                        quote=_around(text.strip(), _unfenced(claim.quote)),
                        side="added" if is_added else "removed",
                    )
                )
    return min(found, key=lambda at: (abs(at.line - claim.line), at.side != "added"), default=None)


def _holds(line: str, quote: str, margin: str) -> bool:
    """A model may copy the margin, or only its sign, along with the line."""
    forms = {quote, quote.removeprefix(margin), quote.removeprefix(margin[0])} - {""}
    return any(form == line or (len(form) >= _MIN_QUOTE and form in line) for form in forms)


def _around(line: str, quote: str) -> str:
    """The line, or if it is long, the part from the quote on."""
    start = max(line.find(quote), 0) if len(line) > 300 else 0
    return shorten(line[start:], 300)


def _bare(text: str) -> str:
    return "".join(_unfenced(text).split())


def _unfenced(text: str) -> str:
    """Undoes what `fence` does to a tag."""
    return text.replace("‹", "<")
