"""Dates as people write them in a decision's header."""

import re
from datetime import date

from dateutil import parser

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = re.compile(
    r"(?<!\d)(?:\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|{_DAY}[ -]{_MONTH},?[ -]\d{{4}}|{_MONTH}[ -]{_DAY},? \d{{4}})(?!\d)",
    re.I,
)


def first_date(text: str) -> date | None:
    """The first whole date in the text. 03/04/2024 could be either of two days, so it is None."""
    if not (found := DATE.search(text)):
        return None
    written = re.sub(" ?[年月] ?", "-", found[0]).removesuffix("日")
    year_first = written[:4].isdigit()
    try:
        day = parser.parse(written).date()
        if year_first or day == parser.parse(written, dayfirst=True).date():
            return day
    except ValueError:
        pass
    return None
