"""Findings as SARIF 2.1.0."""

import json
import re
from importlib.metadata import version
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from blindspot.core.check import Breach, CheckReport
from blindspot.core.messages import translated
from blindspot.core.report import Finding, Report, is_closed, is_open, is_serious, wording_of
from blindspot.core.text import encodable
from blindspot.core.words import STATUS_NOTES, Words
from blindspot.export.safe import cited, folder_of, whole_path

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_PROPERTIES = {"kind", "rated", "sources", "citations", "check", "searches"}


def to_sarif(reports: list[tuple[str, Report]]) -> str:
    categories = sorted({f.category for _, report in reports for f in report.findings})
    rules = [{"id": c, "shortDescription": _message(Words("en").label(c))} for c in categories]
    notes = [
        {"level": "warning", "message": _message(note), "locations": [_location(path, 1)]}
        for path, report in reports
        for note in _notes(report)
    ]
    reviewed = all(report.status != "skipped" for _, report in reports)
    run = {
        "invocations": [{"executionSuccessful": reviewed, "toolExecutionNotifications": notes}],
        # GitHub ignores `suppressions`, and closes an alert only when its result is gone.
        "results": [
            _result(path, r, finding)
            for path, r in reports
            for finding in r.findings
            if not is_closed(finding)
        ],
        "properties": {
            "drafts": [
                {"path": encodable(path), **r.model_dump(include={"summary", "repository"})}
                for path, r in reports
            ]
        },
    }
    return _log(rules, run)


def check_to_sarif(report: CheckReport) -> str:
    """Each breached decision is a rule."""
    t = Words(report.language)
    titles = {breach.decision: breach.title for breach in report.breaches}
    rules = [{"id": path, "shortDescription": _message(title)} for path, title in titles.items()]
    notes: list[dict[str, Any]] = [
        {"level": "warning", "message": _message(t(note))}
        for note in [*report.errors, *report.warnings]
    ]
    notes += [
        {
            "level": "warning" if one.is_gap else "note",
            "message": _message(f"{t('Not checked')}: {t(one.why)}"),
            "locations": [_location(one.path, 1)],
        }
        for one in report.not_checked
    ]
    checked = report.status != "skipped"
    run = {
        # Its own category, or an upload would close the alerts of a review.
        "automationDetails": {"id": "blindspot-check/"},
        "invocations": [{"executionSuccessful": checked, "toolExecutionNotifications": notes}],
        "results": [_breach(breach, t) for breach in report.breaches],
        "properties": report.model_dump(include={"status", "decisions", "amended"}),
    }
    return _log(rules, run)


def _breach(breach: Breach, t: Words) -> dict[str, Any]:
    change, commitment = breach.change, breach.commitment
    does = t("The change adds") if change.side == "added" else t("The change removes")
    parts = [
        breach.why,
        f"{t('The decision says')}: {commitment.quote}",
        f"{does}: {change.quote}",
        breach.suggested_action,
    ]
    decided_at = _location(breach.decision, commitment.line)
    return {
        "ruleId": breach.decision,
        "level": "warning",
        "message": _message("\n".join(parts)),
        "locations": [_location(change.path, change.line)],
        "relatedLocations": [{"id": 1, "message": _message(commitment.quote), **decided_at}],
        "partialFingerprints": {"primaryLocationLineHash": f"{breach.id}:1"},
        "properties": {"side": change.side},
    }


def _log(rules: list[dict[str, Any]], run: dict[str, Any]) -> str:
    tool = {"driver": {"name": "Blindspot", "version": version("blindspot"), "rules": rules}}
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [{"tool": tool, **run}]}
    return json.dumps(log, ensure_ascii=False, indent=2) + "\n"


def _notes(report: Report) -> list[str]:
    errors = (node.error for node in report.nodes.values())
    status = translated(STATUS_NOTES.get(report.status, ""), report.language)
    return list(filter(None, [status, *errors, *report.warnings]))


def _result(path: str, report: Report, finding: Finding) -> dict[str, Any]:
    t = Words(report.language)
    labels = ["" if is_open(finding) else t("Accepted risk"), t.kind(finding, report)]
    parts = [": ".join(filter(None, [*labels, wording_of(finding)]))]
    parts += map(str, t.contrast(finding, folder_of(report)))
    if finding.suggested_action:
        parts.append(f"{t('Next step')}: {finding.suggested_action}")
    parts += [f"{name}: {value}" for name, value in t.terms(finding)]
    parts += [f"{t('Source')}: {cited(citation)}" for citation in finding.citations]
    rating = {"severity", "actionability"} if finding.rated else set()
    result = {
        "ruleId": finding.category,
        # Never "error", which fails a code scanning check.
        "level": "warning" if is_serious(finding) and is_open(finding) else "note",
        "message": _message("\n".join(parts)),
        "locations": [_location(path, finding.anchor.line if finding.anchor else 1)],
        "partialFingerprints": {
            "blindspotFinding/v1": finding.id,
            "primaryLocationLineHash": f"{finding.id}:1",  # The only one that GitHub matches on.
        },
        "properties": finding.model_dump(include=_PROPERTIES | rating),
    }
    if finding.references:
        result["relatedLocations"] = [
            {
                "id": at,
                "message": _message(one.quote),
                **_location(whole_path(report, one), one.line),
            }
            for at, one in enumerate(finding.references, 1)
        ]
    return result


def _location(path: str, line: int) -> dict[str, Any]:
    file = PurePath("draft.md" if path == "-" else path)
    uri = file.as_uri() if file.is_absolute() else quote(file.as_posix(), errors="replace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}


def _message(text: str) -> dict[str, str]:
    """In SARIF, brackets make links and braces make placeholders."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}
