"""The contract with a surrounding graph. Its shape is fixed."""

from typing import Any

from blindspot.core.report import MAX_FINDINGS, SEVERITIES, Finding, is_closed


def state_contract(findings: list[Finding]) -> dict[str, Any]:
    """Only what a model raised, in the model's words."""
    still_there = [
        f.but(**dict(f.original or ())) for f in findings if f.sources and not is_closed(f)
    ]
    gravest = sorted(still_there, key=lambda f: SEVERITIES.index(f.severity))[:MAX_FINDINGS]
    return {
        "socraticPass": True,
        "socraticQuestions": [],
        "blindSpotFindings": [
            {
                "source": finding.sources[0] if len(finding.sources) == 1 else "both",
                "title": finding.title,
                "severity": finding.severity,
                "actionability": finding.actionability,
                "evidence": finding.evidence,
                "suggestedAction": finding.suggested_action,
                "dedupeGroup": finding.dedupe_group,
            }
            for finding in still_there
            if finding in gravest
        ],
    }
