"""The audit: it looks, and changes nothing. No large model is loaded, and nothing is written or played."""

from __future__ import annotations

import asyncio

from config.preferences import Preferences
from config.settings import Settings
from drivers.v4l2 import with_discovered_cameras
from models import embeddings
from models.readiness import Check, readiness

from ..devices import Devices, device_names
from ..loop import Controller
from ..sensors import SENSORS
from . import array, gpu, machine, services
from .verdicts import absent, not_in_use, of_component


async def audit_running(controller: Controller) -> list[Check]:
    """From any thread's loop. What the controller holds open is judged by its recovery machines."""
    settings, snapshot, loan = controller.parts.settings, controller.snapshot, controller.parts.loan
    known = [
        Check(part.name, "skip", "Lent to the hardware tests")
        if loan.covers(part.name, snapshot.muted)
        else of_component(settings, snapshot.muted, part.name, part.state, part.fault, part.description)
        for part in snapshot.components
    ]
    return await _with_the_rest(settings, known)


async def audit_stopped(settings: Settings) -> list[Check]:
    """Each device is opened once. A muted microphone stays closed."""
    preferences = Preferences.load(settings.data_dir)
    settings, muted = with_discovered_cameras(preferences.over(settings)), preferences.muted
    async with Devices(settings, [*device_names(settings, muted), "speech check"]).opened() as devices:
        states = dict.fromkeys(("microphone", "loudspeaker", *SENSORS), ("disabled", None, "")) | {
            name: (part.machine.state, part.fault_text, part.description)
            for name, part in devices.components.items()
        }
    known = [of_component(settings, muted, name, *state) for name, state in states.items()]
    unopened = [
        await asyncio.to_thread(array.control_link, settings),
        machine.data_folder(settings.data_dir),
        services.files("embeddings", [embeddings.MODEL]),
        services.files("detector", [settings.vision.detector_model])
        if settings.cameras
        else not_in_use("detector"),
    ]
    return await _with_the_rest(settings, known + unopened)


async def _with_the_rest(settings: Settings, known: list[Check]) -> list[Check]:
    by_name = {check.name: check for check in known}
    has_camera = any(name.startswith("camera ") for name in by_name)
    if not has_camera:
        none = absent(
            settings, "camera", "cameras", "There is none", "plug one in, or list one under cameras"
        )
        known = [*known, none]
    groups = await asyncio.gather(
        asyncio.to_thread(array.checks, settings, by_name),
        services.checks(settings, has_camera, leaving_out=by_name),
        asyncio.to_thread(services.checkpoints, settings, has_camera),
        gpu.checks(settings),
        asyncio.to_thread(machine.checks, settings.data_dir),
        readiness(settings),
    )
    return [*known, *(check for group in groups for check in group)]
