"""What Settings calls each prompt. One that has the name of its critic needs no row here."""

from blindspot.core.messages import Message
from blindspot.core.report import CRITICS
from blindspot.core.words import LABELS, Words

_TITLES = {
    "system": Message("What every reviewer is told first"),
    "gate1-da": LABELS["devil_advocate"],
    "gate1-pm": LABELS["premortem"],
    "gate1-ad": LABELS["adjacent_domain"],
    "gate1-fc": LABELS["fact_checker"],
    "gate1-fc-lookups": Message("Fact-checker: asking for lookups"),
    "gate1-fc-others": Message("Fact-checker: looking up the forecasts"),
    "gate1-fc-leads": Message("Fact-checker: its last lookups"),
    "gate1-fc-findings": Message("Fact-checker: giving its findings"),
    "gate1-fc-check": Message("Fact-checker: ruling on the forecasts"),
    "gate1-judge": LABELS["judge"],
    "gate1-judge-shown": Message("Judge: weighing what the repository shows"),
    "gate1-severity": Message("Judge: is a finding serious?"),
    "carry-over": Message("Comparing a revision with the one before"),
    "reply": Message("Answering a reply"),
    "reply-checked": Message("Answering a reply, with the repository"),
    "suggest-wording": Message("Suggesting wording"),
    "warning-sign": Message("Proposing an early warning"),
    "brief": Message("Writing the brief"),
    "check-system": Message("Check of a change: the task"),
    "check-pick": Message("Check of a change: picking decisions"),
    "check-lookups": Message("Check of a change: asking for lookups"),
    "check-rule": Message("Check of a change: the ruling"),
    "audit-system": Message("Audit: the task"),
    "audit-lookups": Message("Audit: asking for lookups"),
    "audit-verdict": Message("Audit: the verdict"),
}


def prompt_titles(names: list[str], t: Words) -> dict[str, str]:
    """Returns what each prompt is for, with its file's name, in the order of a review."""
    titles = {}
    named_after_critics = {critic: t.label(critic) for critic in CRITICS}
    for name, title in (_TITLES | named_after_critics).items():
        titles[name] = t(title)
        titles[f"{name}.compact"] = t("{prompt}, for small models", prompt=t(title))
    known = {name: f"{title} ({name})" for name, title in titles.items() if name in names}
    return known | {name: name for name in names if name not in known}
