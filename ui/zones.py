"""Drawing and naming zones on a camera's picture."""

from __future__ import annotations

import html
import time
from collections.abc import Iterable
from functools import partial

from nicegui import ui
from nicegui.events import GenericEventArguments
from pydantic import ValidationError

from config.faults import UsageFault
from config.zones import MOST_NAME_CHARACTERS, Box, Zone
from controller.commands import Commands

from . import cameras
from .confirming import confirmed
from .inspector.dialogs import answer, dialog
from .inspector.rows import action
from .live import Live, card, telling_faults

HEAD = '<link rel="stylesheet" href="/static/zones.css"><script src="/static/zones.js"></script>'
MIDDLE = (0.3, 0.3, 0.7, 0.7)
HINT = "Drag over the picture, or move the sliders."


def outlines(commands: Commands, live: Live, camera: str) -> None:
    """Over the camera's picture."""
    layer = ui.html(sanitize=False).classes("zones")
    live.follow(lambda _: _on(commands, camera), lambda zones: layer.set_content(_drawn(zones)))


def listing(commands: Commands, live: Live, camera: str) -> None:
    async def edit(zone: Zone | None = None) -> None:
        if not cameras.is_live(live.snapshot, camera):
            ui.notify("A zone is drawn on a live picture, and this camera has none.", type="negative")
            return
        with box:  # a row is drawn anew as its zone changes
            await answer(_Editor(commands, camera, zone).box)

    def rows(zones: tuple[Zone, ...]) -> None:
        for zone in zones:
            with ui.row().classes("items-center gap-2").props("data-testid=zone"):
                ui.label(zone.name)
                for chip in filter(None, (zone.private and "private", zone.no_speech and "no speech")):
                    ui.label(str(chip)).classes("chip lit")
                ui.space()
                action("Change", partial(edit, zone), "grey")
                action("Remove", partial(_remove, commands, box, zone), "grey")

    with ui.element().classes("zone-list") as box:
        live.redraw(ui.element().classes("contents"), lambda _: _on(commands, camera), rows)
        action("Draw a zone", lambda: edit()).classes("self-start")


def strays(commands: Commands, live: Live) -> None:
    """The zones of cameras that are gone. A private one keeps new cameras shut."""

    def rows(zones: tuple[Zone, ...]) -> None:
        if not zones:
            return
        with card("Zones of missing cameras"):
            for zone in zones:
                with ui.row().classes("items-center gap-2 w-full").props("data-testid=stray-zone"):
                    ui.label(f"{zone.name}, on {zone.camera}")
                    if zone.private:
                        ui.label("private").classes("chip lit")
                    ui.space()
                    action("Remove", partial(_remove, commands, box, zone), "grey")

    zones = commands.controller.board.zones
    with ui.element().classes("contents") as box:
        live.redraw(
            ui.element().classes("contents"),
            lambda snapshot: tuple(zone for zone in zones.all if zone.camera not in snapshot.cameras),
            rows,
        )


async def _remove(commands: Commands, box: ui.element, zone: Zone) -> None:
    with box, telling_faults():
        consequence = "That part of the picture will be seen and recorded again."
        if not zone.private or await confirmed(f"Remove {zone.name}?", consequence, "Uncover it"):
            await commands.remove_zone(zone.camera, zone.name)


class _Editor:
    def __init__(self, commands: Commands, camera: str, zone: Zone | None) -> None:
        self._commands, self._camera, self._before = commands, camera, zone
        with dialog(f"A zone on {camera}") as self.box:
            with ui.element().classes("zone-canvas").props("data-testid=zone-canvas") as canvas:
                source = f"/api/cameras/{camera}/frame.jpg?at={time.monotonic():.1f}"
                ui.element("img").props.update(src=source, alt=f"Camera {camera}", draggable="false")
                others = [each for each in _on(commands, camera) if each != zone]
                ui.html(_drawn(others), sanitize=False).classes("zones")
                self._outline = ui.element().classes("zone chosen")
            canvas.on("pointerdown", self._dragged, js_handler="(event) => dragZone(event, emit)")
            ui.label(HINT).classes("quiet")
            self._across, self._down = self._sides("Across"), self._sides("Down")
            self._name = ui.input("Name", placeholder="desk", value=zone.name if zone else "")
            self._name.props(f"outlined dense maxlength={MOST_NAME_CHARACTERS}")
            self._name.on("keydown.enter", self._save)
            self._private = ui.switch(
                "Private: black it out, and erase the pictures, map and saved minutes that may show it",
                value=bool(zone and zone.private),
            )
            self._no_speech = ui.switch(
                "No speech: only answer while somebody is in it", value=bool(zone and zone.no_speech)
            )
            with ui.row().classes("justify-end gap-2"):
                action("Cancel", self.box.close, "grey")
                action("Save", self._save)
        self._choose(zone.box if zone else MIDDLE)

    def _sides(self, title: str) -> ui.range:
        with ui.row(wrap=False).classes("items-center px-2"):
            ui.label(title).classes("quiet w-14")
            sides = ui.range(min=0, max=1, step=0.01, on_change=self._show)
        return sides.props(f'dense aria-label="{title}"')

    @property
    def _chosen(self) -> Box:
        across, down = self._across.value, self._down.value
        return across["min"], down["min"], across["max"], down["max"]

    def _choose(self, box: Box) -> None:
        self._across.set_value({"min": box[0], "max": box[2]})
        self._down.set_value({"min": box[1], "max": box[3]})

    def _dragged(self, event: GenericEventArguments) -> None:
        self._choose(event.args)

    def _show(self) -> None:
        self._outline.style(_placed(self._chosen))

    async def _save(self) -> None:
        with telling_faults():
            await self._commands.draw_zone(self._zone(), self._before.name if self._before else "")
            self.box.submit(True)

    def _zone(self) -> Zone:
        try:
            zone = Zone(
                camera=self._camera,
                name=self._name.value or "",
                box=self._chosen,
                private=bool(self._private.value),
                no_speech=bool(self._no_speech.value),
            )
        except ValidationError as invalid:
            why = invalid.errors()[0]["msg"].removeprefix("Value error, ")
            raise UsageFault(why.capitalize(), "change that and save again") from None
        if any(
            each.is_called(zone.name) for each in _on(self._commands, zone.camera) if each != self._before
        ):
            raise UsageFault("This camera has a zone of that name", "change that one, or choose another name")
        return zone


def _on(commands: Commands, camera: str) -> tuple[Zone, ...]:
    return tuple(zone for zone in commands.controller.board.zones.all if zone.camera == camera)


def _drawn(zones: Iterable[Zone]) -> str:
    return "".join(
        f'<div class="zone" style="{_placed(zone.box)}"><span>{html.escape(zone.name)}</span></div>'
        for zone in zones
    )


def _placed(box: Box) -> str:
    left, top, right, bottom = box
    return f"left: {left:.1%}; top: {top:.1%}; width: {right - left:.1%}; height: {bottom - top:.1%}"
