"""What the critics share: asking a model for points, and turning those into findings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BaseModel, model_validator

from blindspot.core.events import Emit, FindingRaised
from blindspot.core.messages import Message
from blindspot.core.report import (
    CriticName,
    Finding,
    NodeResult,
    RepositoryRead,
    SetAside,
    Severity,
)
from blindspot.core.text import digest, shorten
from blindspot.draft.anchors import closest_sentence, find_quote
from blindspot.draft.model import Draft
from blindspot.models.protocol import Question
from blindspot.models.replies import reply_so_far
from blindspot.pipeline.fields import AnyCase, Number, OptionalText, Text
from blindspot.pipeline.run import Run

# Past this length a reply is a runaway, and parsing it again and again would be quadratic.
_LIVE_CHARS = 50_000
Fields = dict[str, Any]


class Point(BaseModel):
    """One finding, as a critic's model writes it."""

    passage: Number = 0
    quote: OptionalText = ""
    evidence: Text
    title: Text
    suggested_action: Text
    severity: Annotated[Severity, AnyCase]

    def as_fields(self, draft: Draft) -> Fields:
        """The finding's fields. A quote that was paraphrased gives way to the closest sentence."""
        anchor = find_quote(draft, self.quote, self.passage)
        if not anchor and (passage := draft.passage(self.passage)):
            anchor = closest_sentence(passage, self.quote or self.evidence)
        return {
            "title": shorten(self.title, 160),
            "evidence": self.evidence,
            "suggested_action": self.suggested_action,
            "severity": self.severity,
            "anchor": anchor,
        }


class PointLists(BaseModel):
    """A reply made of lists of points."""

    @model_validator(mode="after")
    def _finds_something(self) -> Self:
        # An empty reply must not pass for a draft without blind spots.
        if not any(isinstance(point, BaseModel) for _, points in self for point in points):
            raise ValueError(Message("it holds no findings"))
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
    reply: BaseModel | None = None


@dataclass(frozen=True)
class PointParser:
    """Turns a critic's reply, whole or still arriving, into findings.

    `extra_fields` takes a list's name and a point from it. It returns the finding's category and
    any other fields, or None to leave the point out. `lists` names the reply's lists of points, if
    it has others too.
    """

    critic: CriticName
    point: type[Any]
    per_list: int
    extra_fields: Callable[[str, Any], Fields | None]
    lists: Sequence[str] = ()

    def findings(self, draft: Draft, reply: Fields, lists: Sequence[str]) -> Iterator[Finding]:
        for name in self.lists or lists:
            items = reply.get(name)
            if not isinstance(items, list):
                items = [items]
            for at, item in enumerate(items[: self.per_list]):
                try:
                    point = self.point.model_validate(item)
                except ValueError:  # It is still being written.
                    break
                if extra := self.extra_fields(name, point):
                    own = point.as_fields(draft) | extra
                    key = digest(self.critic, name, str(at), own["title"], own["evidence"])[:10]
                    yield Finding(id=key, dedupe_group=key, sources=[self.critic], **own)


async def ask_critic(run: Run, question: Question[Any], parser: PointParser) -> CriticResult:
    """Asks a critic's question, and announces each finding as soon as its JSON object closes."""

    def findings_in(reply: Fields) -> list[Finding]:
        return list(parser.findings(run.plan.draft, reply, list(question.reply.model_fields)))

    live = LiveFindings(run.emit, parser.critic, "}", lambda text: findings_in(reply_so_far(text)))
    outcome = await run.ask(parser.critic, question, on_text=live.on_text)
    findings = findings_in(outcome.reply.model_dump()) if outcome.reply else []
    live.announce(findings)
    return CriticResult(outcome.result, findings, outcome.too_long, reply=outcome.reply)


@dataclass
class LiveFindings:
    """Announces each of a critic's findings once, while its reply is still arriving.

    The reply so far goes to `parse` whenever another `end_mark` has come.
    """

    emit: Emit
    critic: CriticName
    end_mark: str
    parse: Callable[[str], list[Finding]]
    _announced: set[str] = field(default_factory=set)
    _chars_seen: int = 0

    def on_text(self, text: str) -> None:
        if not text:  # A retry withdraws what was announced.
            self._announced.clear()
        elif self.end_mark in text[self._chars_seen :] and len(text) < _LIVE_CHARS:
            self.announce(self.parse(text))
        self._chars_seen = len(text)

    def announce(self, findings: list[Finding]) -> None:
        for finding in findings:
            if finding.id not in self._announced and not isinstance(finding, SetAside):
                self._announced.add(finding.id)
                self.emit(FindingRaised(node=self.critic, finding=finding))
