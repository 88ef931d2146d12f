"""Private. Questions about one finding, asked after the review: a reply, wording, a warning sign.

They may import the rest of the pipeline, and change nothing: a person decides.
"""

from blindspot.core.report import Finding, wording_of
from blindspot.core.text import one_line
from blindspot.pipeline.prompts import fence


def about(finding: Finding) -> str:
    """The finding, as material for a question."""
    lines = [wording_of(finding)]
    if finding.suggested_action:
        lines.append(f"Action: {finding.suggested_action}")
    if finding.anchor:
        lines.append(f"It is about: {finding.anchor.quote}")
    lines += [f"The repository shows: {one.place} {one.quote}" for one in finding.references]
    lines += [f"Your answer to “{one.reply}”: {one.answer}" for one in finding.exchanges[-3:]]
    return fence("findings", "\n".join(map(one_line, lines)))
