"""Asking a small model for a plain numbered list, and raising each line as soon as it ends."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from pydantic import model_validator

from blindspot.core.messages import Message
from blindspot.core.report import CriticName, Finding, SetAside, put_aside
from blindspot.core.text import digest, shorten
from blindspot.models.protocol import FreeText
from blindspot.pipeline.critic import CriticResult, Fields, LiveFindings
from blindspot.pipeline.prompts import shipped_prompt
from blindspot.pipeline.run import Run
from blindspot.pipeline.small.items import Item, read_items
from blindspot.pipeline.small.junk import has_invented_figure, is_garbled
from blindspot.pipeline.small.quotes import quote_for

# Tokens for one line, with room to spare. Japanese takes about twice as many.
_LINE_TOKENS = 100
# Past this length a reply is a runaway, and the rest of it is not read.
_MOST_CHARS = 20_000
# Shown a sample line, it copies the sample's name to every line.
_IN_JAPANESE = " 見出しも説明も日本語で書くこと。製品名は、草案のとおり英字のまま書くこと。"
_THINKING = re.compile(r"\A(?:.*</think(?:ing)?>|\s*<think.*)", re.S)


@dataclass(frozen=True)
class ListRequest:
    """What a critic asks for. `material` stands before its prompt, and `after` behind it.

    `extra_fields` gives an item's category and any other fields, or None if it lacks the support
    that this critic owes. Only a critic that argues from material may find nothing. In English,
    each sentence starts with `english_opening`, unless the user has reworded the prompt.
    """

    critic: CriticName
    prompt: str
    temperature: float
    most: int
    extra_fields: Callable[[Item], Fields | None]
    material: str = ""
    after: str = ""
    may_be_empty: bool = False
    english_opening: str = ""


async def ask_for_list(run: Run, request: ListRequest) -> CriticResult:
    """Asks for the list, and announces each usable finding as soon as its line ends."""

    class Listed(FreeText):
        @model_validator(mode="after")
        def _finds_something(self) -> Self:
            # A refusal, or junk alone, must not pass for a draft without blind spots.
            if not (request.may_be_empty or _usable(_findings(run, request, self.text))):
                raise ValueError(
                    Message("it holds no numbered list of whole sentences in that language")
                )
            return self

    def finished_lines(text: str) -> list[Finding]:
        return _findings(run, request, _THINKING.sub("", text[: text.rindex("\n") + 1]))

    question = run.question(
        request.prompt, Listed, request.temperature, request.material, request.after, numbers=False
    )
    line_tokens = 2 * _LINE_TOKENS if question.japanese else _LINE_TOKENS
    question = replace(question, cap=request.most * line_tokens)
    if not request.may_be_empty:
        question = replace(question, lines=request.most)
    is_shipped = shipped_prompt(request.prompt) in question.messages[-1]["content"]
    if run.plan.language == "en" and is_shipped:
        question = replace(question, opening=request.english_opening)
    if question.japanese:  # Asked in English alone, it may answer in English.
        question = question.ending_with(_IN_JAPANESE)
    live = LiveFindings(run.emit, request.critic, "\n", finished_lines)
    outcome = await run.ask(request.critic, question, on_text=live.on_text)
    findings = _findings(run, request, outcome.reply.text) if outcome.reply else []
    live.announce(findings)
    return CriticResult(outcome.result, findings, outcome.too_long)


def _usable(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if not isinstance(finding, SetAside)]


def _findings(run: Run, request: ListRequest, text: str) -> list[Finding]:
    """A finding for each item of the list. Garbled and unsupported ones are set aside."""
    plan, findings = run.plan, list[Finding]()
    said = (remark.text for remark in run.remarks)
    given = "\n".join([plan.draft.text, plan.settings.notes, request.material, *said])
    for at, item in enumerate(read_items(text[:_MOST_CHARS])):
        key = digest(request.critic, str(at), item.text)[:10]
        extra = request.extra_fields(item)
        finding = Finding(
            id=key,
            dedupe_group=key,
            sources=[request.critic],
            title=shorten(item.title, 160),
            evidence=shorten(item.evidence, 2000),
            suggested_action="",
            severity="medium",
            rated=False,
            **(extra or {"category": "premises"}),
        )
        if is_garbled(item, plan.language, given):
            findings.append(put_aside(finding, "garbled"))
        elif extra is None or has_invented_figure(item.text, given):
            findings.append(put_aside(finding, "unsupported"))
        else:
            findings.append(finding.but(anchor=quote_for(plan.draft, item.title, item.evidence)))
    return findings
