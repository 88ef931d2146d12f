"""What surrounds Streamlit's server: only the dashboard's own pages may use it."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose


class OwnPagesOnly:
    """Refuses a request from a page of any other origin, and forbids framing.

    Streamlit lets in every port of localhost. For any other origin it asks an outside service
    for this machine's address, so such a request must not reach it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", "frame-ancestors 'none'")
            await send(message)

        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await self._app(scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            refusal = PlainTextResponse("Only the dashboard's own pages may call it.", 403)
            await refusal(scope, receive, send)


MIDDLEWARE = [Middleware(OwnPagesOnly)]


def _is_own(headers: Headers) -> bool:
    """Whether a request is from the dashboard. A browser names the origin of a script's request."""
    host = headers.get("host")
    return headers.get("origin") in (None, f"http://{host}", f"https://{host}")


@asynccontextmanager
async def open_browser(app: object) -> AsyncIterator[None]:
    """Opens the dashboard at start-up, which Streamlit does only for an app without middleware."""
    if not st.get_option("server.headless"):
        url = f"http://127.0.0.1:{st.get_option('server.port')}"
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield
