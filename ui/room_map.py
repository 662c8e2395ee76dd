"""The 3D map's card. The browser draws it from the PLY: see static/room_map.js."""

from __future__ import annotations

import contextlib
from datetime import datetime

from nicegui import ui
from nicegui.events import ValueChangeEventArguments

from config.faults import Fault
from config.mapping import RESOLUTIONS
from controller.commands import Commands
from controller.snapshot import Node, Snapshot
from store.room_map import KeptMap

from .confirming import confirmed
from .inspector.rows import action
from .live import Live, card, telling_faults
from .map_api import PLY_PATH
from .settings.form import link_to

LOOK_EVERY_SECONDS = 2  # in the store, since a command may put a map there too
OFF = "The live map is off. To switch it on, set map.enabled; a restart fetches its model."


class _Scene(ui.element, component="static/room_map.js"):
    pass


class MapCard:
    def __init__(self, commands: Commands, live: Live) -> None:
        self._commands, self._shelf = commands, commands.controller.board.store.room_map
        self._shown: KeptMap | None = None
        ui.add_head_html('<link rel="stylesheet" href="/static/room_map.css">')
        with card("Map") as box:
            box.classes("room-map-card")
            self._scene = _Scene()
            self._summary = ui.label().props("data-testid=map-summary")
            with ui.row().classes("items-center gap-4 w-full"):
                status = ui.label().classes("quiet grow").props("role=status data-testid=map-status")
                if commands.settings.map.enabled:
                    self._resolution()
                else:
                    link_to("map", "Set it up")
                self._export = ui.link("Export PLY", PLY_PATH).props("download=room.ply")
                self._eraser = action("Erase", self._erase, "grey")
        self._show(None)
        live.follow(_status, status.set_text)
        ui.timer(LOOK_EVERY_SECONDS, self._look)

    def _resolution(self) -> None:
        async def choose(change: ValueChangeEventArguments) -> None:
            with telling_faults():
                await self._commands.choose("map", "resolution", change.value)

        names = {name: f"{each.voxel_metres * 100:g} cm" for name, each in RESOLUTIONS.items()}
        chosen = self._commands.settings.map.resolution
        ui.select(names, label="Resolution", value=chosen, on_change=choose).props("dense").classes("w-28")

    async def _erase(self) -> None:
        if await confirmed("Erase the map?", "If the live map is on, the cameras make a new one.", "Erase"):
            with telling_faults():
                await self._shelf.erase()
                self._show(None)

    async def _look(self) -> None:
        with contextlib.suppress(Fault):  # the overview tells of the store's faults
            if (kept := await self._shelf.latest()) != self._shown:
                self._show(kept)

    def _show(self, kept: KeptMap | None) -> None:
        self._shown = kept
        self._scene.props["source"] = f"{PLY_PATH}?id={kept.id}" if kept else ""
        self._summary.set_text(
            f"{datetime.fromtimestamp(kept.time):%a %H:%M}: {kept.summary}" if kept else ""
        )
        for element in (self._scene, self._summary, self._export, self._eraser):
            element.set_visibility(kept is not None)


def _status(snapshot: Snapshot) -> str:
    part = next(part for part in snapshot.components if part.name == "map")
    if part.state == "disabled":
        return OFF
    branch = next(node for node in snapshot.tree.children[-1].children if node.name == "Map")
    if branch.status == "RUNNING":
        return "Measuring the room…"
    return part.fault or f"Waiting: {_reason(branch) or 'other work comes first'}."


def _reason(node: Node) -> str:
    return node.reason or next(filter(None, map(_reason, node.children)), "")
