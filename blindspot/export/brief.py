"""The brief as Markdown, and as one self-contained HTML page that prints on one sheet."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import jinja2

from blindspot.core.brief import EFFECTS, Alternative, Brief
from blindspot.core.report import Finding, is_accepted, wording_of
from blindspot.core.text import shorten
from blindspot.core.words import Words
from blindspot.export.safe import safe, with_code, without_backticks

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# In points: what both A4 and Letter leave inside the margins.
_PRINTED_WIDTH, _PRINTED_HEIGHT = 527, 720
_LETTER_WIDTH, _LINE_HEIGHT = 0.57, 1.35  # In ems, for a wide typeface.


@dataclass(frozen=True)
class Page:
    """A brief in one language: the wording that its Markdown, its HTML and Present all share."""

    brief: Brief
    t: Words

    @property
    def title(self) -> str:
        return self.brief.title or self.t("No title")

    @property
    def proposal(self) -> list[tuple[str, str]]:
        """What is proposed and why, each under its heading."""
        brief, t = self.brief, self.t
        if compared := brief.comparison:
            parts = {
                t("What is proposed"): compared.proposal,
                t("Why it is proposed"): compared.why,
            }
        else:
            parts = {
                t("What is proposed, in the draft's words"): brief.decision,
                t("Why, in the draft's words"): brief.context,
            }
        return [(heading, text) for heading, text in parts.items() if text]

    @property
    def threats(self) -> list[Finding]:
        """The most serious come first, but a severity that nobody has weighed earns no place."""
        return sorted(self.brief.threats, key=_is_first_guess)

    @property
    def others(self) -> list[Alternative]:
        return self.brief.comparison.others if self.brief.comparison else []

    def name(self, option: Alternative) -> str:
        return option.name or self.t("Do nothing")

    def harm(self, finding: Finding) -> str:
        """What would go wrong, in the plainest words at hand.

        A finding with no next step, such as a small model's, needs its sentence to be understood.
        """
        plainly = self.brief.comparison.plainly if self.brief.comparison else {}
        own = finding.title if finding.suggested_action else shorten(wording_of(finding), 240)
        return plainly.get(finding.number) or own

    @property
    def has_steps(self) -> bool:
        return any(finding.suggested_action for finding in self.brief.threats)

    def severity(self, finding: Finding) -> str:
        """The severity's name, with a question mark if it is only a critic's."""
        name = self.t.severity(finding)
        return f"{name}?" if _is_first_guess(finding) else name

    def effect(self, option: Alternative, finding: Finding) -> str:
        return self.t(EFFECTS[option.cells[finding.number].effect])

    @property
    def marks(self) -> str:
        """Explains the marks that the brief's findings carry."""
        t, held = self.t, {finding.kind for finding in self.brief.threats}
        meanings = {
            "shown": t("“Shown” means that the code bears it out."),
            "forecast": t("“Forecast” means that it could happen, but nobody has proved it."),
        }
        said = [meaning for kind, meaning in meanings.items() if kind in held]
        if any(map(_is_first_guess, self.brief.threats)):
            said.append(t("“?” means that the severity is a first guess that nobody has checked."))
        return " ".join(said)

    @property
    def no_score(self) -> str:
        t = self.t
        return t(
            "These threats were raised against the proposal. The other options have their own, "
            "so avoiding more of these does not make one better."
        )

    @property
    def key(self) -> str:
        """What stands under the table."""
        parts = [
            self.marks,
            self.no_score if self.others else "",
            self.more(self.brief.more_threats),
        ]
        return " ".join(filter(None, parts))

    @property
    def to_find_out(self) -> list[tuple[str, str]]:
        t = self.t
        if not (compared := self.brief.comparison):
            return []
        parts = {
            t("The open question"): compared.unknown,
            t("Why it matters"): compared.divides,
            t("The cheapest test"): compared.test,
        }
        return [(heading, text) for heading, text in parts.items() if text]

    def owner(self, finding: Finding) -> str:
        """Who has accepted a risk, or who still must."""
        t, terms = self.t, finding.triage.acceptance
        if not is_accepted(finding):
            role = self.brief.comparison and self.brief.comparison.owners.get(finding.number)
            if role:
                return t("Not accepted yet. Suggested owner: {role}", role=role)
            return t("Not accepted yet, and it has no owner")
        if terms and terms.owner:
            said = t("Accepted. Owner: {role}", role=terms.owner)
        else:
            said = t("Accepted, but it has no owner")
        return (
            f"{said} · {t('Look again')}: {terms.look_again}"
            if terms and terms.look_again
            else said
        )

    def more(self, count: int) -> str:
        return self.t("{count} more in the full report.", count=count) if count else ""

    @property
    def footer(self) -> str:
        advice = self.t("This is advice from a model, not a gate. A person decides.")
        if not (compared := self.brief.comparison):
            return advice
        return f"{advice} {self.t('Options compared by {model}.', model=compared.model)}"


def _is_first_guess(finding: Finding) -> bool:
    """Whether its severity is only its critic's: neither the Judge nor a person has weighed it."""
    return finding.rated and not finding.judged and finding.triage.judged_severity is None


def to_html(brief: Brief) -> str:
    """It prints in the largest type that keeps it on one sheet, since it may run no script."""
    page = Page(brief, Words(brief.language))
    column = min(0.15, 0.5 / (len(page.others) + 1))
    sizes = (tenths / 10 for tenths in range(105, 0, -2))
    points = next(size for size in sizes if _height(page, size, column) <= _PRINTED_HEIGHT)
    return _TEMPLATES.get_template("brief.html.jinja").render(
        page=page,
        brief=brief,
        t=page.t,
        effects=EFFECTS,
        text=with_code,
        points=points,
        column=column,
    )


def _height(page: Page, points: float, column: float) -> float:
    """Estimates the printed height of brief.html.jinja. `column` is an option's share of a row."""
    brief, letters = page.brief, _PRINTED_WIDTH / (_LETTER_WIDTH * points)

    def lines(text: str, share: float = 1) -> float:
        """Of a paragraph in that share of the width, with the space below it."""
        width = len(text) + 0.8 * sum(letter >= "\u3000" for letter in text)
        return math.ceil(width / (letters * share)) + 0.3

    names = [page.name(option) for option in page.others] or brief.options
    beside_weight = 1 - 14 / letters
    if page.others:
        share = beside_weight - column * (len(names) + 1)
        rows = [lines(page.harm(finding), share) for finding in brief.threats]
        head = max(lines(name[:80], column) for name in names)
        options = sum(lines(f"{page.name(o)[:120]}: {o.objection}") for o in page.others)
    else:
        rows = [
            lines(page.harm(f) + f.suggested_action, beside_weight * 0.85) for f in brief.threats
        ]
        head, options = 1, sum(lines(name[:120]) for name in names)
    half = 0.48 if page.to_find_out and brief.to_own else 1
    parts = [
        10,  # The headings, and the footer.
        1.3 * lines(page.title, 0.58),
        *(lines(page.t(note)) for note in brief.notes),
        max((lines(text, 0.48) for _, text in page.proposal), default=0),
        head + sum(max(row, 2.05) for row in rows) + lines(page.key, 1.15),
        options,
        max(
            sum(lines(heading + text, half) for heading, text in page.to_find_out),
            sum(lines(f"#00 {page.harm(f)} {page.owner(f)}", half) for f in brief.to_own),
        ),
    ]
    return sum(parts) * _LINE_HEIGHT * points


def to_markdown(brief: Brief) -> str:
    page = Page(brief, Words(brief.language))
    t = page.t
    parts = [f"# {t('Brief')}: {_text(page.title)}"]
    parts += [f"> **{t('Note')}:** {_text(t(note))}" for note in brief.notes]
    parts += [f"**{heading}:** {_text(text)}" for heading, text in page.proposal]
    parts += [f"## {t('What threatens it')}"]
    if brief.threats:
        parts += [_table(page), page.key]
    else:
        parts += [t("No finding is open. That does not prove the decision sound.")]
    if page.others:
        parts += [f"## {t('The strongest objection to each other option')}"]
        parts += [
            "\n".join(
                f"- **{_text(page.name(o))}:** {_text(o.objection) or t('Unknown')}"
                for o in page.others
            )
        ]
    elif brief.options:
        parts += [f"**{t('Options considered')}:** {'; '.join(map(_text, brief.options))}"]
    if page.to_find_out:
        parts += [f"## {t('What to find out')}"]
        parts += [f"**{heading}:** {_text(text)}" for heading, text in page.to_find_out]
    if brief.to_own:
        risks = [
            f"- #\u200b{f.number} {_text(page.harm(f))} — {_text(page.owner(f))}"
            for f in brief.to_own
        ]
        parts += [f"## {t('Who must accept what')}", "\n".join(risks), page.more(brief.more_to_own)]
    return "\n\n".join(filter(None, [*parts, f"_{_text(page.footer)}_"])) + "\n"


def _text(words: str) -> str:
    """Escapes words for Markdown, where a backtick around a name would show as itself."""
    return safe(without_backticks(words))


def _table(page: Page) -> str:
    t = page.t
    rows = [["#", t("Severity"), t("Open finding"), t("The proposal")]]
    rows[0] += [_text(page.name(option)) for option in page.others]
    rows.append(["---"] * len(rows[0]))
    for finding in page.threats:
        weight = f"{page.severity(finding)}, {t.label(finding.kind)}"
        row = [str(finding.number), weight, _text(page.harm(finding)), t(EFFECTS["applies"])]
        for option in page.others:
            because = _text(option.cells[finding.number].because)
            row.append(page.effect(option, finding) + (because and f": {because}"))
        rows.append(row)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


FORMATS: dict[str, Callable[[Brief], str]] = {"markdown": to_markdown, "html": to_html}
