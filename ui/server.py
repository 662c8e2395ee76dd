"""The panel runs on a thread and a loop of its own, so a slow page never delays a reply."""

from __future__ import annotations

import asyncio
import contextlib
import socket
import threading
from collections.abc import AsyncIterator
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from nicegui import ui

from controller.commands import Commands

from .api import add_api
from .browser_line import add_browser_line
from .guard import Guard
from .pages import add_pages

STOP_SECONDS = 0.6
MAX_MESSAGE_BYTES = 1 << 20


@contextlib.asynccontextmanager
async def serving(commands: Commands, listener: socket.socket, token: str) -> AsyncIterator[None]:
    config = uvicorn.Config(
        Guard(await asyncio.to_thread(_application, commands), token),  # the controller is listening by now
        log_config=None,
        access_log=False,  # a sign-in link holds the token
        proxy_headers=False,
        ws_max_size=MAX_MESSAGE_BYTES,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="panel", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        await asyncio.to_thread(thread.join, STOP_SECONDS)


def _application(commands: Commands) -> FastAPI:
    # The two documentation pages would load their scripts from the internet.
    app = FastAPI(title="Egg controller", docs_url=None, redoc_url=None)
    add_api(app, commands)
    add_browser_line(app, commands)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    add_pages(commands)
    ui.run_with(
        app, title="Egg", favicon="🥚", dark=True, show_welcome_message=False, binding_refresh_interval=None
    )
    return app
