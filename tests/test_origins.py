"""Which web pages may reach the dashboard."""

import asyncio

import pytest

from blindspot.ui.server import OwnPagesOnly


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("origin", "passes"),
    [
        (None, True),
        ("http://localhost:8501", True),
        ("http://localhost:3000", False),
        ("http://localhost:8501.example.invalid", False),
        ("null", False),
    ],
)
def test_another_origin_never_reaches_streamlit(kind, origin, passes):
    """With a stand-in for Streamlit, which would ask an outside service about such an origin."""
    reached, answers = [], []

    async def streamlit(scope, receive, send):
        reached.append(scope)

    async def send(message):
        answers.append(message)

    headers = [(b"host", b"localhost:8501")]
    if origin:
        headers.append((b"origin", origin.encode()))
    asyncio.run(OwnPagesOnly(streamlit)({"type": kind, "headers": headers}, None, send))
    assert bool(reached) == passes and bool(answers) != passes
