"""Private. One file for each name in `CriticName`, with a function `critique`.

They may import the rest of the pipeline, but not each other.
"""

from collections.abc import Awaitable, Callable
from importlib import import_module

from blindspot.core.report import CriticName
from blindspot.pipeline.critic import CriticResult
from blindspot.pipeline.run import Run

Critic = Callable[[Run], Awaitable[CriticResult]]


def critic(name: CriticName) -> Critic:
    """The function that runs the critic of this name."""
    critique: Critic = import_module(f"{__name__}.{name}").critique
    return critique
