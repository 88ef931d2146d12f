"""Giving an export its warnings in the language of its report."""

from blindspot.core.messages import translated
from blindspot.core.report import Report, with_messages


def in_own_language(report: Report) -> Report:
    """Returns the report with its warnings, errors and notes in the language of its findings."""
    return with_messages(report, lambda text: translated(text, report.language))
