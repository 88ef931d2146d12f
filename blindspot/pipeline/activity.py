"""What the front ends are told while one call is under way."""

import asyncio

from blindspot.core.events import SILENT, Emit, NodeChanged, NodeState, Notice
from blindspot.core.report import NodeName

_QUIET_SECONDS = 10.0


class Activity:
    """Shows a node as working, and says so when its model stays silent.

    A call that is not `shown` has no node in the graph, so only its silence is told, as a notice.
    """

    def __init__(self, node: NodeName, emit: Emit, shown: bool, step: str) -> None:
        self._node, self._emit, self._shown, self._step = node, emit, shown, step
        self._timer: asyncio.TimerHandle | None = None
        self._silence_shown = False

    def started(self) -> None:
        self._watch_for_silence("running", self._step)

    def retrying(self, reason: str) -> None:
        self._watch_for_silence("retrying", reason)

    def wrote(self) -> None:
        self.stop_watching()
        if self._silence_shown:
            self._show("running", self._step)

    def stop_watching(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _watch_for_silence(self, state: NodeState, reason: str) -> None:
        self.stop_watching()
        self._show(state, reason)
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_QUIET_SECONDS, self._tell_silence, state, reason)

    def _tell_silence(self, state: NodeState, reason: str) -> None:
        if self._shown:
            self._show(state, f"{reason} {SILENT}".strip())
        else:
            self._emit(Notice(message=SILENT))

    def _show(self, state: NodeState, message: str) -> None:
        self._silence_shown = message.endswith(SILENT)
        if self._shown:
            self._emit(NodeChanged(node=self._node, state=state, message=message))
