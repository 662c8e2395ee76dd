"""Drawing and removing zones while the controller runs."""

from __future__ import annotations

import asyncio

from config.faults import UsageFault
from config.zones import MOST_ZONES, Zone

from .loop import Controller
from .wiring import camera_component


async def draw(controller: Controller, zone: Zone, was_called: str) -> None:
    """It replaces the camera's zone of that name, or of its former name, if there is one."""
    board = controller.board
    if zone.camera not in board.cameras:
        raise UsageFault("There is no camera with that id", "choose one that the panel shows")
    others = board.zones.without(zone.camera, zone.name, was_called)
    if len(others) >= MOST_ZONES:
        raise UsageFault(f"There are {MOST_ZONES} zones already", "remove one first")
    newly_private = zone.private and zone.box not in board.zones.private(zone.camera)
    await _change(controller, (*others, zone))
    if newly_private:
        # Views, tracks and running passes hold frames from before, and all go with the camera.
        controller.parts.components[camera_component(zone.camera)].restart()
        board.sight.audits.clear()
        controller.tick()
        await board.store.room_map.erase()  # voxels do not say which pixels they came from


async def remove(controller: Controller, camera: str, name: str) -> None:
    zones = controller.board.zones
    if (others := zones.without(camera, name)) == zones.all:
        raise UsageFault("That camera has no zone of that name", "choose one that the panel lists")
    await _change(controller, others)


async def _change(controller: Controller, changed: tuple[Zone, ...]) -> None:
    """Saved first, so that nobody trusts a private zone that a restart would lift."""
    await asyncio.to_thread(controller.board.zones.save, changed)
    controller.board.zones.all = changed
    controller.wake()
