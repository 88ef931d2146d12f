"""From results to figures, and from figures to a table."""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import median
from typing import Any

from blindspot.core.report import ACTIONABILITIES, SEVERITIES
from blindspot.core.text import similarity
from blindspot.evaluation.run import Result

_DUPLICATE = 0.5


def share(outcomes: Iterable[object]) -> dict[str, Any] | None:
    """A count with its 95% Wilson interval, or None if there was nothing to count."""
    values = [bool(outcome) for outcome in outcomes]
    if not values:
        return None
    count, total, z = sum(values), len(values), 1.96
    centre = (count + z * z / 2) / (total + z * z)
    spread = z * math.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    interval = [round(abs(centre - spread), 3), round(centre + spread, 3)]
    return {"count": count, "of": total, "interval": interval}


def score(results: list[Result]) -> dict[str, Any]:
    """The measures of one way. A failed attempt counts against recall, but not in the medians."""
    found = [rank for result in results for rank in result.found]
    findings = [finding for result in results for finding in result.attempt.findings]
    succeeded = [result.attempt for result in results if not result.attempt.error]
    dropped = [n for r in results if (n := r.attempt.references_dropped) is not None]
    severities = Counter(finding.severity for finding in findings)
    actions = Counter(finding.actionability for finding in findings)
    return {
        "recall_in_first_3": share(rank and rank <= 3 for rank in found),
        "recall_in_first_10": share(found),
        "recall_before_judge": share(rank for r in results for rank in r.found_before_judge),
        "lost_by_judge": share(
            not after
            for r in results
            for before, after in zip(r.found_before_judge, r.found, strict=False)
            if before
        ),
        "stated_risks_raised_again": share(rank for r in results for rank in r.raised_again),
        "matches_in_other_draft": share(rank for r in results for rank in r.found_in_other_draft),
        "duplicates": share(
            any(similarity(text, earlier) >= _DUPLICATE for earlier in r.attempt.texts[:at])
            for r in results
            for at, text in enumerate(r.attempt.texts)
        ),
        "anchors_that_hold": share(finding.anchor for finding in findings),
        "references_that_hold": share(held for r in results for held in r.references_held),
        "references_dropped": sum(dropped) if dropped else None,
        "non_issues_raised": share(rank for r in results for rank in r.non_issues_raised),
        **{f"severity_{s}": severities[s] if findings else None for s in SEVERITIES},
        **{f"actionability_{a}": actions[a] if findings else None for a in ACTIONABILITIES},
        "median_tokens": round(median(a.tokens for a in succeeded)) if succeeded else None,
        "median_seconds": round(median(a.seconds for a in succeeded), 1) if succeeded else None,
        "failed_cases": len(results) - len(succeeded),
    }


def table(scores: dict[str, dict[str, Any]]) -> str:
    rows = [["Measure", *scores], ["---"] * (len(scores) + 1)]
    for name in next(iter(scores.values())):
        cells = [_cell(name, way[name]) for way in scores.values()]
        rows.append([name.replace("_", " ").capitalize(), *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _cell(name: str, value: Any) -> str:
    if not isinstance(value, dict):
        return "-" if value is None else str(value)
    low, high = value["interval"]
    interval = f" ({low:.0%} to {high:.0%})" if name.startswith("recall") else ""
    return f"{value['count']} of {value['of']}{interval}"
