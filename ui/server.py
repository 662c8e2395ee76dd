"""The panel runs on a thread and a loop of its own, so a slow page never delays a reply."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import socket
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from nicegui import ui
from starlette.types import ASGIApp, Lifespan

from config.faults import Fault
from controller.commands import Commands

from . import tls
from .api import add_api
from .browser_line import add_browser_line
from .guard import Guard
from .host import Host
from .pages import add_pages

STOP_SECONDS = 0.6
MAX_MESSAGE_BYTES = 1 << 20
MAX_CONNECTIONS = 256

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def serving(commands: Commands, listener: socket.socket, token: str, host: Host) -> AsyncIterator[None]:
    @contextlib.asynccontextmanager
    async def with_tls(_: FastAPI) -> AsyncIterator[None]:
        """A second server on the same loop. If it cannot start, the loopback one is there to say why."""
        settings = commands.settings
        async with contextlib.AsyncExitStack() as stack:
            try:
                if settings.panel.tls.enabled:
                    host.tls, secure = stack.enter_context(tls.opened(settings.panel.tls, settings.data_dir))
                    files = {"ssl_certfile": host.tls.certificate, "ssl_keyfile": host.tls.key}
                    await stack.enter_async_context(
                        _beside(_server(guarded, lifespan="off", **files), secure)
                    )
                    log.info("Phones reach the panel at %s.", host.tls.url)
            except Fault as fault:
                host.tls_fault = str(fault)
                log.warning("%s", fault)
            yield

    # On a thread, since the controller is listening by now.
    guarded = Guard(await asyncio.to_thread(_application, commands, host, with_tls), token, host)
    server = _server(guarded)
    thread = threading.Thread(target=server.run, args=([listener],), name="panel", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        await asyncio.to_thread(thread.join, STOP_SECONDS)


def _server(app: ASGIApp, **options: Any) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # a sign-in link holds the token
        proxy_headers=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        limit_concurrency=MAX_CONNECTIONS,
        **options,
    )
    return uvicorn.Server(config)


@contextlib.asynccontextmanager
async def _beside(server: uvicorn.Server, listener: socket.socket) -> AsyncIterator[None]:
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running


def _application(commands: Commands, host: Host, lifespan: Lifespan[FastAPI]) -> FastAPI:
    # The two documentation pages would load their scripts from the internet.
    app = FastAPI(title="Egg controller", docs_url=None, redoc_url=None, lifespan=lifespan)
    add_api(app, commands)
    add_browser_line(app, commands)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    add_pages(commands, host)
    ui.run_with(
        app,
        title="Egg",
        favicon="🥚",
        dark=True,
        language="en-US",
        show_welcome_message=False,
        binding_refresh_interval=None,
    )
    # Mounted, the pages would answer a wrong method on the API with their 404, in place of its 405.
    app.router.default = app.router.routes.pop().app  # type: ignore[attr-defined]
    return app
