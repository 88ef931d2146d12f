"""Asking a small model for a plain numbered list, and raising each line as soon as it ends."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from pydantic import model_validator

from blindspot.core.events import FindingRaised
from blindspot.core.report import CriticName, Finding, SetAside, put_aside
from blindspot.core.text import digest, shorten
from blindspot.models.protocol import FreeText
from blindspot.pipeline.critic import CriticResult, Fields
from blindspot.pipeline.run import Run
from blindspot.pipeline.small.items import Item, read_items
from blindspot.pipeline.small.junk import has_invented_figure, is_garbled
from blindspot.pipeline.small.quotes import quote_for

# Tokens for one line, with room to spare. Japanese takes about twice as many.
_LINE_TOKENS = 80
# Past this length a reply is a runaway, and reading it again and again would be quadratic.
_LIVE_CHARS = 20_000
# Shown a sample line, it copies the sample's name to every line.
_IN_JAPANESE = " 見出しも説明も日本語で書くこと。製品名は、草案のとおり英字のまま書くこと。"
_THINKING = re.compile(r"\A(?:.*</think(?:ing)?>|\s*<think.*)", re.S)


@dataclass(frozen=True)
class Listing:
    """What a critic asks for. `material` stands before its prompt, and `after` behind it.

    `place` gives an item's category and any other fields, or None if it lacks the support that
    this critic owes. Only a critic that argues from material may find nothing.
    """

    critic: CriticName
    prompt: str
    temperature: float
    most: int
    place: Callable[[Item], Fields | None]
    material: str = ""
    after: str = ""
    may_be_empty: bool = False


async def ask_for_list(run: Run, listing: Listing) -> CriticResult:
    shown: set[str] = set()
    seen = 0

    class Listed(FreeText):
        @model_validator(mode="after")
        def _finds_something(self) -> Self:
            # A refusal, or junk alone, must not pass for a draft without blind spots.
            if not (listing.may_be_empty or _sound(_findings(run, listing, self.text))):
                raise ValueError("it holds no numbered list of whole sentences in that language")
            return self

    def raise_findings(findings: list[Finding]) -> None:
        for finding in _sound(findings):
            if finding.id not in shown:
                shown.add(finding.id)
                run.emit(FindingRaised(node=listing.critic, finding=finding))

    def on_text(text: str) -> None:
        nonlocal seen
        if not text:
            shown.clear()
        elif "\n" in text[seen:] and len(text) < _LIVE_CHARS:
            raise_findings(
                _findings(run, listing, _THINKING.sub("", text[: text.rindex("\n") + 1]))
            )
        seen = len(text)

    question = run.question(
        listing.prompt, Listed, listing.temperature, listing.material, listing.after, numbers=False
    )
    question = replace(question, cap=listing.most * _LINE_TOKENS * (1 + question.japanese))
    if not listing.may_be_empty:
        question = replace(question, lines=listing.most)
    if question.japanese:  # Asked in English alone, it may answer in English.
        question = question.ending_with(_IN_JAPANESE)
    outcome = await run.ask(listing.critic, question, on_text=on_text)
    findings = _findings(run, listing, outcome.reply.text) if outcome.reply else []
    raise_findings(findings)
    return CriticResult(outcome.result, findings, outcome.too_long)


def _sound(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if not isinstance(finding, SetAside)]


def _findings(run: Run, listing: Listing, text: str) -> list[Finding]:
    plan, findings = run.plan, list[Finding]()
    said = (remark.text for remark in run.remarks)
    given = "\n".join([plan.draft.text, plan.settings.notes, listing.material, *said])
    for at, item in enumerate(read_items(text[:_LIVE_CHARS])):
        key, placed = digest(listing.critic, str(at), item.text)[:10], listing.place(item)
        finding = Finding(
            id=key,
            dedupe_group=key,
            sources=[listing.critic],
            title=shorten(item.title, 160),
            evidence=shorten(item.evidence, 2000),
            suggested_action="",
            severity="medium",
            rated=False,
            **placed or {"category": "premises"},
        )
        if is_garbled(item, plan.language, given):
            findings.append(put_aside(finding, "garbled"))
        elif placed is None or has_invented_figure(item.text, given):
            findings.append(put_aside(finding, "unsupported"))
        else:
            findings.append(finding.but(anchor=quote_for(plan.draft, item.title, item.evidence)))
    return findings
