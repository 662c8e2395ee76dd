"""Drawing and removing zones while the controller runs."""

from __future__ import annotations

from config.faults import UsageFault
from config.zones import MOST_ZONES, Zone
from store import veiling

from .loop import Controller
from .wiring import camera_component


async def draw(controller: Controller, zone: Zone, was_called: str) -> None:
    """It replaces the camera's zone of that name, or of its former name, if there is one."""
    board = controller.board
    if zone.camera not in board.cameras:
        raise UsageFault("There is no camera with that id", "choose one that the panel shows")
    component = controller.parts.components[camera_component(zone.camera)]
    async with component.use() as camera:
        framing = camera.framing
    if framing is None:
        raise UsageFault("A zone is drawn on a live picture, and this camera has none", "try again")
    beside = tuple(name for name, each in board.cameras.items() if each.part and name != zone.camera)
    zone = zone.model_copy(update={"drawn_on": framing, "beside": beside})

    def with_it() -> tuple[Zone, ...]:
        if len(others := board.zones.without(zone.camera, zone.name, was_called)) >= MOST_ZONES:
            raise UsageFault(f"There are {MOST_ZONES} zones already", "remove one first")
        return (*others, zone)

    newly_private = zone.private and zone.box not in board.zones.private(zone.camera)
    await board.zones.change(with_it)
    controller.wake()
    if newly_private:
        # Views, tracks and running passes hold frames from before, and all go with the camera.
        component.restart()
        board.sight.audits.clear()
        controller.tick()
        await board.store.commit(veiling.erase_pictures, zone.camera)
        await board.store.room_map.erase()  # voxels do not say which pixels they came from


async def remove(controller: Controller, camera: str, name: str) -> None:
    zones = controller.board.zones
    if zones.without(camera, name) == zones.all:
        raise UsageFault("That camera has no zone of that name", "choose one that the panel lists")
    await zones.change(lambda: zones.without(camera, name))
    controller.wake()
