"""Deciding on a finding, rating it and rewording it."""

from datetime import date

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import SEVERITIES, Acceptance, Severity
from blindspot.core.words import Words
from blindspot.service import decisions, revising, stored
from blindspot.triage.records import Decision
from blindspot.ui.workbench.action import Action, handler


@handler
def accept(action: Action, t: Words) -> str:
    return _decide(action, t, "accept")


@handler
def dismiss(action: Action, t: Words) -> str:
    return _decide(action, t, "dismiss", action.fields.get("reason", action.value))


@handler
def fixed(action: Action, t: Words) -> str:
    return _decide(action, t, "fixed")


@handler
def reopen(action: Action, t: Words) -> str:
    return _decide(action, t, "reopen")


@handler
def rate(action: Action, t: Words) -> str:
    action.review = decisions.rate(action.review, action.id, _severity(action.value))
    _update_entry(action)
    return _describe_finding(action, t)


@handler
def undo(action: Action, t: Words) -> str:
    """Takes back the last change, unless a server that stopped has just done so."""
    key = action.review.report.key
    since = [one for one in stored.log(key)[action.logged :] if one.finding == action.id]
    if since and since[-1].action == "undo":
        action.review = stored.get(action.review.id) or action.review
    else:
        action.review = decisions.undo(action.review, action.id)
    return f"{t('Undone.')} {_describe_finding(action, t)}"


@handler
def restore(action: Action, t: Words) -> str:
    action.review = decisions.restore(action.review, action.id)
    return t("Restored as finding {number}.", number=action.finding.number)


@handler
def add(action: Action, t: Words) -> str:
    severity, quote = _severity(action.fields["severity"]), action.fields["quote"]
    action.review = decisions.add(action.review, action.wording, severity, quote)
    return t("Your finding is added.")


@handler
def reword(action: Action, t: Words) -> str:
    action.review = decisions.reword(action.review, action.id, action.wording)
    _update_entry(action)
    return t("The finding is reworded.")


@handler
def narrow(action: Action, t: Words) -> str:
    """Takes the narrower wording that the model offered in answer to a reply."""
    if narrowed := action.finding.exchanges[int(action.value)].narrowed:
        action.review = decisions.reword(action.review, action.id, narrowed)
        _update_entry(action)
    return t("The finding is reworded.")


@handler
def terms(action: Action, t: Words) -> str:
    """Saves an accepted risk's terms and, if the value is `record`, writes it into the draft."""
    try:
        when = (
            date.fromisoformat(action.fields["look_again"]) if action.fields["look_again"] else None
        )
    except ValueError:
        raise BlindspotError(Message("That is not a date; write it as YYYY-MM-DD.")) from None
    given = Acceptance.model_validate(action.fields | {"look_again": when})
    if action.finding.triage.state != "accepted":  # Saving as one moves on must decide nothing.
        raise BlindspotError(
            Message("That finding is no longer accepted; accept it to keep these terms.")
        )
    action.review = decisions.accept(action.review, action.id, given)
    if action.value != "record":
        return t("Saved.")
    action.state.change(revising.with_risk(action.review, action.id, action.state.text))
    return t("The risk is written into the draft.")


def _decide(action: Action, t: Words, decision: Decision, reason: str = "") -> str:
    action.review = decisions.decide(action.review, action.id, decision, reason)
    return _describe_finding(action, t)


def _describe_finding(action: Action, t: Words) -> str:
    finding = action.finding
    if finding not in action.review.report.findings:
        return t("The finding is back in Set aside.")
    state = f"{t.severity(finding)}, {t.state(finding)}"
    return t("Finding {number}: {state}.", number=finding.number, state=state)


def _update_entry(action: Action) -> None:
    """Brings the finding's entry in the edited draft up to date, if it has one."""
    if revising.has_entry(action.review, action.id, action.state.text):
        action.state.change(revising.with_risk(action.review, action.id, action.state.text))


def _severity(name: str) -> Severity:
    return next((severity for severity in SEVERITIES if severity == name), "medium")
