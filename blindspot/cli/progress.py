"""Progress on standard error: live bars in a terminal, plain lines elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from blindspot.core.events import (
    SILENT,
    Event,
    FindingRaised,
    LookupMade,
    ModelProgress,
    NodeChanged,
    Notice,
    RunStarted,
)
from blindspot.core.report import Usage
from blindspot.core.text import one_line
from blindspot.core.words import Words

_label = Words("en").label


class Display:
    """Prints a command's progress: lines that stay, and bars that go when they are full."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}
        self._printed: set[str] = set()

    def say(self, message: str) -> None:
        self._bars.console.out(one_line(message), highlight=False)

    def say_once(self, message: str) -> None:
        if message not in self._printed:
            self._printed.add(message)
            self.say(message)

    def say_usage(self, usage: Usage) -> None:
        uncounted = f" Calls that gave no count: {usage.uncounted}." if usage.uncounted else ""
        tokens = "unknown" if usage.uncounted and not usage.tokens else f"{usage.tokens:,}"
        if usage.cached:
            tokens += f", of which {usage.cached:,} came from the provider's cache"
        self.say(f"Tokens used: {tokens}.{uncounted}")

    def bar(self, name: str, text: str, fraction: float | None) -> None:
        """Adds or updates a bar. With no fraction it pulses, and it goes away when it is full."""
        if name not in self._tasks:
            self._tasks[name] = self._bars.add_task(text, total=None if fraction is None else 1)
        self._bars.update(
            self._tasks[name], description=text, completed=fraction or 0, visible=fraction != 1
        )

    def show_brief(self, event: Event) -> None:
        """Shows only downloads, notices, silence and retries, for many reviews at once."""
        if isinstance(event, ModelProgress):
            self.bar("model", event.message, event.fraction)
            if not self._bars.console.is_terminal:
                self.say_once(f"{event.message}: {int(event.fraction * 10) * 10}%")
        elif isinstance(event, Notice):
            self.say_once(event.message)
        elif isinstance(event, NodeChanged) and event.message.endswith(SILENT):
            self.say_once(SILENT)
        elif isinstance(event, NodeChanged) and event.state == "retrying":
            self.say_once(f"Retrying. {event.message}")

    def show_all(self, event: Event) -> None:
        """Shows every event of a single review."""
        if isinstance(event, RunStarted):
            models = ", ".join(dict.fromkeys(event.models.values()))
            wait = event.expected_seconds
            expected = (
                f" on this machine; about {wait} s on two cores, unless cached" if wait else ""
            )
            self.say(f"Reviewing with {models}{expected}.")
            self.say(f"Perspectives: {', '.join(map(_label, event.perspectives))}.")
        elif isinstance(event, FindingRaised):
            self.say(f"  not yet judged: {event.finding.title}")
        elif isinstance(event, LookupMade):
            self.say(f"  {Words('en').lookup(event.lookup)}")
        elif isinstance(event, NodeChanged):
            self._node(event)
        else:
            self.show_brief(event)

    def _node(self, event: NodeChanged) -> None:
        name, working = _label(event.node), event.state in ("running", "retrying")
        silent = event.message.endswith(SILENT)
        self.bar(event.node, f"{name}, waiting" if silent else name, None if working else 1)
        tokens = f", {event.tokens} tokens" if event.tokens else ""
        cost = f" in {event.seconds:.0f} s{tokens}" if event.state == "done" else ""
        self.say(f"{name}: {event.state}{cost}. {SILENT if silent else event.message}")


@contextmanager
def display() -> Iterator[Display]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    with bars:
        yield Display(bars)
