"""The Blind-spot Report to paste into a pull request."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath

from blindspot.core.report import (
    Anchor,
    Citation,
    Finding,
    Reference,
    SetAside,
    beyond_contrast,
    is_accepted,
    is_closed,
    is_open,
)
from blindspot.core.words import STATUS_NOTES, Words
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.export.carried import (
    Entry,
    Shown,
    entry_of,
    published_aside,
    state_comment,
    tick_comment,
)
from blindspot.export.cleaning import for_readers
from blindspot.export.provenance import provenance
from blindspot.export.safe import cited, line_link, safe, web_link, whole_path, without_backticks
from blindspot.triage.state import DocumentState

# GitHub takes 65,536 characters for a whole description; the rest is left to its author.
DEFAULT_LIMIT = 60_000
_HEADING = "## Blind-spot Report"
_DOTS = {"critical": "🔴", "high": "🟠", "medium": "🔵", "low": "⚪"}


@dataclass(frozen=True)
class Size:
    """The length of each detail, next step and title."""

    detail: int = 2000
    step: int = 2000
    title: int = 160


# Tried in turn.
_SIZES = [
    *(Size(), Size(600, 600), Size(250, 250), Size(80, 160), Size(0, 160)),
    *(Size(0, 0), Size(0, 0, 60), Size(0, 0, 12)),
]


@dataclass(frozen=True)
class Part:
    """What a block shows of one draft or of the check, and the state that goes with it, if any."""

    text: str
    entry: Entry | None = None
    shortened: bool = False


def to_markdown(
    document: DocumentState,
    path: str = "",
    shown: list[Finding] | None = None,
    limit: int = DEFAULT_LIMIT,
) -> str:
    """`shown` is the filtered list, if there is one. Only a whole report carries its state."""
    language = document.report.language
    if ".." in path.split("/") or PureWindowsPath(path).anchor:
        path = ""  # It would name a folder outside the project.
    part = fitted(lambda size: Section(document, size, path).part(shown), limit, language)
    return block([part], language)


def is_visible(block: str) -> bool:
    """Whether a block shows anything to a reader."""
    return _HEADING in block


def fitted(build: Callable[[Size], Part], limit: int, language: str) -> Part:
    """The fullest part whose block fits. Details give way before titles, and no finding does."""
    for size in _SIZES:
        if len(block([part := build(size)], language)) <= limit:
            break
    return part


def block(parts: list[Part], language: str) -> str:
    """One block of a report. If no part has any text, it holds only their hidden state."""
    t = Words(language)
    entries = [part.entry for part in parts if part.entry]
    if not any(part.text for part in parts):
        return f"{REPORT_START}\n{state_comment(entries)}\n{REPORT_END}\n"
    notes = [t("This is advice from a model, not a gate. A person decides.")]
    if any(part.shortened for part in parts):
        notes.append(t("Details were shortened to fit."))
    state = f"\n\n{state_comment(entries)}" if entries else ""
    body = "\n\n".join(part.text for part in parts if part.text)
    footer = f"<sub>{' '.join(notes)}</sub>{state}"
    return f"{REPORT_START}\n{_HEADING}\n\n{body}\n\n{footer}\n{REPORT_END}\n"


class Section:
    """One draft's part of a report. Its state holds only text that went through `_shown`.

    `site` is given in a pull request: it is the repository's address, for links to its lines.
    There, the draft's `path` stands in the heading.
    """

    def __init__(
        self, document: DocumentState, size: Size, path: str, site: str | None = None
    ) -> None:
        self.report = for_readers(document.report)
        self.t = Words(self.report.language)
        shortened = document.shortened or size != Size()
        self.document = document.but(report=self.report, shortened=shortened)
        self.size, self.path, self.site, self._shown = size, path, site, Shown()

    def part(self, shown: list[Finding] | None = None, notice: str = "") -> Part:
        """`shown` is the filtered list, if there is one. `notice` is Markdown for the top."""
        findings = [f for f in self.report.findings if shown is None or f in shown]
        is_whole = self.report.status != "skipped" and findings == self.report.findings
        text = self._text(findings, published_aside(self.report) if is_whole else [], notice)
        entry = entry_of(self.document, self.path, self._shown) if is_whole else None
        return Part(text, entry, self.document.shortened)

    def _text(self, findings: list[Finding], aside: list[SetAside], notice: str) -> str:
        report, t = self.report, self.t
        waiting = list(filter(is_open, findings))
        accepted = list(filter(is_accepted, findings))
        closed = list(filter(is_closed, findings))
        path = "" if self.site is None else self._shown.add(self.path)
        parts = [heading(t, self._shown.add(report.title or "", Size().title), path), notice]
        parts += self.warnings()
        if report.summary and self.size.step:
            parts.append(f"**{t('Summary')}:** {self._cut(report.summary)}")
        parts.append(f"**{t.tally(report)}**")
        if len(findings) != len(report.findings):
            filtered = t(
                "Filtered: {shown} of {total} findings are shown.",
                shown=len(findings),
                total=len(report.findings),
            )
            parts.append(f"*{filtered}*")
        elif waiting:  # A filtered report has no state, so its ticks would do nothing.
            parts.append(what_a_tick_does(t))
        parts.append("\n".join(map(self._task, waiting)))
        if accepted:
            parts += [f"#### {t('Accepted risks')}", "\n".join(map(self._risk, accepted))]
        details = [*self._all_details(waiting + accepted), self._answered()]
        parts.append(fold(t("Details"), [*details, self._how_it_was_made()]))
        if closed:
            name = t("Fixed or dismissed ({count})", count=len(closed))
            lines = "\n".join(map(self._closed, closed))
            parts.append(fold(name, [lines, *self._all_details(closed)]))
        if aside:
            name = t("Listed earlier, and now set aside ({count})", count=len(aside))
            lines = "\n".join(f"- **{self._name(f)}** · {t.label(f.reason)}" for f in aside)
            parts.append(fold(name, [lines, *self._all_details(aside)]))
        return "\n\n".join(filter(None, parts))

    def _cut(self, text: str | None, length: int | None = None) -> str:
        """As much of the text as fits, safe to show, and noted as shown."""
        return safe(self._shown.add(text or "", length))

    def _name(self, finding: Finding) -> str:
        return f"{finding.number}. {self._title(finding)}"

    def _title(self, finding: Finding) -> str:
        return safe(without_backticks(self._shown.add(finding.title, self.size.title)))

    def warnings(self) -> Iterator[str]:
        report, t = self.report, self.t
        if report.status in STATUS_NOTES:
            errors = dict.fromkeys(node.error for node in report.nodes.values() if node.error)
            causes = (f"- {t('Cause')}: {self._cut(error)}" for error in errors)
            yield "> ⚠️ " + "\n> ".join([f"**{t(STATUS_NOTES[report.status])}**", *causes])
        for warning in report.warnings:
            yield f"> ⚠️ {self._cut(warning)}"

    def _task(self, finding: Finding) -> str:
        t = self.t
        labels = [
            f"{_DOTS[finding.severity]} {t.severity(finding)}" if finding.rated else "",
            f"**{self._name(finding)}**",
            self._kind(finding),
            "" if self.size.step else self._proof(finding),
            t.label("new") if finding.triage.change == "new" else "",
            safe(t.author(finding)),
            t("Reopened by an agent") if finding.triage.by == "agent" else "",
        ]
        lines = [" · ".join(filter(None, labels))]
        if self.size.step:
            lines += [*self._contrast(finding), self._next_step(finding)]
        return f"- [ ] {'<br>'.join(filter(None, lines))} {tick_comment(self.report, finding)}"

    def _kind(self, finding: Finding) -> str:
        name = self.t.kind(finding, self.report)
        return f"🔎 {name}" if finding.kind == "shown" else name

    def _proof(self, finding: Finding) -> str:
        """The least that keeps a finding shown in the state, where its quotes do not fit."""
        if finding.kind != "shown":
            return ""
        if finding.references:
            first = finding.references[0]
            self._shown.add(first.path)
            return f"<sub>{safe(whole_path(self.report, first))}:{first.line}</sub>"
        asked = self._cut(finding.searches[0], self.size.title)
        return f"<sub>{self.t('No match in the repository for')}: {asked}</sub>"

    def _contrast(self, finding: Finding) -> list[str]:
        """The lines that set the draft's words beside the code's. A forecast has none."""
        if finding.kind != "shown":
            return []
        draft, code = self.t.contrast(finding)
        said, found = self._cut(draft.quote, self.size.step), self._cut(code.quote, self.size.step)
        first = f"**{draft.lead}**" + (f": “{said}” <sub>{draft.place}</sub>" if said else "")
        if finding.references:
            place = self._place(finding)(finding.references[0])
            second = f"**{code.lead}**: <code>{found}</code> <sub>{place}</sub>"
        else:
            second = f"**{self.t('The code says')}**: {code.lead}: {found}"
        may_have_lost_its_quote = self.document.shortened and not said
        return [second] if may_have_lost_its_quote else [first, second]

    def _next_step(self, finding: Finding) -> str:
        t = self.t
        # A small model gives no next step, and its title alone is only a topic.
        step = self._cut(finding.suggested_action or finding.evidence, self.size.step)
        if finding.suggested_action:
            step = f"{t('Next step')}: {step}"
        if finding.anchor and finding.kind == "forecast":
            step += f" <sub>{t('Line {line}', line=finding.anchor.line)}</sub>"
        return step.lstrip()

    def _risk(self, finding: Finding) -> str:
        t, length = self.t, self.size.step or self.size.title
        terms = dict(t.terms(finding))
        owner = self._cut(terms.pop(t("Owner"), t("None")), length)
        proof = "" if self.size.detail else self._proof(finding)
        labels = [t.severity(finding), self._kind(finding), proof, f"{t('Owner')}: {owner}"]
        first = " · ".join([f"**{self._name(finding)}**", *filter(None, labels)])
        more = {t("Reason"): finding.triage.reason} | terms
        second = [f"{name}: {self._cut(text, length)}" for name, text in more.items() if text]
        if t.decider(finding):
            second.append(t.outcome(finding))
        return f"- {first}<br>{' · '.join(second)}" if second else f"- {first}"

    def _closed(self, finding: Finding) -> str:
        t, triage = self.t, finding.triage
        length = self.size.detail or self.size.title
        why = self._cut(triage.reason, length)
        if not why and (proof := triage.addressed_by):
            why = f"“{self._cut(proof.quote, length)}” ({t('Line {line}', line=proof.line)})"
        said = f": {why}" if why else ""
        by = f" <sub>{t.decider(finding)}</sub>" if t.decider(finding) else ""
        line = f"~~{self._name(finding)}~~ · {t.severity(finding)} · {t.state(finding)}{said}{by}"
        if not self.size.detail and finding.kind == "shown":
            line += f" {self._proof(finding)}"
        if triage.state == "dismissed":
            return f"- [x] {line} {tick_comment(self.report, finding)}"
        return f"- {line}"

    def _place(self, finding: Finding) -> Callable[[Reference], str]:
        def place(reference: Reference) -> str:
            self._shown.add(reference.path)
            name = safe(f"{whole_path(self.report, reference)}:{reference.line}")
            link = line_link(self.site or "", self.report, finding, reference)
            return f"[{name}]({link})" if link else name

        return place

    def _all_details(self, findings: Iterable[Finding]) -> list[str]:
        return list(map(self._details, findings)) if self.size.detail else []

    def _details(self, finding: Finding) -> str:
        t, length = self.t, self.size.detail
        facts = [t.action(finding)] if finding.rated else []
        facts += [t.kind(finding, self.report), t.premise(finding)]
        if (judged := finding.triage.judged_severity) not in (None, finding.severity):
            facts.append(t("Severity changed from {severity}", severity=t.label(judged or "")))
        if finding.triage.change == "still_open" and is_open(finding):
            facts.append(t.label("still_open"))
        head = f"**{self._name(finding)}**<br>{self._cut(finding.evidence, length)}"
        if small_print := " · ".join(filter(None, facts)):
            head += f" <sub>{small_print}</sub>"
        return "\n".join([head, *(f"- {line}" for line in self._shown_by(finding))])

    def _shown_by(self, finding: Finding) -> Iterator[str]:
        t, length = self.t, self.size.detail
        triage, is_task = finding.triage, is_open(finding) and finding in self.report.findings
        if finding.suggested_action and not is_task:
            yield f"{t('Next step')}: {self._cut(finding.suggested_action, length)}"
        if not is_task:
            yield from self._contrast(finding)
        if finding.anchor and finding.kind == "forecast":
            yield self._quoted(finding.anchor)
        if triage.addressed_by and (not is_closed(finding) or triage.reason):
            yield f"{t.label('recorded')} · {self._quoted(triage.addressed_by)}"
        if (terms := triage.acceptance) and is_closed(finding):  # They return if it is reopened.
            said = terms.reason, terms.owner, str(terms.look_again or ""), terms.warning_sign
            if line := " · ".join(self._cut(text, length) for text in said if text):
                yield f"{t('Accepted earlier')}: {line}"
        references, searches = beyond_contrast(finding)
        for reference in references:
            place = self._place(finding)(reference)
            yield f"{t('Repository')}: {place} “{self._cut(reference.quote, length)}”"
        if searches:
            asked = "; ".join(self._cut(search, length) for search in searches)
            yield f"{t('No match in the repository for')}: {asked}"
        for citation in finding.citations:
            yield f"{t('Source')}: {self._citation(citation)}"

    def _quoted(self, anchor: Anchor) -> str:
        quote = self._cut(anchor.quote, self.size.detail)
        return f"{self.t('Line {line}', line=anchor.line)}: “{quote}”"

    def _citation(self, citation: Citation) -> str:
        shown, length = self._shown, self.size.detail
        title, address = shown.add(citation.title, length), shown.add(citation.link, Size().detail)
        if link := web_link(citation.but(link=address)):
            return f"[{safe(title)}]({link})"
        passage = citation.passage
        passage = passage and passage.but(quote=shown.add(passage.quote, length))
        return safe(cited(Citation(title=title, link=address, passage=passage)))

    def _answered(self) -> str:
        """The worries that the repository has already answered."""

        def line(finding: SetAside) -> str:
            places = ", ".join(map(self._place(finding), finding.references[:2]))
            return f"- “{self._title(finding)}” {places}"

        answered = (f for f in self.report.set_aside if f.reason == "already_handled")
        lines = [line(f) for f in answered if not f.number and self.size.detail]
        return "\n".join([f"**{self.t.label('already_handled')}**", *lines]) if lines else ""

    def _how_it_was_made(self) -> str:
        t, report, read = self.t, self.report, self.report.repository
        if all(finding.number for finding in report.set_aside):
            report = report.but(set_aside=[])  # A state holds only these, so their count is short.
        facts = list(provenance(report, t, self._shown.add))
        if failed := [t.label(name) for name, node in report.nodes.items() if node.error]:
            facts.append(f"{t.label('failed')}: {', '.join(failed)}")
        if self.path and self.site is None:
            facts.insert(0, f"{t('File')}: {self._shown.add(self.path)}")
        if read and read.files:
            sent = t("Text was sent from {count} files", count=len(read.files))
            if len(", ".join(read.files)) <= self.size.detail * 8:
                sent += f": {', '.join(map(self._shown.add, read.files))}"
            facts.append(sent)
        return f"<sub>{safe(' · '.join(facts))}</sub>"


def heading(t: Words, title: str, path: str) -> str:
    name = " ".join(filter(None, [safe(title), path and f"<sub>{safe(path)}</sub>"]))
    return name and f"### {t('Draft')}: {name}"


def what_a_tick_does(t: Words) -> str:
    """The line above a list of boxes, which a reader would otherwise take for things to do."""
    does = t("Tick a box to dismiss an item that does not apply.")
    return f"{does} **{t('A tick does not mean “done”.')}**"


def fold(name: str, parts: Iterable[str]) -> str:
    inside = "\n\n".join(filter(None, parts))
    return f"<details><summary>{name}</summary>\n\n{inside}\n\n</details>"
