"""The product's own words. English stands in the code; `words.ja.toml` translates it."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.constitution import constitution
from blindspot.core.report import Finding, Lookup, Report, is_open, is_serious, is_undecided

LABELS = {
    "critical": "Critical",
    "high": "High",
    "medium": "Medium",
    "low": "Low",
    "block": "Stop and rethink",
    "revise_adr": "Revise the decision",
    "add_to_risks": "Add to risks",
    "monitor": "Keep watch",
    "devil_advocate": "Devil's Advocate",
    "premortem": "Pre-mortem",
    "adjacent_domain": "Adjacent Domain",
    "fact_checker": "Fact-checker",
    "judge": "Judge",
    "technical": "Technical",
    "operational": "Operational",
    "organisational": "Organisational",
    "external": "External",
    "precedent": "Precedent",
    "own_record": "Your own record",
    "repository": "Repository",
    "confirmed": "Confirmed by the repository",
    "unchecked": "Not confirmed by the repository",
    "open": "Open",
    "accepted": "Accepted",
    "dismissed": "Dismissed",
    "addressed": "Addressed",
    "fixed": "Fixed",
    "new": "New",
    "still_open": "Still open",
    "duplicate": "Duplicate",
    "already_covered": "Already covered",
    "already_handled": "Already handled in the repository",
    "generic": "Too generic",
    "garbled": "Garbled",
    "unsupported": "Cites a figure or source that it was not given",
    "over_cap": "Over the limit of 10",
    "unchanged": "About unchanged text",
    "replaced": "From an earlier run",
    "withdrawn": "Withdrawn",
    "own": "Added by a person",
    "recorded": "Recorded in the draft",
    "reworded": "Reworded by a person",
    "concedes": "The model concedes",
    "holds": "The model holds to it",
    "narrows": "The model narrows it",
    "complete": "Complete",
    "partial": "Partial",
    "unjudged": "Not judged",
    "skipped": "Skipped",
    "waiting": "Waiting",
    "running": "Running",
    "retrying": "Retrying",
    "done": "Done",
    "cached": "Cached",
    "failed": "Failed",
}
HELP = {
    "critical": "Could lose data, money or trust for good, and is likely.",
    "high": "Could force this decision to be reversed.",
    "medium": "A real cost that the team can live with.",
    "low": "An annoyance, or unlikely.",
    "block": "Do not go ahead as written. This is still only advice.",
    "revise_adr": "The decision itself should change.",
    "add_to_risks": "The decision can stand, but should own this risk.",
    "monitor": "Nothing to do yet; watch for it.",
    "devil_advocate": "Argues against the decision.",
    "premortem": "Imagines that it failed, and asks why.",
    "adjacent_domain": "Looks up how similar decisions went wrong.",
    "fact_checker": "Checks the draft and the other critics against your repository.",
    "judge": "Merges, filters and ranks the findings.",
}
STATUS_NOTES = {
    "partial": "This review is partial: a critic failed, so findings may be missing. "
    "Run it again to repeat only what failed.",
    "unjudged": "These findings were not judged: the Judge failed, so they are unranked and may "
    "repeat each other or the draft. Run it again to repeat only what failed.",
    "skipped": "This review was skipped: every critic failed, so the draft was not reviewed. "
    "That says nothing about its quality. Mend the cause below, then run it again.",
}


@functools.cache
def japanese() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".ja.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Words:
    language: str

    def __call__(self, text: str, **values: object) -> str:
        text = japanese().get(text, text) if self.language == "ja" else text
        return text.format(**values) if values else text

    def label(self, key: str) -> str:
        """The plain name of a severity, node, state, category or perspective."""
        name = LABELS.get(key) or (constitution()[key].name if key in constitution() else None)
        return self(name) if name else key

    def severity(self, finding: Finding) -> str:
        return self.label(finding.severity) if finding.rated else self("Not rated")

    def action(self, finding: Finding) -> str:
        """What the Judge advises doing about a finding, or that it has not ruled on it."""
        return self.label(finding.actionability if finding.judged else "unjudged")

    def state(self, finding: Finding) -> str:
        triage = finding.triage
        return self.label("fixed" if triage.resolution == "fixed" else triage.state)

    def origin(self, finding: Finding) -> str:
        """Who raised it, and from which angle."""
        return " · ".join(map(self.label, [*finding.sources, finding.category]))

    def author(self, finding: Finding) -> str:
        """Empty for a model's own words."""
        if finding.original:
            return self.label("reworded")
        return "" if finding.sources else self.label(finding.category)

    def decider(self, finding: Finding) -> str:
        """Empty for a person's own decision."""
        phrases = {
            "agent": self("by an agent"),
            "pull_request": self("in the pull request"),
            "model": self("by the model, from your edit"),
            "draft": self("in the draft"),
        }
        return phrases.get(finding.triage.by or "", "")

    def terms(self, finding: Finding) -> list[tuple[str, str]]:
        """An accepted risk's owner, date and warning sign, as far as they are set."""
        if not (terms := finding.triage.state == "accepted" and finding.triage.acceptance):
            return []
        named = {
            self("Owner"): terms.owner,
            self("Look again"): str(terms.look_again or ""),
            self("Early warning"): terms.warning_sign,
        }
        return [(name, value) for name, value in named.items() if value]

    def unread(self, counts: dict[str, int]) -> str:
        phrases = {
            "pictures": "pictures ({count})",
            "hidden_lines": "lines of comments, front matter or pasted reports ({count})",
        }
        return "; ".join(self(phrases[what], count=count) for what, count in counts.items())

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
        """Sizes are in bytes."""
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
        waiting = list(filter(is_undecided, report.findings))
        serious, still_there = sum(map(is_serious, waiting)), sum(map(is_open, report.findings))
        if not waiting:
            text = self("No finding is open.")
        elif not serious and not all(finding.rated for finding in waiting):
            text = self(
                "Possible blind spots open: {count}. Severity is not rated.", count=len(waiting)
            )
        elif len(waiting) == 1 and serious:
            text = self("1 possible blind spot is open, and it is serious.")
        elif len(waiting) == 1:
            text = self("1 possible blind spot is open, and it is not serious.")
        else:
            text = self(
                "{count} possible blind spots are open, {serious} of them serious."
                if serious
                else "{count} possible blind spots are open, none of them serious.",
                count=len(waiting),
                serious=serious,
            )
        beside = {
            "{count} accepted.": still_there - len(waiting),
            "{count} closed.": len(report.findings) - still_there,
        }
        return " ".join([text, *(self(phrase, count=n) for phrase, n in beside.items() if n)])
