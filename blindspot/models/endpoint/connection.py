"""Watching a request's connection, which may carry nothing for minutes while a model reasons."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx2

# A router may drop a connection that is idle for four minutes. Probes keep it open, and find a
# server that has vanished within about a minute. Each system has only some of these options.
_PROBES = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 4}


def watch(client: httpx2.AsyncClient, on_sent: Callable[[], None]) -> httpx2.AsyncClient:
    """Makes the client probe its connections, and call `on_sent` when a POST has gone out."""
    posting = False

    async def trace(step: str, details: dict[str, Any]) -> None:
        nonlocal posting
        if step.endswith("connect_tcp.complete"):
            _probe(details["return_value"].get_extra_info("socket"))
        elif step.endswith("send_request_body.started"):
            posting = details["request"].method == b"POST"  # A proxy is first sent a CONNECT.
        elif step.endswith("send_request_body.complete") and posting:
            on_sent()

    async def add_trace(request: httpx2.Request) -> None:
        request.extensions["trace"] = trace

    client.event_hooks["request"].append(add_trace)
    return client


def _probe(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _PROBES.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
