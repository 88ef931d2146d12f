"""The part of a pull request's report that checks its change against the decision log.

The check travels as one more entry of the report, and a breach as one of its findings, so ticks
work as they do for a draft. A breach cites the decision's words, and refers to the changed line.
"""

from blindspot.core.report import Finding, Reference, is_open, models_of
from blindspot.core.words import Words
from blindspot.export.carried import CHECK, entry_of, tick_comment
from blindspot.export.carried_fields import Shown
from blindspot.export.cleaning import in_own_language, without_local_paths
from blindspot.export.markdown_block import Part, Size, fold, what_a_tick_does
from blindspot.export.safe import line_link, safe
from blindspot.triage.state import DocumentState

_LONGEST_NOTE = 300


def check_part(check: DocumentState, size: Size, site: str) -> Part:
    """A complete check that found nothing has no text. `site` is the repository's address."""
    section = _CheckSection(check, size, site)
    text = section.text() if check.report.findings or check.report.warnings else ""
    shortened = bool(text) and (check.shortened or size != Size())
    entry = entry_of(check.but(report=section.report, shortened=shortened), "", section.shown)
    return Part(text, entry.but(path=CHECK), shortened)


class _CheckSection:
    """The check's text. Its state holds only what went through `shown`."""

    def __init__(self, check: DocumentState, size: Size, site: str) -> None:
        self.report = in_own_language(without_local_paths(check.report))
        self.t, self.size, self.site, self.shown = Words(self.report.language), size, site, Shown()

    def text(self) -> str:
        t, report = self.t, self.report
        parts = [f"### {t('Check against the decision log')}"]
        parts += [f"> ⚠️ {self._cut(warning, 1000)}" for warning in report.warnings]
        if waiting := [one for one in report.findings if is_open(one)]:
            count = t("Breaches of standing decisions: {count}.", count=len(waiting))
            parts += [f"**{count}**", what_a_tick_does(t), "\n\n".join(map(self._task, waiting))]
        if dismissed := [one for one in report.findings if not is_open(one)]:
            name = t("Dismissed ({count})", count=len(dismissed))
            parts.append(fold(name, ["\n\n".join(map(self._task, dismissed))]))
        if notes := [note for node in report.nodes.values() for note in node.notes]:
            length = _LONGEST_NOTE if self.size.detail else self.size.title
            lines = (f"- <span>{self._cut(note, length)}</span>" for note in notes)
            parts.append(fold(t("Files that were not checked"), ["\n".join(lines)]))
        if report.findings:
            models = ", ".join(self._cut(model, 120) for model in models_of(report))
            parts.append(f"<sub>{t('Models')}: {models}</sub>")
        return "\n\n".join(parts)

    def _cut(self, text: str, length: int) -> str:
        return safe(self.shown.add(text, length)) if length else ""

    def _task(self, breach: Finding) -> str:
        t, size, read = self.t, self.size, self.report.repository
        decision, change = breach.citations[0], breach.references[0]
        words = decision.passage
        decided = Reference(path=decision.link, line=words.line if words else 1, quote="")
        title = self._cut(breach.title, size.title)
        commitment = self._cut(words.quote, size.step) if words else ""
        line = self._cut(change.quote, size.step)
        did = t("The change removes") if breach.category == "removed" else t("The change adds")
        lines = [
            f"**{title}**" if is_open(breach) else f"~~{title}~~",
            f"{t('The decision says')}: {commitment and f'“{commitment}” '}"
            + self._place(breach.but(commit=read and read.commit), decided),
            f"{did}: {line and f'<code>{line}</code> '}{self._place(breach, change)}",
            self._cut(breach.evidence, size.detail),
            self._cut(breach.suggested_action, size.detail),
        ]
        box = " " if is_open(breach) else "x"
        return f"- [{box}] {'<br>'.join(filter(None, lines))} {tick_comment(self.report, breach)}"

    def _place(self, breach: Finding, reference: Reference) -> str:
        """The line's name, linked to it at the breach's commit."""
        name = safe(f"{self.shown.add(reference.path)}:{reference.line}")
        link = line_link(self.site, self.report, breach, reference)
        return f"<sub>[{name}]({link})</sub>" if link else f"<sub>{name}</sub>"
