"""Who may reach the panel. It stands in front of everything: pages, streams, media and WebSockets."""

from __future__ import annotations

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from config.settings import is_loopback

MAX_BODY_BYTES = 16 << 20
MAX_PHOTOS_BODY_BYTES = 112 << 20  # four photos and a recording
COOKIE_SECONDS = 365 * 86_400

_HEADERS = {
    # Vue compiles its templates in the page, hence eval. Nothing may come from, or go to, another origin.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        instead = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if instead and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (instead or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: HTTPConnection) -> Response | None:
        """The response to give in the application's place, if any."""
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not _names_this_machine(host):
            return _refusal(403, "This Host is not the panel's.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "Requests from another origin are refused.")
        if path == "/health":
            return None
        # Browsers share cookies between ports, so each panel names its own.
        cookie = f"egg_{request.scope['server'][1]}"
        if path == "/" and self._is_token(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, self._token, COOKIE_SECONDS, httponly=True, samesite="lax")
            return welcome
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if not (
            self._is_token(request.cookies.get(cookie))
            or (scheme.lower() == "bearer" and self._is_token(bearer))
        ):
            return _refusal(401, "Not signed in; run `egg-controller open` for the link.")
        if "transfer-encoding" in headers:
            return _refusal(411, "A request needs a Content-Length.")
        most = MAX_PHOTOS_BODY_BYTES if path == "/api/photos" else MAX_BODY_BYTES
        if int(headers.get("content-length", 0)) > most:
            return _refusal(413, f"A request may be {most >> 20} MiB at most.")
        return None

    def _is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(errors="replace"), self._token.encode())


def _names_this_machine(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
