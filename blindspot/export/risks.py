"""Risks across decisions, as a table, JSON or a spreadsheet."""

import json
from datetime import date

from blindspot.core.report import Frozen, Severity
from blindspot.core.words import Words
from blindspot.export.csv import spreadsheet
from blindspot.export.safe import safe


class Risk(Frozen):
    """`review` is the id of the stored review that lists it, if any does.

    One that is not `accepted` is only stated, in a Risks section of its decision.
    """

    look_again: date | None
    due: bool
    severity: Severity | None
    title: str
    owner: str
    warning_sign: str
    reason: str
    decision: str
    path: str
    line: int | None
    review: str | None
    accepted: bool = True

    @property
    def is_untended(self) -> bool:
        """Whether it is only stated, with no owner and no date. Such risks are listed apart."""
        return not (self.accepted or self.owner or self.look_again)


def to_markdown(risks: list[Risk], language: str = "en") -> str:
    t = Words(language)
    text = _tended([risk for risk in risks if not risk.is_untended], t)
    if untended := [risk for risk in risks if risk.is_untended]:
        rows = [[safe(risk.title), safe(_decision_of(risk))] for risk in untended]
        heading = t("Stated with no owner or date ({count})", count=len(untended))
        text += f"\n## {heading}\n\n{_table([t('Risk'), t('Decision')], rows)}"
    return text


def _tended(risks: list[Risk], t: Words) -> str:
    if not risks:
        return t("No accepted risk was found.") + "\n"
    header = [
        t("Look again"),
        t("Severity"),
        t("Risk"),
        t("Owner"),
        t("Early warning"),
        t("Decision"),
    ]
    rows = []
    for risk in risks:
        when = f"**{risk.look_again} ({t('due')})**" if risk.due else str(risk.look_again or "-")
        texts = (risk.title, risk.owner, risk.warning_sign, _decision_of(risk))
        rows.append([when, t.label(risk.severity or "-"), *(safe(text) or "-" for text in texts)])
    return _table(header, rows)


def _decision_of(risk: Risk) -> str:
    place = f"{risk.path}:{risk.line}" if risk.line else risk.path
    return f"{risk.decision} ({place})" if place else risk.decision


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def to_json(risks: list[Risk]) -> str:
    rows = [risk.model_dump(mode="json") for risk in risks]
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def to_csv(risks: list[Risk]) -> str:
    rows = ({name: "" if value is None else value for name, value in risk} for risk in risks)
    return spreadsheet(list(Risk.model_fields), rows)
