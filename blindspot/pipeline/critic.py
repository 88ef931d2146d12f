"""What the critics share: the shape of a point, and raising each as soon as it is whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BaseModel, model_validator

from blindspot.core.events import FindingRaised
from blindspot.core.report import CriticName, Finding, NodeResult, RepositoryRead, Severity
from blindspot.core.text import digest, shorten
from blindspot.draft.anchors import closest_sentence, find_quote
from blindspot.draft.model import Draft
from blindspot.models.protocol import Question
from blindspot.models.replies import reply_so_far
from blindspot.pipeline.fields import AnyCase, Number, Optional, Text
from blindspot.pipeline.run import Run

# Past this length a reply is a runaway, and parsing it again and again would be quadratic.
_LIVE_CHARS = 50_000
Fields = dict[str, Any]


class Point(BaseModel):
    passage: Number = 0
    quote: Optional = ""
    evidence: Text
    title: Text
    suggested_action: Text
    severity: Annotated[Severity, AnyCase]

    def as_fields(self, draft: Draft) -> Fields:
        passage = draft.passage(self.passage)  # It stands in for a quote that was paraphrased.
        near = passage and closest_sentence(passage, self.quote or self.evidence)
        return {
            "title": shorten(self.title, 160),
            "evidence": self.evidence,
            "suggested_action": self.suggested_action,
            "severity": self.severity,
            "anchor": find_quote(draft, self.quote, self.passage) or near,
        }


class Critique(BaseModel):
    """A reply made of lists of points."""

    @model_validator(mode="after")
    def _finds_something(self) -> Self:
        # An empty reply must not pass for a draft without blind spots.
        if not any(isinstance(point, BaseModel) for _, points in self for point in points):
            raise ValueError("it holds no findings")
        return self


@dataclass(frozen=True)
class CriticResult:
    """How a critic ended, and its raw findings. `checked` are other critics' that it changed."""

    result: NodeResult
    findings: list[Finding] = field(default_factory=list)
    too_long: bool = False
    queries: list[str] = field(default_factory=list)
    checked: list[Finding] = field(default_factory=list)
    repository: RepositoryRead | None = None


@dataclass(frozen=True)
class Reading:
    """How a critic's reply becomes findings.

    `place` gets a list's name and a point from it. It gives the finding's category and any other
    fields, or None to leave the point out.
    """

    critic: CriticName
    point: type[Any]
    per_list: int
    place: Callable[[str, Any], Fields | None]

    def findings(self, draft: Draft, reply: Fields, lists: Sequence[str]) -> Iterator[Finding]:
        for name in lists:
            items = reply.get(name)
            for at, item in enumerate(
                items[: self.per_list] if isinstance(items, list) else [items]
            ):
                try:
                    point = self.point.model_validate(item)
                except ValueError:  # It is still being written.
                    break
                if placed := self.place(name, point):
                    own = point.as_fields(draft) | placed
                    key = digest(self.critic, name, str(at), own["title"], own["evidence"])[:10]
                    yield Finding(id=key, dedupe_group=key, sources=[self.critic], **own)


async def ask_critic(run: Run, question: Question[Any], reading: Reading) -> CriticResult:
    shown: set[str] = set()
    seen = 0

    def raise_findings(reply: Fields) -> list[Finding]:
        findings = list(reading.findings(run.plan.draft, reply, list(question.reply.model_fields)))
        for finding in findings:
            if finding.id not in shown:
                shown.add(finding.id)
                run.emit(FindingRaised(node=reading.critic, finding=finding))
        return findings

    def on_text(text: str) -> None:
        nonlocal seen
        if not text:
            shown.clear()
        elif "}" in text[seen:] and len(text) < _LIVE_CHARS:
            raise_findings(reply_so_far(text))
        seen = len(text)

    outcome = await run.ask(reading.critic, question, on_text=on_text)
    findings = raise_findings(outcome.reply.model_dump()) if outcome.reply else []
    return CriticResult(outcome.result, findings, outcome.too_long)
