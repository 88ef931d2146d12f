"""Labels and sentences that every front end shares, in the reader's language."""

from dataclasses import dataclass

from blindspot.core.constitution import constitution
from blindspot.core.messages import Message, translated
from blindspot.core.report import (
    Finding,
    Lookup,
    Report,
    is_accepted,
    is_closed,
    is_open,
    is_serious,
)

LABELS = {
    "critical": Message("Critical"),
    "high": Message("High"),
    "medium": Message("Medium"),
    "low": Message("Low"),
    "block": Message("Stop and rethink"),
    "revise_adr": Message("Revise the decision"),
    "add_to_risks": Message("Add to risks"),
    "monitor": Message("Keep watch"),
    "devil_advocate": Message("Devil's Advocate"),
    "premortem": Message("Pre-mortem"),
    "adjacent_domain": Message("Adjacent Domain"),
    "fact_checker": Message("Fact-checker"),
    "judge": Message("Judge"),
    "technical": Message("Technical"),
    "operational": Message("Operational"),
    "organisational": Message("Organisational"),
    "external": Message("External"),
    "precedent": Message("Precedent"),
    "own_record": Message("Your own record"),
    "repository": Message("Repository"),
    "confirmed": Message("Its premise is in the code"),
    "open": Message("Open"),
    "accepted": Message("Accepted"),
    "dismissed": Message("Dismissed"),
    "addressed": Message("Addressed"),
    "fixed": Message("Fixed"),
    "new": Message("New"),
    "still_open": Message("Still open"),
    "duplicate": Message("Duplicate"),
    "already_covered": Message("Already covered"),
    "already_handled": Message("Already handled in the repository"),
    "generic": Message("Too generic"),
    "slight": Message("Too slight to act on"),
    "shown": Message("Shown"),
    "forecast": Message("Forecast"),
    "garbled": Message("Garbled"),
    "unsupported": Message("Cites a figure or source that it was not given"),
    "over_cap": Message("Over the limit of 10"),
    "unchanged": Message("About unchanged text"),
    "replaced": Message("From an earlier run"),
    "withdrawn": Message("Withdrawn"),
    "own": Message("Added by a person"),
    "recorded": Message("Recorded in the draft"),
    "reworded": Message("Reworded by a person"),
    "concedes": Message("The model concedes"),
    "holds": Message("The model holds to it"),
    "narrows": Message("The model narrows it"),
    "complete": Message("Complete"),
    "partial": Message("Partial"),
    "unjudged": Message("Not judged"),
    "skipped": Message("Skipped"),
    "waiting": Message("Waiting"),
    "running": Message("Running"),
    "retrying": Message("Retrying"),
    "done": Message("Done"),
    "cached": Message("Cached"),
    "failed": Message("Failed"),
}
HELP = {
    "critical": Message("Could lose data, money or trust for good, and is likely."),
    "high": Message("Could force this decision to be reversed."),
    "medium": Message("A real cost that the team can live with."),
    "low": Message("An annoyance, or unlikely."),
    "block": Message("Do not go ahead as written. This is still only advice."),
    "revise_adr": Message("The decision itself should change."),
    "add_to_risks": Message("The decision can stand, but should own this risk."),
    "monitor": Message("Nothing to do yet; watch for it."),
    "shown": Message("The repository contradicts the draft, or holds something that it breaks."),
    "forecast": Message("An objection that the repository does not prove."),
    "devil_advocate": Message("Argues against the decision."),
    "premortem": Message("Imagines that it failed, and asks why."),
    "adjacent_domain": Message("Looks up how similar decisions went wrong."),
    "fact_checker": Message("Checks the draft and the other critics against your repository."),
    "judge": Message("Merges, filters and ranks the findings."),
}
STATUS_NOTES = {
    "partial": Message(
        "This review is partial: a critic failed, so findings may be missing. Run it again to "
        "repeat only what failed."
    ),
    "unjudged": Message(
        "These findings were not judged: the Judge failed, so they are unranked and may repeat "
        "each other or the draft. Run it again to repeat only what failed."
    ),
    "skipped": Message(
        "This review was skipped: every critic failed, so the draft was not reviewed. That says "
        "nothing about its quality. Mend the cause below, then run it again."
    ),
}


def severity_name(finding: Finding) -> Message:
    return LABELS[finding.severity] if finding.rated else Message("Not rated")


def state_name(finding: Finding) -> Message:
    triage = finding.triage
    return LABELS["fixed" if triage.resolution == "fixed" else triage.state]


@dataclass(frozen=True)
class Side:
    """One half of “the draft says X; the code says Y”."""

    lead: str
    quote: str = ""
    place: str = ""

    def __str__(self) -> str:
        said = f"{self.lead}: {self.quote}" if self.quote else self.lead
        return f"{said} ({self.place})" if self.place else said


@dataclass(frozen=True)
class Words:
    """Translates into one language. An instance is usually named `t`."""

    language: str

    def __call__(self, text: str, /, **values: object) -> str:
        """Translates a Message, or the template `text` filled with `values`."""
        message = text if isinstance(text, Message) else Message(text, **values)
        return translated(message, self.language)

    def label(self, key: str) -> str:
        """Returns the plain name of a severity, node, state, category or perspective."""
        name = LABELS.get(key) or (constitution()[key].name if key in constitution() else None)
        return self(name) if name else key.replace("_", " ").capitalize()

    def severity(self, finding: Finding) -> str:
        return self(severity_name(finding))

    def action(self, finding: Finding) -> str:
        """Says what the Judge advises doing about a finding, or that it has not ruled on it."""
        return self.label(finding.actionability if finding.judged else "unjudged")

    def state(self, finding: Finding) -> str:
        return self(state_name(finding))

    def outcome(self, finding: Finding) -> str:
        """Says what was decided on a finding, and by whom unless it was a person."""
        return f"{self.state(finding)} {self.decider(finding)}".rstrip()

    def kind(self, finding: Finding, report: Report) -> str:
        """Says whether a finding is shown or a forecast. With no repository, all are forecasts."""
        return self.label(finding.kind) if report.repository or finding.kind == "shown" else ""

    def premise(self, finding: Finding) -> str:
        """Says that the repository bears out a forecast's premise, if it does."""
        is_borne_out = finding.kind == "forecast" and finding.check == "confirmed"
        return self.label("confirmed") if is_borne_out else ""

    def contrast(self, finding: Finding, folder: str = "") -> list[Side]:
        """Returns what the draft says and what the code says, or nothing for a forecast.

        `folder` leads from the top of the repository to where the references' paths start.
        """
        if finding.kind != "shown":
            return []
        draft = Side(self("The draft is silent"))
        if anchor := finding.anchor:
            line = self("Line {line}", line=anchor.line)
            draft = Side(self("The draft says"), anchor.quote, line)
        if not finding.references:
            return [draft, Side(self("No match in the repository for"), finding.searches[0])]
        first = finding.references[0]
        return [draft, Side(self("The code says"), first.quote, folder + first.place)]

    def origin(self, finding: Finding) -> str:
        """Says who raised a finding, and from which angle."""
        return " · ".join(map(self.label, [*finding.sources, finding.category]))

    def author(self, finding: Finding) -> str:
        """Says that a person wrote or reworded a finding. It is empty for a model's words."""
        if finding.original:
            return self.label("reworded")
        return "" if finding.sources else self.label(finding.category)

    def decider(self, finding: Finding) -> str:
        """Says who decided on a finding. It is empty for a person's own decision."""
        phrases = {
            "agent": self("by an agent"),
            "pull_request": self("in the pull request"),
            "model": self("by the model, from your edit"),
            "draft": self("in the draft"),
        }
        return phrases.get(finding.triage.by or "", "")

    def terms(self, finding: Finding) -> list[tuple[str, str]]:
        """Returns an accepted risk's owner, date and warning sign, as far as they are set."""
        if not (terms := finding.triage.state == "accepted" and finding.triage.acceptance):
            return []
        named = {
            self("Owner"): terms.owner,
            self("Look again"): str(terms.look_again or ""),
            self("Early warning"): terms.warning_sign,
        }
        return [(name, value) for name, value in named.items() if value]

    def unread(self, counts: dict[str, int]) -> str:
        """Lists what was left unread in a draft, from the count of each kind."""
        phrases = {
            "pictures": self("pictures ({count})", count=counts.get("pictures")),
            "front_matter_fields": self(
                "fields of front matter that are not metadata ({count})",
                count=counts.get("front_matter_fields"),
            ),
            "lost_words": self(
                "words in charts, drawings or other objects ({count})",
                count=counts.get("lost_words"),
            ),
            "margin_words": self(
                "words in comments, page headers or navigation ({count})",
                count=counts.get("margin_words"),
            ),
            "hidden_lines": self(
                "lines of comments, front matter or pasted reports ({count})",
                count=counts.get("hidden_lines"),
            ),
        }
        return "; ".join(phrases[kind] for kind in counts)

    def lookup(self, lookup: Lookup) -> str:
        if lookup.kind == "read":
            text = self("Read {what}", what=lookup.asked)
        else:
            text = self("Searched for {what}", what=lookup.asked)
        notes = []
        if lookup.found is None:
            notes.append(self("failed"))
        elif lookup.kind == "search":
            notes.append(self("files: {count}", count=lookup.found))
        if lookup.not_searched:
            reasons = {
                "absent": self("files missing from the checkout"),
                "submodule": self("submodules"),
                "lfs": self("Git LFS files"),
                "too_large": self("files over 2 MB"),
                "unreadable": self("unreadable files"),
                "timed_out": self("everything, as it ran out of time"),
                "cut": self("the files past its limit"),
            }
            missed = ", ".join(reasons[gap] for gap in lookup.not_searched)
            notes.append(self("not covered: {what}", what=missed))
        return f"{text} ({'; '.join(notes)})" if notes else text

    def download(self, model: str, size: int | None, fallback_size: int | None) -> str:
        """Says that a model must be downloaded first. Sizes are in bytes."""
        parts = [self("{model} is not on this machine yet, and is downloaded once.", model=model)]
        if size:
            parts.append(self("It is about {size} GB.", size=f"{size / 1e9:.1f}"))
        if fallback_size:
            larger = f"{fallback_size / 1e9:.1f}"
            parts.append(self("Where no ready build is served, it is {size} GB.", size=larger))
        return " ".join(parts)

    def tally(self, report: Report) -> str:
        if report.status == "skipped":
            return self("The draft was not reviewed.")
        if not report.findings:
            return self("No finding was kept. That does not prove the decision sound.")
        waiting = list(filter(is_open, report.findings))
        serious = sum(map(is_serious, waiting))
        shown = sum(finding.kind == "shown" for finding in waiting)
        unrated = sum(not finding.rated for finding in waiting)
        if not waiting:
            text = self("No finding is open.")
        elif shown and len(waiting) == 1:
            text = self("1 finding is open, and the code shows it.")
        elif shown:
            text = self(
                "{count} findings are open: {shown} shown by the code, {forecast} forecast.",
                count=len(waiting),
                shown=shown,
                forecast=len(waiting) - shown,
            )
        elif unrated == len(waiting):
            text = self(
                "Possible blind spots open: {count}. Severity is not rated.", count=len(waiting)
            )
        elif unrated:
            text = self("Possible blind spots open: {count}.", count=len(waiting))
        elif len(waiting) == 1 and serious:
            text = self("1 possible blind spot is open, and it is serious.")
        elif len(waiting) == 1:
            text = self("1 possible blind spot is open, and it is not serious.")
        elif serious:
            text = self(
                "{count} possible blind spots are open, {serious} of them serious.",
                count=len(waiting),
                serious=serious,
            )
        else:
            text = self(
                "{count} possible blind spots are open, none of them serious.", count=len(waiting)
            )
        sentences = [text]
        if serious and (shown or unrated):
            sentences.append(self("{count} serious.", count=serious))
        if 0 < unrated < len(waiting):
            sentences.append(self("{count} not rated.", count=unrated))
        if accepted := sum(map(is_accepted, report.findings)):
            sentences.append(self("{count} accepted.", count=accepted))
        if closed := sum(map(is_closed, report.findings)):
            sentences.append(self("{count} closed.", count=closed))
        return " ".join(sentences)
