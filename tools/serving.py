"""The controller and its panel, until a signal says stop."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import socket
import sys
import threading
from collections.abc import AsyncIterator

from config.settings import Settings
from controller import instance
from controller.commands import Commands
from controller.loop import Controller
from drivers.clock import SystemClock
from drivers.v4l2 import Hotplug, with_discovered_cameras
from models import lenses
from ui import server

from . import running

HOTPLUG_SECONDS = 1

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    with instance.claim(settings.data_dir), server.listening(settings.panel) as (listener, url):
        running.start_logging(settings.data_dir)
        settings = with_discovered_cameras(settings)
        running.fetch(running.models_for(settings))
        address = instance.PanelAddress(url, instance.token(settings.data_dir))
        with contextlib.suppress(KeyboardInterrupt):
            running.run_until_signalled(_run(settings, listener, address))


async def _run(settings: Settings, listener: socket.socket, address: instance.PanelAddress) -> None:
    controller = Controller(settings, SystemClock())
    commands = Commands(controller)
    async with (
        server.serving(commands, listener, address.token),
        controller.started(),
        adding_cameras(controller),
    ):
        with instance.announce(settings.data_dir, address):
            log.info("Egg is running. Its panel is at %s; `egg-controller open` signs you in.", address.url)
            if sys.stderr.isatty():  # never into a log: the link holds the token
                print(f"Sign in: {address.sign_in_link}", file=sys.stderr)
            await controller.run()


@contextlib.asynccontextmanager
async def adding_cameras(controller: Controller) -> AsyncIterator[None]:
    """On a thread that a shutdown does not wait for, since the first camera may bring downloads with it."""
    settings, loop, stop = controller.parts.settings, asyncio.get_running_loop(), threading.Event()

    def watch() -> None:
        hotplug = Hotplug(settings.cameras)
        while not stop.wait(HOTPLUG_SECONDS):
            for camera in hotplug.poll():
                running.fetch(lenses.needed(settings))
                if not stop.is_set():
                    loop.call_soon_threadsafe(controller.add_camera, camera)

    if settings.camera_discovery.enabled:
        threading.Thread(target=watch, name="camera discovery", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
