"""One draft's Blind-spot Report as Markdown, to paste into a pull request."""

from collections.abc import Iterable, Iterator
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
from blindspot.export.carried import entry_of, published_aside, tick_comment
from blindspot.export.carried_fields import Shown
from blindspot.export.cleaning import in_own_language, without_local_paths
from blindspot.export.markdown_block import (
    DEFAULT_LIMIT,
    Part,
    Size,
    block,
    fitted,
    fold,
    heading,
    what_a_tick_does,
)
from blindspot.export.provenance import provenance
from blindspot.export.safe import cited, line_link, safe, web_link, whole_path, without_backticks
from blindspot.triage.state import DocumentState

_DOTS = {"critical": "🔴", "high": "🟠", "medium": "🔵", "low": "⚪"}


def to_markdown(
    document: DocumentState,
    path: str = "",
    only: list[Finding] | None = None,
    limit: int = DEFAULT_LIMIT,
) -> str:
    """The report within `limit` characters.

    If `only` is given, it lists just those findings, and carries no state.
    """
    language = document.report.language
    if ".." in path.split("/") or PureWindowsPath(path).anchor:
        path = ""  # It would name a folder outside the project.
    part = fitted(lambda size: Section(document, size, path).part(only), limit, language)
    return block([part], language)


class Section:
    """One draft's part of a report. Its state holds only text that went through `_shown`.

    `site` is given in a pull request: it is the repository's address, for links to its lines.
    There, the draft's `path` stands in the heading.
    """

    def __init__(
        self, document: DocumentState, size: Size, path: str, site: str | None = None
    ) -> None:
        self.report = in_own_language(without_local_paths(document.report))
        self.t = Words(self.report.language)
        shortened = document.shortened or size != Size()
        self.document = document.but(report=self.report, shortened=shortened)
        self.size, self.path, self.site, self._shown = size, path, site, Shown()

    def part(self, only: list[Finding] | None = None, notice: str = "") -> Part:
        """The text and its state. `only` filters the findings; `notice` is Markdown for the top."""
        findings = [f for f in self.report.findings if only is None or f in only]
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
            parts.append(f"**{t('Summary')}:** {self._show(report.summary)}")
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
        details = [*self._all_details(waiting + accepted), self._already_handled()]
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

    def _show(self, text: str | None, length: int | None = None) -> str:
        """Returns as much of the text as fits, escaped, and notes that the state may hold it."""
        return safe(self._shown.add(text or "", length))

    def _name(self, finding: Finding) -> str:
        return f"{finding.number}. {self._title(finding)}"

    def _title(self, finding: Finding) -> str:
        return safe(without_backticks(self._shown.add(finding.title, self.size.title)))

    def warnings(self) -> Iterator[str]:
        report, t = self.report, self.t
        if report.status in STATUS_NOTES:
            errors = dict.fromkeys(node.error for node in report.nodes.values() if node.error)
            causes = (f"- {t('Cause')}: {self._show(error)}" for error in errors)
            yield "> ⚠️ " + "\n> ".join([f"**{t(STATUS_NOTES[report.status])}**", *causes])
        for warning in report.warnings:
            yield f"> ⚠️ {self._show(warning)}"

    def _task(self, finding: Finding) -> str:
        """An open finding, as a line with a box to tick."""
        t = self.t
        labels = [
            f"{_DOTS[finding.severity]} {t.severity(finding)}" if finding.rated else "",
            f"**{self._name(finding)}**",
            self._kind(finding),
            "" if self.size.step else self._brief_proof(finding),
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

    def _brief_proof(self, finding: Finding) -> str:
        """A shown finding's first place or search, for a report with no room for its quotes."""
        if finding.kind != "shown":
            return ""
        if finding.references:
            first = finding.references[0]
            self._shown.add(first.path)
            return f"<sub>{safe(whole_path(self.report, first))}:{first.line}</sub>"
        asked = self._show(finding.searches[0], self.size.title)
        return f"<sub>{self.t('No match in the repository for')}: {asked}</sub>"

    def _contrast(self, finding: Finding) -> list[str]:
        """The lines that set the draft's words beside the code's. A forecast has none."""
        if finding.kind != "shown":
            return []
        draft, code = self.t.contrast(finding)
        said, found = (
            self._show(draft.quote, self.size.step),
            self._show(code.quote, self.size.step),
        )
        first = f"**{draft.lead}**" + (f": “{said}” <sub>{draft.place}</sub>" if said else "")
        if finding.references:
            place = self._place(finding, finding.references[0])
            second = f"**{code.lead}**: <code>{found}</code> <sub>{place}</sub>"
        else:
            second = f"**{self.t('The code says')}**: {code.lead}: {found}"
        may_have_lost_its_quote = self.document.shortened and not said
        return [second] if may_have_lost_its_quote else [first, second]

    def _next_step(self, finding: Finding) -> str:
        t = self.t
        # A small model gives no next step, and its title alone is only a topic.
        step = self._show(finding.suggested_action or finding.evidence, self.size.step)
        if finding.suggested_action:
            step = f"{t('Next step')}: {step}"
        if finding.anchor and finding.kind == "forecast":
            step += f" <sub>{t('Line {line}', line=finding.anchor.line)}</sub>"
        return step.lstrip()

    def _risk(self, finding: Finding) -> str:
        """An accepted finding, with its terms."""
        t, length = self.t, self.size.step or self.size.title
        terms = dict(t.terms(finding))
        owner = self._show(terms.pop(t("Owner"), t("None")), length)
        proof = "" if self.size.detail else self._brief_proof(finding)
        labels = [t.severity(finding), self._kind(finding), proof, f"{t('Owner')}: {owner}"]
        first = " · ".join([f"**{self._name(finding)}**", *filter(None, labels)])
        more = {t("Reason"): finding.triage.reason} | terms
        second = [f"{name}: {self._show(text, length)}" for name, text in more.items() if text]
        if t.decider(finding):
            second.append(t.outcome(finding))
        return f"- {first}<br>{' · '.join(second)}" if second else f"- {first}"

    def _closed(self, finding: Finding) -> str:
        """A fixed or dismissed finding, struck through."""
        t, triage = self.t, finding.triage
        length = self.size.detail or self.size.title
        why = self._show(triage.reason, length)
        if not why and (proof := triage.addressed_by):
            why = f"“{self._show(proof.quote, length)}” ({t('Line {line}', line=proof.line)})"
        said = f": {why}" if why else ""
        by = f" <sub>{t.decider(finding)}</sub>" if t.decider(finding) else ""
        line = f"~~{self._name(finding)}~~ · {t.severity(finding)} · {t.state(finding)}{said}{by}"
        if not self.size.detail and finding.kind == "shown":
            line += f" {self._brief_proof(finding)}"
        if triage.state == "dismissed":
            return f"- [x] {line} {tick_comment(self.report, finding)}"
        return f"- {line}"

    def _place(self, finding: Finding, reference: Reference) -> str:
        """A reference's path and line, linked to that line if the `site` is known."""
        self._shown.add(reference.path)
        name = safe(f"{whole_path(self.report, reference)}:{reference.line}")
        link = line_link(self.site or "", self.report, finding, reference)
        return f"[{name}]({link})" if link else name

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
        head = f"**{self._name(finding)}**<br>{self._show(finding.evidence, length)}"
        if small_print := " · ".join(filter(None, facts)):
            head += f" <sub>{small_print}</sub>"
        return "\n".join([head, *(f"- {line}" for line in self._detail_lines(finding))])

    def _detail_lines(self, finding: Finding) -> Iterator[str]:
        """A finding's quotes, terms and sources, but for those that its task line has shown."""
        t, length = self.t, self.size.detail
        triage, is_task = finding.triage, is_open(finding) and finding in self.report.findings
        if finding.suggested_action and not is_task:
            yield f"{t('Next step')}: {self._show(finding.suggested_action, length)}"
        if not is_task:
            yield from self._contrast(finding)
        if finding.anchor and finding.kind == "forecast":
            yield self._quoted(finding.anchor)
        if triage.addressed_by and (not is_closed(finding) or triage.reason):
            yield f"{t.label('recorded')} · {self._quoted(triage.addressed_by)}"
        if (terms := triage.acceptance) and is_closed(finding):  # They return if it is reopened.
            said = terms.reason, terms.owner, str(terms.look_again or ""), terms.warning_sign
            if line := " · ".join(self._show(text, length) for text in said if text):
                yield f"{t('Accepted earlier')}: {line}"
        references, searches = beyond_contrast(finding)
        for reference in references:
            place = self._place(finding, reference)
            yield f"{t('Repository')}: {place} “{self._show(reference.quote, length)}”"
        if searches:
            asked = "; ".join(self._show(search, length) for search in searches)
            yield f"{t('No match in the repository for')}: {asked}"
        for citation in finding.citations:
            yield f"{t('Source')}: {self._citation(citation)}"

    def _quoted(self, anchor: Anchor) -> str:
        quote = self._show(anchor.quote, self.size.detail)
        return f"{self.t('Line {line}', line=anchor.line)}: “{quote}”"

    def _citation(self, citation: Citation) -> str:
        shown, length = self._shown, self.size.detail
        title, address = shown.add(citation.title, length), shown.add(citation.link, Size().detail)
        if link := web_link(citation.but(link=address)):
            return f"[{safe(title)}]({link})"
        passage = citation.passage
        passage = passage and passage.but(quote=shown.add(passage.quote, length))
        return safe(cited(Citation(title=title, link=address, passage=passage)))

    def _already_handled(self) -> str:
        """The findings that were set aside because the repository answers them."""

        def line(finding: SetAside) -> str:
            places = ", ".join(self._place(finding, one) for one in finding.references[:2])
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
