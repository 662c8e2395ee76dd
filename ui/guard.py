"""Who may reach the panel. It stands in front of everything: pages, streams, media and WebSockets."""

from __future__ import annotations

import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from config.section import is_loopback

from .host import Host

MAX_BODY_BYTES = 1 << 20
MAX_BODY_BYTES_AT = {"/api/turns": 16 << 20, "/api/photos": 112 << 20}  # a recording; four photos with it
COOKIE_SECONDS = 365 * 86_400

_HEADERS = {
    # Vue compiles its templates in the page, hence eval. Nothing may come from, or go to, another origin.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_SIGN_IN_PAGE = """<!doctype html><html lang="en"><title>Egg: Sign in</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="dark">
<link rel="icon" href="data:,">
<body style="font: 17px/1.5 sans-serif; max-width: 32em; margin: 15vh auto; padding: 1em">
<h1>Not signed in</h1><p>On the device, run <code>egg-controller open</code> for the link.
<p>On a phone, scan a new code from <b>Settings</b> in a browser that is signed in."""


class Guard:
    def __init__(self, app: ASGIApp, token: str, host: Host) -> None:
        self._app = app
        self._host = host
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_left = False

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")  # or an update would leave old scripts in use
            await send(message)

        async def receive_and_note() -> Message:
            nonlocal has_left
            message = await receive()
            has_left = message["type"] == "http.disconnect"
            return message

        instead = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if instead and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        try:
            await (instead or self._app)(scope, receive_and_note, send_with_headers)
        except RuntimeError:
            # Starlette's middleware calls it an error when a browser leaves before its file is sent.
            if not has_left:
                raise

    def _instead(self, request: HTTPConnection) -> Response | None:
        """The response to give in the application's place, if any."""
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        secure = request.scope["scheme"] in ("https", "wss")
        own_origin = f"{'https' if secure else 'http'}://{host}"
        # An address cannot be pointed elsewhere as a name can, so the one that was dialled is always right.
        dialled = request.scope["server"][0].removeprefix("::ffff:")
        if not _is_among(host, (dialled, *self._host.tls.names) if secure and self._host.tls else ()):
            return _refusal(403, "This Host is not the panel's.")
        if headers.get("origin", own_origin) != own_origin:
            return _refusal(403, "Requests from another origin are refused.")
        if path == "/health":
            return None
        # Browsers share cookies between ports, so each panel names its own.
        cookie = f"egg_{request.scope['server'][1]}"
        query = request.query_params
        if path == "/" and (self._is_token(query.get("token")) or self._host.redeem(query.get("code", ""))):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(
                cookie, self._token, COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax"
            )
            return welcome
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if not (
            self._is_token(request.cookies.get(cookie))
            or (scheme.lower() == "bearer" and self._is_token(bearer))
        ):
            if "text/html" in headers.get("accept", ""):
                return HTMLResponse(_SIGN_IN_PAGE, 401, _CHALLENGE)
            return _refusal(401, "Not signed in; run `egg-controller open` for the link.")
        if "transfer-encoding" in headers:
            return _refusal(411, "A request needs a Content-Length.")
        most = MAX_BODY_BYTES_AT.get(path, MAX_BODY_BYTES)
        if int(headers.get("content-length", 0)) > most:
            return _refusal(413, f"A request may be {most >> 20} MiB at most.")
        return None

    def _is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(errors="replace"), self._token.encode())


def _is_among(host: str, names: Collection[str]) -> bool:
    """Loopback always is."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return "@" not in host and (is_loopback(name) or name in names)


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, _CHALLENGE if status == 401 else None)
