"""What every request passes before Streamlit sees it, so that no page, socket or download can forget a check."""

from urllib.parse import quote, unquote, urlsplit

import streamlit as st
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from app.sign_in import SIGN_OUT, SignIn, back_to

VISITOR = "x-lacuna-visitor"  # a header that only the gate sets


class Gate:
    def __init__(self, app: ASGIApp, sign_in: SignIn | None) -> None:
        self._app, self._sign_in = app, sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app if scope["type"] == "lifespan" else await self._answerer(scope, receive)
        await app(scope, receive, send)

    async def _answerer(self, scope: Scope, receive: Receive) -> ASGIApp:
        connection, sign_in, is_socket = HTTPConnection(scope), self._sign_in, scope["type"] == "websocket"
        origin = connection.headers.get("origin")
        scope["headers"] = [header for header in scope["headers"] if header[0] != VISITOR.encode()]
        # Streamlit would look up this machine's public address, at an outside service, to judge a foreign origin.
        if origin and urlsplit(origin).netloc != connection.headers.get("host"):
            return WebSocketClose() if is_socket else PlainTextResponse("Another site may not use Lacuna.", 403)
        if sign_in is None or scope["path"] in sign_in.own_paths:
            return self._app
        if (visitor := sign_in.visitor(connection)) and scope["path"] != SIGN_OUT:
            scope["headers"].append((VISITOR.encode(), quote(visitor).encode()))
            is_form = scope.get("method") == "POST" and not scope["path"].startswith("/_stcore/")  # from a second tab
            return back_to(connection) if is_form else self._app
        return WebSocketClose() if is_socket else await sign_in.admit(Request(scope, receive))


def signed_in_visitor() -> str:
    """In a page: the visitor's name, or nothing where there is no sign-in."""
    return unquote(st.context.headers.get(VISITOR, ""))
