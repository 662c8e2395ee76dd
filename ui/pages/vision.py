"""Every camera, live, with what is in view and what has its attention."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from nicegui import ui

from behaviors.sense.track import Track
from controller.commands import Commands
from controller.eyes import LENSES
from controller.snapshot import Snapshot

from .. import cameras, zones
from ..inspector.rows import action
from ..live import Live, card, telling_faults
from ..room_map import MapCard
from .overview import health


@dataclass(frozen=True)
class _Row:
    """The part of a track that is listed. It changes seldom, so its button stays under the pointer."""

    id: str
    called: str
    chips: tuple[str, ...]
    text: str
    description: str

    @classmethod
    def of(cls, track: Track) -> _Row:
        private = "may have asked not to be remembered" if track.presumed else "not remembered"
        chips = (track.verdict, private if track.private else "", *track.bearing.words)
        return cls(track.id, track.called, tuple(filter(None, chips)), track.text or "", track.description)


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/vision.css">')
    ui.add_head_html(zones.HEAD)
    with ui.element().classes("columns vision-page"):
        with ui.element().classes("tiles cameras"):
            cameras.for_each_camera(live, partial(_camera, commands, live))
        with ui.element().classes("stack"):
            zones.strays(commands, live)
            with card("Attention"):
                live.follow(lambda snapshot: f"Alertness: {snapshot.alertness:.0%}", ui.label().set_text)
                live.follow(_attending, ui.label().props("data-testid=attention").set_text)
                live.follow(_audits, ui.label().classes("quiet").set_text)
            with card("Models"):
                live.redraw(
                    ui.element().classes("health"),
                    lambda snapshot: tuple(p for p in snapshot.components if p.name in ("detector", *LENSES)),
                    health,
                )
        MapCard(commands, live)


def _attending(snapshot: Snapshot) -> str:
    if not (target := snapshot.target):
        return "Nothing in view matters."
    return f"The {target.label} on {target.camera}, at {target.priority:.2f}: {', '.join(target.reasons)}"


def _audits(snapshot: Snapshot) -> str:
    return f"Track audits: {snapshot.waiting_audits} waiting, {snapshot.dropped_audits} dropped"


def _camera(commands: Commands, live: Live, camera: str) -> None:
    async def focus() -> None:
        with telling_faults():
            await commands.focus_camera(camera)

    async def inspect(track: str) -> None:
        with telling_faults():
            await commands.inspect_entity(track)
            ui.notify("It will look closely once nobody is talking.")

    def status(snapshot: Snapshot) -> str:
        view = cameras.view_of(snapshot, camera)
        notes = ["in focus" if snapshot.focused_camera == camera else "live", *(view.scenes if view else ())]
        return ", ".join(notes) if cameras.is_live(snapshot, camera) else "not live"

    def rows(found: tuple[_Row, ...]) -> None:
        for row in found:
            with ui.row().classes("items-center gap-2 w-full").props("data-testid=track"):
                ui.label(row.called)
                for chip in row.chips:
                    ui.label(chip).classes("chip")
                ui.space()
                action("Inspect", partial(inspect, row.id), "grey")
                for note in filter(None, (row.text and f"Reads: {row.text}", row.description)):
                    ui.label(note).classes("quiet w-full")

    with card(camera):
        with ui.element().classes("relative"):
            cameras.streaming_picture(camera, live)
            zones.outlines(commands, live, camera)
        with ui.row().classes("items-center justify-between"):
            live.follow(status, ui.label().classes("quiet").set_text)
            action("Focus", focus)
        live.redraw(
            ui.element().classes("contents"),
            lambda snapshot: tuple(map(_Row.of, cameras.tracks_of(snapshot, camera))),
            rows,
        )
        zones.listing(commands, live, camera)
