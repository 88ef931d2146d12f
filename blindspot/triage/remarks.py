"""What people have said about a document's findings, for its later runs to hear."""

from blindspot.core.report import Frozen, Report, by_id
from blindspot.core.text import shorten

_MOST, _LONGEST = 30, 500


class Remark(Frozen):
    """A reply or a dismissal's reason, `about` the finding of that title.

    A `claim` came from a pull request or an agent, so anyone might have written it. A remark with
    an `answer` is disputed: the model gave that answer, and nobody has dismissed the finding.
    """

    about: str
    text: str
    claim: bool
    answer: str = ""


def remarks_on(report: Report, *, trusted: bool = True) -> list[Remark]:
    """The remarks on a report's findings, the team's first. Unless `trusted`, all are claims."""
    remarks = []
    for finding in by_id(report).values():
        triage = finding.triage
        is_dismissed = triage.state == "dismissed"
        said = {
            one.reply: (one.by, "" if is_dismissed or one.stance == "concedes" else one.answer)
            for one in finding.exchanges
        }
        if is_dismissed and triage.reason:
            said.setdefault(triage.reason, (triage.by or "person", ""))
        remarks += [
            Remark(
                about=finding.title,
                text=shorten(text, _LONGEST),
                claim=by != "person" or not trusted,
                answer=shorten(answer, _LONGEST),
            )
            for text, (by, answer) in said.items()
        ]
    return sorted(remarks, key=lambda remark: remark.claim)[:_MOST]
