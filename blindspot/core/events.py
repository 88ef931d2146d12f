"""The progress of a review, as every front end receives it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self

from blindspot.core.messages import Message, Translatable
from blindspot.core.report import Finding, Frozen, Lookup, NodeName, NodeResult

NodeState = Literal["waiting", "running", "retrying", "done", "cached", "failed", "skipped"]
# The message of a working node whose model has written nothing for a while.
SILENT = Message(
    "Waiting for the model's first words; a model that reasons can be silent for minutes."
)


class RunStarted(Frozen):
    kind: Literal["run_started"] = "run_started"
    models: dict[NodeName, str]
    perspectives: list[str]
    seed: int
    expected_seconds: int | None = None


class ModelProgress(Frozen):
    """The embedded model is being downloaded, converted or started."""

    kind: Literal["model_progress"] = "model_progress"
    message: Translatable
    fraction: float


class NodeChanged(Frozen):
    """A critic or the Judge has started, is retrying, or has ended."""

    kind: Literal["node_changed"] = "node_changed"
    node: NodeName
    state: NodeState
    seconds: float = 0
    tokens: int = 0
    message: Translatable = ""

    @classmethod
    def ended(cls, node: NodeName, result: NodeResult) -> Self:
        spent = result.model_dump(include={"state", "seconds", "tokens"})
        return cls(node=node, message=result.error or "", **spent)


class FindingRaised(Frozen):
    """A critic's finding, not yet judged. A retry of that critic withdraws it."""

    kind: Literal["finding_raised"] = "finding_raised"
    node: NodeName
    finding: Finding


class LookupMade(Frozen):
    kind: Literal["lookup_made"] = "lookup_made"
    node: NodeName
    lookup: Lookup


class Notice(Frozen):
    """Something to tell the user. If it is a `warning`, the report keeps it too."""

    kind: Literal["notice"] = "notice"
    message: Translatable
    warning: bool = False


Event = RunStarted | ModelProgress | NodeChanged | FindingRaised | LookupMade | Notice
Emit = Callable[[Event], None]


def ignore(event: Event) -> None:
    """Does nothing. It is the listener for callers that show no progress."""


def warn(emit: Emit, message: str) -> None:
    """Sends a warning to the listener, and so into the report."""
    emit(Notice(message=message, warning=True))


@dataclass
class Channel:
    """Passes a run's events to its listener, and keeps each warning, once, for the report."""

    listener: Emit = ignore
    warnings: list[str] = field(default_factory=list)

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice) and event.warning:
            if event.message in self.warnings:
                return
            self.warnings.append(event.message)
        self.listener(event)
