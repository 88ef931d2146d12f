"""A check's report as text."""

import re
from collections.abc import Callable

from blindspot.core.check import Breach, CheckReport
from blindspot.core.text import one_line
from blindspot.core.words import Words
from blindspot.export.safe import safe
from blindspot.export.sarif import check_to_sarif

_MOST_NAMED = 10


def summary(report: CheckReport, t: Words) -> str:
    """The outcome, as plain text. Only a complete check says that all is well."""
    if report.status == "skipped":
        return t("The change was not checked.")
    if not report.decisions and report.status == "complete":
        return t(
            "No decision in the log stands, so there is nothing to check the change against. "
            "A decision stands unless it is proposed, rejected, deprecated or superseded."
        )
    counts = t(
        "Files checked: {files}. Standing decisions: {decisions}.",
        files=report.files,
        decisions=report.decisions,
    )
    if report.breaches:
        outcome = t("Breaches of standing decisions: {count}.", count=len(report.breaches))
    elif report.status == "partial":
        outcome = t("No breach was found in the part that was checked.")
    elif report.calls:
        outcome = t("No breach of a standing decision was found.")
    else:
        return t("The change holds no line to check.")
    caution = t("The check is incomplete.") if report.status == "partial" else ""
    return " ".join(filter(None, [caution, outcome, counts]))


def to_markdown(report: CheckReport) -> str:
    t = Words(report.language)
    blocks = [summary(report, t)]
    blocks += [f"{t('Error')}: {safe(t(error))}" for error in report.errors]
    for number, breach in enumerate(report.breaches, 1):
        ways_out = f"- **{t('Next step')}:** {safe(breach.suggested_action)}"
        blocks += [f"## {number}. {safe(breach.title)}", "\n".join([*_sides(breach, t), ways_out])]
    for breach in report.amended:
        heading = t("Amended in this change: {title}", title=safe(breach.title))
        allowed = f"- **{t('Allowed by')}:** {_code(breach.amended_by)}"
        blocks += [f"## {heading}", "\n".join([*_sides(breach, t), allowed])]
    if report.not_checked:
        blocks += [f"{t('Not checked')}:", _not_checked(report, t)]
    blocks += [f"{t('Warning')}: {safe(t(warning))}" for warning in report.warnings]
    return "\n\n".join(blocks) + "\n"


def _sides(breach: Breach, t: Words) -> list[str]:
    change, commitment = breach.change, breach.commitment
    does = t("The change adds") if change.side == "added" else t("The change removes")
    decided_at = _code(f"{breach.decision}:{commitment.line}")
    return [
        f"- **{t('The decision says')}** ({decided_at}): “{safe(commitment.quote)}”",
        f"- **{does}** ({_code(f'{change.path}:{change.line}')}): {_code(change.quote)}",
        f"- **{t('Why')}:** {safe(breach.why)}",
    ]


def _not_checked(report: CheckReport, t: Words) -> str:
    """A line for each reason. The JSON names every file."""
    paths: dict[str, list[str]] = {}
    for one in report.not_checked:
        paths.setdefault(t(one.why), []).append(one.path)
    lines = []
    for why, names in paths.items():
        more = [f"+{len(names) - _MOST_NAMED}"] if len(names) > _MOST_NAMED else []
        lines.append(f"- {', '.join([*map(_code, names[:_MOST_NAMED]), *more])}: {why}")
    return "\n".join(lines)


def _code(text: str) -> str:
    """A code span that the text cannot close, so that a terminal shows code with no escapes."""
    text = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def to_json(report: CheckReport) -> str:
    return report.model_dump_json(indent=2) + "\n"


CHECK_FORMATS: dict[str, Callable[[CheckReport], str]] = {
    "markdown": to_markdown,
    "json": to_json,
    "sarif": check_to_sarif,
}
