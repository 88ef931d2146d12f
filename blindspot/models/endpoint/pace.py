"""One pace for each endpoint, shared by every call in the process.

A limit may be a window, which rewards a burst, or a bucket, which drips, and few endpoints say
which. So requests go freely until one is refused. Then all wait, and go one by one until the next
refusal. Where only a few pass each time, they are spaced at that rate, for longer and longer
stretches. Between stretches they go unspaced, which finds out if the limit has eased.
"""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from blindspot.core.retry import LONGEST_WAIT

# Limits are counted by the minute, on a clock that starts a little after ours.
MINUTE = 60.2
# A model that has served nobody for longer than a minute's limit can last is given up.
GIVE_UP_AFTER = 65.0
# A refusal comes quickly. A request that has heard nothing for this long has passed.
REFUSAL_SECONDS = 0.25
_POLL = 0.02
_FEW, _LONGEST_STRETCH = 3, 32
_MARGIN, _WIDER = 1.03, 1.08


@dataclass(eq=False)
class Ticket:
    """One request's place in the line."""

    sent: float = 0
    answered: bool = False


class Pace:
    """Decides when each request to one endpoint may go. Threads and event loops can share it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._line: list[Ticket] = []
        self._passed: deque[Ticket] = deque()  # Sent in the last minute, and not refused.
        self._open: set[Ticket] = set()
        self._free_at = self._refused_at = -math.inf
        self._unserved_since: dict[str, float] = {}
        # A round runs from one refusal to the next. Its first `_stretch` requests are `_gap` apart.
        self._gap, self._stretch, self._spaced, self._sent = 0.0, 0, 0, 0
        # When the last round was stopped, and how many had passed in it unspaced.
        self._stopped_at, self._unspaced = 0.0, 0

    async def wait_for_turn(self) -> Ticket:
        ticket = Ticket()
        try:
            while not self.admits(ticket):
                await asyncio.sleep(_POLL)
        finally:
            with self._lock:
                if ticket in self._line:
                    self._line.remove(ticket)
        return ticket

    def admits(self, ticket: Ticket) -> bool:
        """Returns True if the request may go now. If not, it stands in line and must ask again."""
        with self._lock:
            now = self._clock()
            self._forget(now)
            if ticket not in self._line:
                self._line.append(ticket)
            if now < self._free_at:
                return False
            if now < self._free_at + MINUTE:
                last = self._passed[-1] if self._passed else None
                undecided = last and not last.answered and now < last.sent + REFUSAL_SECONDS
                if undecided or self._line[0] is not ticket:
                    return False
            self._line.remove(ticket)
            ticket.sent = now
            self._passed.append(ticket)
            self._open.add(ticket)
            self._sent += 1
            if self._spaced < self._stretch - 1:
                self._spaced += 1
                self._free_at = now + self._gap
            return True

    def answered(self, ticket: Ticket, spacing: float = 0) -> None:
        """Records that a request was accepted, and any `spacing` that its headers ask for."""
        with self._lock:
            ticket.answered = True
            if spacing:
                self._free_at = max(self._free_at, ticket.sent + min(spacing, MINUTE))

    def ended(self, ticket: Ticket) -> None:
        with self._lock:
            ticket.answered = True
            self._open.discard(ticket)

    def served(self, model: str) -> None:
        with self._lock:
            self._unserved_since.pop(model, None)

    def refused(self, ticket: Ticket, model: str, wait: float) -> bool:
        """Records a refusal and holds every call back. Returns False if waiting is of no use."""
        with self._lock:
            now = self._clock()
            if ticket in self._passed:
                self._passed.remove(ticket)
            stalled = now - self._unserved_since.setdefault(model, now)
            # A model may think in silence, while its endpoint takes no further request.
            thinking = any(one.sent < now - MINUTE / 4 for one in self._open - {ticket})
            if wait > LONGEST_WAIT or (stalled > GIVE_UP_AFTER and not thinking):
                return False
            passed = self._sent
            if ticket.sent > self._refused_at:  # It was counted in this round.
                passed -= 1
            if passed > 0:
                self._end_round(now, passed)
            else:
                # Refusals may count too, so ask less and less often, but be there when the oldest
                # request leaves the minute.
                opens = self._passed[0].sent + MINUTE - now if self._passed else math.inf
                wait = max(wait, min(stalled / 4, MINUTE / 4, opens))
            self._refused_at, self._spaced, self._sent = now, 0, 0
            self._free_at = max(self._free_at, now + wait)
            if self._unspaced > 0:
                self._gap = _MARGIN * (self._free_at - self._stopped_at) / self._unspaced
            return True

    def _end_round(self, now: float, passed: int) -> None:
        self._stopped_at, self._unspaced = now, passed - self._spaced
        if self._unspaced > _FEW:
            self._stretch = 0
        elif self._unspaced > 0:
            self._stretch = min(max(2 * self._stretch, 1), _LONGEST_STRETCH)
        else:  # Even spaced, they were too close.
            self._gap *= _WIDER

    def _forget(self, now: float) -> None:
        while self._passed and self._passed[0].sent < now - MINUTE:
            self._passed.popleft()
        if now > self._free_at + MINUTE:
            self._unserved_since.clear()
            self._stretch = 0


_paces: dict[str, Pace] = {}


def pace_of(base_url: str) -> Pace:
    return _paces.setdefault(base_url, Pace())
