"""Every component's health: as the running controller has it, or else by opening each once."""

from __future__ import annotations

import asyncio
import logging
import shutil
from typing import Any

from config.preferences import Preferences
from config.settings import Settings
from controller import instance
from controller.eyes import LENSES
from controller.wiring import Parts
from drivers.clock import SystemClock
from drivers.playback import Outlet
from drivers.v4l2 import with_discovered_cameras
from models.readiness import Check, readiness

from . import client

LOW_DISK_BYTES = 1 << 30


def run_audit(settings: Settings) -> list[Check]:
    if panel := instance.running_panel(settings.data_dir):
        components = client.call(panel, "GET", "/api/state")["components"]
    else:
        components = asyncio.run(_open_each(with_discovered_cameras(settings)))
    checks = [_check(name, settings, **component) for name, component in components.items()]
    if not any(name.startswith("camera ") for name in components):
        checks.append(Check("cameras", "warn", "There is none", "plug one in, or list one under cameras"))
    return [*checks, _disk(settings), *asyncio.run(readiness(settings))]


async def _open_each(settings: Settings) -> dict[str, dict[str, Any]]:
    """No tree runs, so nothing is heard, said or recorded. A muted microphone stays closed."""
    logging.getLogger("controller").setLevel(logging.ERROR)  # the report says it
    preferences = Preferences.load(settings.data_dir)
    parts = Parts(preferences.over(settings), SystemClock(), Outlet(), lambda _: None, lambda: None, {})
    await parts.look_for_array()
    while True:
        parts.tend(preferences.muted)
        if not parts.opening:
            break
        await asyncio.sleep(0.05)
    found = {
        name: {"state": part.machine.state, "fault": part.fault_text, "description": part.description}
        for name, part in parts.components.items()
    }
    await parts.close(seconds=2)
    return found


def _check(name: str, settings: Settings, state: str, fault: str | None, description: str) -> Check:
    if state == "disabled":
        return Check(name, "skip", "Not in use")
    if fault is None:
        return (
            Check(name, "pass", description)
            if state == "healthy"
            else Check(name, "warn", "Still starting", "wait a moment")
        )
    cause, _, remedy = fault.rstrip(".").rpartition("; ")
    # A machine with no sound card is a supported way to run; a named device that is missing is not.
    optional = {"microphone": settings.audio.input, "loudspeaker": settings.audio.output}.get(name) == "auto"
    return Check(name, "warn" if optional or name in LENSES else "fail", cause, remedy)


def _disk(settings: Settings) -> Check:
    folder = next(path for path in (settings.data_dir, *settings.data_dir.parents) if path.exists())
    free = shutil.disk_usage(folder).free
    detail = f"{free / 1e9:.1f} GB free for {settings.data_dir}"
    return (
        Check("disk", "pass", detail)
        if free >= LOW_DISK_BYTES
        else Check("disk", "warn", detail, "make room")
    )
