"""A review's events, folded into what a front end draws."""

import time
from dataclasses import dataclass, field

from blindspot.core.events import (
    Event,
    FindingRaised,
    LookupMade,
    ModelProgress,
    NodeChanged,
    NodeState,
    RunStarted,
)
from blindspot.core.report import Finding, Lookup, NodeName


@dataclass
class NodeProgress:
    """One node's state so far. `since` is when it began to work, while it does."""

    model: str
    state: NodeState = "waiting"
    seconds: float = 0
    tokens: int = 0
    message: str = ""
    findings: list[Finding] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    since: float | None = None

    @property
    def elapsed(self) -> float:
        return self.seconds if self.since is None else time.monotonic() - self.since


@dataclass
class Progress:
    """The state of a run so far. Pass `apply` as its listener."""

    nodes: dict[NodeName, NodeProgress] = field(default_factory=dict)
    perspectives: list[str] = field(default_factory=list)
    expected_seconds: int | None = None
    model: ModelProgress | None = None
    notices: list[str] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self.nodes = {name: NodeProgress(model) for name, model in event.models.items()}
            self.perspectives, self.expected_seconds = event.perspectives, event.expected_seconds
        elif isinstance(event, ModelProgress):
            self.model = event if event.fraction < 1 else None
        elif isinstance(event, FindingRaised):
            self._node(event.node).findings.append(event.finding)
        elif isinstance(event, LookupMade):
            self._node(event.node).lookups.append(event.lookup)
        elif isinstance(event, NodeChanged):
            node = self._node(event.node)
            node.state, node.message, node.tokens = event.state, event.message, event.tokens
            node.seconds = event.seconds
            working = event.state in ("running", "retrying")
            node.since = (node.since or time.monotonic()) if working else None
            if event.state in ("retrying", "failed"):
                node.findings = []
        else:
            self.notices.append(event.message)

    def _node(self, name: NodeName) -> NodeProgress:
        """Returns a node's progress, adding it if need be: a reply announces no nodes."""
        return self.nodes.setdefault(name, NodeProgress(model=""))
