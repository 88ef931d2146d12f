"""The Blind-spot Report to paste into a pull request."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from blindspot.core.report import (
    Citation,
    Finding,
    Reference,
    Report,
    SetAside,
    is_open,
    is_undecided,
    models_of,
)
from blindspot.core.text import shorten
from blindspot.core.words import STATUS_NOTES, Words
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.export.carried import state_comment, tick_comment
from blindspot.export.paths import without_local_paths
from blindspot.export.safe import cited, line_link, safe, web_link, whole_path
from blindspot.triage.standing import Standing

# GitHub takes 65,536 characters for a whole description; the rest is left to its author.
DEFAULT_LIMIT = 60_000
_DOTS = {"critical": "🔴", "high": "🟠", "medium": "🔵", "low": "⚪"}


@dataclass(frozen=True)
class Size:
    """The length of each detail, next step and title, and of the wording in the hidden state."""

    detail: int = 2000
    step: int = 2000
    title: int = 160
    state: int | None = None


# Tried in turn. What is shown gives way first, since the state is what can bring it back.
_SIZES = [
    *(Size(), Size(600, 600), Size(250, 250), Size(0, 160), Size(0, 0)),
    *(Size(0, 0, 160, 160), Size(0, 0, 60, 80), Size(0, 0, 12, 24)),
]


def to_markdown(
    standing: Standing,
    path: str = "",
    shown: list[Finding] | None = None,
    limit: int = DEFAULT_LIMIT,
) -> str:
    """`shown` is the filtered list, if there is one. Only a whole report carries its state."""
    report = standing.report
    is_whole = report.status != "skipped" and (shown is None or len(shown) == len(report.findings))
    name = "" if ".." in path.split("/") else path  # It would name a folder outside the project.
    entries = {name or report.draft_hash[:12]: standing} if is_whole else {}

    def build(size: Size) -> str:
        return block([Section(report, size).text(shown)], entries, size, report.language)

    return fitted(build, limit)


def fitted(build: Callable[[Size], str], limit: int) -> str:
    """Details give way before titles do, and a finding never does."""
    for size in _SIZES:
        if len(text := build(size)) <= limit:
            break
    return text


def block(parts: list[str], entries: dict[str, Standing], size: Size, language: str) -> str:
    t = Words(language)
    notes = [t("This is advice from a model, not a gate. A person decides.")]
    if any(any(map(is_undecided, entry.report.findings)) for entry in entries.values()):
        notes.append(t("Tick a finding to dismiss it."))
    if size != _SIZES[0] or any(entry.shortened_for for entry in entries.values()):
        notes.append(t("Details were shortened to fit."))
    state = f"\n\n{state_comment(entries, size.state)}" if entries else ""
    body = "\n\n".join(parts)
    return (
        f"{REPORT_START}\n## Blind-spot Report\n\n{body}\n\n<sub>{' '.join(notes)}</sub>{state}\n"
        f"{REPORT_END}\n"
    )


class Section:
    """One draft's part of a report. `site` is the repository's address, for links to its lines."""

    def __init__(self, report: Report, size: Size, site: str = "") -> None:
        self.report, self.t = without_local_paths(report), Words(report.language)
        self.size, self.site = size, site

    def text(self, shown: list[Finding] | None = None, path: str = "") -> str:
        report, t = self.report, self.t
        findings = [f for f in report.findings if shown is None or f in shown]
        waiting = list(filter(is_undecided, findings))
        accepted = [f for f in findings if is_open(f) and not is_undecided(f)]
        closed = [f for f in findings if not is_open(f)]
        parts = [heading(t, shorten(report.title or "", self.size.title), path)]
        parts += self._warnings()
        if report.summary and self.size.step:
            parts.append(f"**{t('Summary')}:** {safe(report.summary)}")
        parts.append(f"**{t.tally(report)}**")
        if len(findings) != len(report.findings):
            filtered = "Filtered: {shown} of {total} findings are shown."
            parts.append(f"*{t(filtered, shown=len(findings), total=len(report.findings))}*")
        parts.append("\n".join(map(self._task, waiting)))
        if accepted:
            parts += [f"#### {t('Accepted risks')}", "\n".join(map(self._risk, accepted))]
        details = [*map(self._details, waiting + accepted), self._answered()] * bool(
            self.size.detail
        )
        parts.append(_fold(t("Details"), [*details, self._how_it_was_made()]))
        if closed:
            name = t("Fixed or dismissed ({count})", count=len(closed))
            parts.append(_fold(name, ["\n".join(map(self._closed, closed))]))
        return "\n\n".join(filter(None, parts))

    def _cut(self, text: str | None, length: int) -> str:
        return safe(shorten(text or "", length))

    def _name(self, finding: Finding) -> str:
        return f"{finding.number}. {self._cut(finding.title, self.size.title)}"

    def _warnings(self) -> Iterator[str]:
        report, t = self.report, self.t
        if report.status in STATUS_NOTES:
            errors = {name: node.error for name, node in report.nodes.items() if node.error}
            causes = (f"- {t.label(name)}: {safe(error)}" for name, error in errors.items())
            yield "> ⚠️ " + "\n> ".join([f"**{t(STATUS_NOTES[report.status])}**", *causes])
        for warning in report.warnings:
            yield f"> ⚠️ {safe(warning)}"

    def _task(self, finding: Finding) -> str:
        t = self.t
        severity = f"{_DOTS[finding.severity]} {t.severity(finding)} · " * finding.rated
        labels = [t.label("new") * (finding.triage.change == "new"), safe(t.author(finding))]
        labels.append(t("Reopened by an agent") * (finding.triage.by == "agent"))
        first = " · ".join([f"{severity}**{self._name(finding)}**", *filter(None, labels)])
        places = [t("Line {line}", line=finding.anchor.line)] if finding.anchor else []
        places += map(self._place(finding), finding.references[:1])
        # A small model gives no next step, and its title alone is only a topic.
        step = self._cut(finding.suggested_action or finding.evidence, self.size.step)
        second = " ".join(filter(None, [step, f"<sub>{' · '.join(places)}</sub>" * bool(places)]))
        below = f"<br>{second}" if second and self.size.step else ""
        return f"- [ ] {first}{below} {tick_comment(self.report, finding)}"

    def _risk(self, finding: Finding) -> str:
        t, length = self.t, self.size.step or self.size.title
        terms = dict(t.terms(finding))
        owner = self._cut(terms.pop(t("Owner"), t("None")), length)
        first = f"**{self._name(finding)}** · {t.severity(finding)} · {t('Owner')}: {owner}"
        more = {t("Reason"): finding.triage.reason} | terms
        second = [f"{name}: {self._cut(text, length)}" for name, text in more.items() if text]
        second += filter(None, [t.decider(finding) and f"{t.state(finding)} {t.decider(finding)}"])
        return f"- {first}{'<br>' * bool(second)}{' · '.join(second)}"

    def _closed(self, finding: Finding) -> str:
        t, triage = self.t, finding.triage
        proof = triage.addressed_by
        why = triage.reason or (proof and f"“{proof.quote}” ({t('Line {line}', line=proof.line)})")
        said = f": {self._cut(why, self.size.detail or self.size.title)}" if why else ""
        by = f" <sub>{t.decider(finding)}</sub>" if t.decider(finding) else ""
        line = f"~~{self._name(finding)}~~ · {t.severity(finding)} · {t.state(finding)}{said}{by}"
        if triage.state == "dismissed":
            return f"- [x] {line} {tick_comment(self.report, finding)}"
        return f"- {line}"

    def _place(self, finding: Finding) -> Callable[[Reference], str]:
        def place(reference: Reference) -> str:
            name = safe(f"{whole_path(self.report, reference)}:{reference.line}")
            link = line_link(self.site, self.report, finding, reference)
            return f"[{name}]({link})" if link else name

        return place

    def _details(self, finding: Finding) -> str:
        t, length = self.t, self.size.detail
        facts = [t.action(finding)] * finding.rated + [safe(t.origin(finding))]
        if self.report.repository and finding.sources:
            facts.append(t.label(finding.check))
        if (judged := finding.triage.judged_severity) not in (None, finding.severity):
            facts.append(t("Severity changed from {severity}", severity=t.label(judged or "")))
        if finding.triage.change == "still_open" and is_undecided(finding):
            facts.append(t.label("still_open"))
        head = f"**{self._name(finding)}**<br>{self._cut(finding.evidence, length)}"
        shown = (f"- {line}" for line in self._shown_by(finding))
        return "\n".join([f"{head} <sub>{' · '.join(facts)}</sub>", *shown])

    def _shown_by(self, finding: Finding) -> Iterator[str]:
        t, length = self.t, self.size.detail
        if anchor := finding.anchor:
            yield f"{t('Line {line}', line=anchor.line)}: “{self._cut(anchor.quote, length)}”"
        for reference in finding.references:
            place = self._place(finding)(reference)
            yield f"{t('Repository')}: {place} “{self._cut(reference.quote, length)}”"
        if finding.searches:
            searches = self._cut("; ".join(finding.searches), length)
            yield f"{t('No match in the repository for')}: {searches}"
        for citation in finding.citations:
            yield f"{t('Source')}: {self._citation(citation)}"

    def _citation(self, citation: Citation) -> str:
        link, length = web_link(citation), self.size.detail
        return (
            f"[{self._cut(citation.title, length)}]({link})"
            if link
            else self._cut(cited(citation), length * 2)
        )

    def _answered(self) -> str:
        """The worries that the repository has already answered."""

        def line(finding: SetAside) -> str:
            places = ", ".join(map(self._place(finding), finding.references[:2]))
            return f"- “{self._cut(finding.title, self.size.title)}” {places}"

        lines = [line(f) for f in self.report.set_aside if f.reason == "already_handled"]
        return "\n".join([f"**{self.t.label('already_handled')}**", *lines]) if lines else ""

    def _how_it_was_made(self) -> str:
        t, read = self.t, self.report.repository
        facts = list(provenance(self.report, t))
        if read and read.files and self.size.detail:
            sent = t("Text was sent from {count} files", count=len(read.files))
            facts.append(f"{sent}: {shorten(', '.join(read.files), self.size.detail * 8)}")
        return f"<sub>{safe(' · '.join(facts))}</sub>"


def heading(t: Words, title: str, path: str) -> str:
    name = " ".join(filter(None, [safe(title), path and f"<sub>{safe(path)}</sub>"]))
    return name and f"### {t('Draft')}: {name}"


def _fold(name: str, parts: Iterable[str]) -> str:
    inside = "\n\n".join(filter(None, parts))
    return f"<details><summary>{name}</summary>\n\n{inside}\n\n</details>"


def provenance(report: Report, t: Words) -> Iterator[str]:
    yield f"{t('Models')}: {', '.join(shorten(model, 120) for model in models_of(report))}"
    yield f"{t('Perspectives')}: {', '.join(map(t.label, report.perspectives))}"
    yield f"{t('Seed')}: {report.seed}"
    if report.set_aside:
        yield f"{t('Set aside')}: {len(report.set_aside)}"
    if read := report.repository:
        commit = f" ({t('commit {commit}', commit=read.commit[:12])})" if read.commit else ""
        yield f"{t('Repository')}: {shorten(f'{read.name}/{read.folder}'.rstrip('/'), 200)}{commit}"
    if report.queries:
        yield f"{t('Web searches')}: {'; '.join(report.queries)}"
    yield from dict.fromkeys(t(note) for node in report.nodes.values() for note in node.notes)
