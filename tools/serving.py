"""The controller and its panel, until a signal says stop."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import importlib
import logging
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from config.settings import Settings
from controller import instance
from controller.commands import Commands
from controller.home import add_links
from controller.loop import Controller
from drivers.clock import SystemClock
from drivers.ear import Ear
from drivers.systemd import ServiceManager
from drivers.v4l2 import Hotplug, with_discovered_cameras
from models import lenses
from ui.host import Host
from ui.listening import listening

from . import progress, running

HOTPLUG_SECONDS = 1

log = logging.getLogger(__name__)


def serve(configured: Settings, file: Path, port: int | None) -> None:
    host, panel = Host(file, configured), configured.panel
    if port is not None:
        panel = panel.model_copy(update={"port": port})
    settings = configured.model_copy(update={"panel": panel})
    with instance.claim(settings.data_dir), listening(panel.host, panel.port) as (listener, url):
        running.start_logging(settings.data_dir)
        systemd = ServiceManager(SystemClock())
        settings = with_discovered_cameras(settings)
        models = running.models_for(settings)
        if systemd.is_present:  # at boot the network may come late, and nobody is watching a download
            threading.Thread(target=running.fetch, args=(models,), name="downloads", daemon=True).start()
        else:
            running.fetch(models)
        address = instance.PanelAddress(url, instance.token(settings.data_dir))
        with contextlib.suppress(KeyboardInterrupt):
            running.run_until_signalled(_run(settings, listener, address, systemd, host))
    if host.restart_wanted and not systemd.is_present:  # which starts it again by itself
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


async def _run(
    settings: Settings,
    listener: socket.socket,
    address: instance.PanelAddress,
    systemd: ServiceManager,
    host: Host,
) -> None:
    controller = Controller(settings, SystemClock())
    commands = Commands(controller)
    add_links(commands)
    if settings.recorder.enabled:
        commands.recorder.start()
    if settings.audio.input != "none":
        Ear(settings.audio.input_gain)  # its slow import, before the models compete for the cores
    microphone = controller.parts.components["microphone"].machine

    async def load_panel() -> None:
        server = await asyncio.to_thread(importlib.import_module, "ui.server")
        await panel.enter_async_context(server.serving(commands, listener, address.token, host))

    # The panel opens last, so that hearing does not wait for it, and closes last, so that turns are returned.
    async with (
        contextlib.AsyncExitStack() as panel,
        controller.started(),
        adding_cameras(controller),
    ):
        await controller.run(until=lambda: microphone.state != "starting")
        loading = asyncio.create_task(load_panel())
        loading.add_done_callback(lambda _: controller.wake())
        await controller.run(until=loading.done)
        await loading
        with instance.announce(settings.data_dir, address):
            progress.done()
            log.info("Egg is running. Its panel is at %s; `egg-controller open` signs you in.", address.url)
            if sys.stderr.isatty():  # never into a log: the link holds the token
                print(f"Sign in: {address.sign_in_link}", file=sys.stderr)
            systemd.ready()
            try:
                await _run_without_stalls(controller, systemd.feed_watchdog, host)
            finally:
                systemd.stopping()


async def _run_without_stalls(controller: Controller, after_tick: Callable[[], None], host: Host) -> None:
    sys.setswitchinterval(0.001)  # how long the audio threads may wait for the interpreter

    def should_restart() -> bool:
        after_tick()
        return host.restart_wanted

    await controller.run(until=lambda: should_restart() or not controller.parts.opening)
    gc.freeze()  # or each full collection would walk every loaded library, and hold up a reply
    await controller.run(until=should_restart)


@contextlib.asynccontextmanager
async def adding_cameras(controller: Controller) -> AsyncIterator[None]:
    """On a thread that a shutdown does not wait for, since the first camera may bring downloads with it."""
    settings, loop, stop = controller.parts.settings, asyncio.get_running_loop(), threading.Event()

    def watch() -> None:
        hotplug = Hotplug(settings.cameras, settings.camera_discovery.rotation_degrees)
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
