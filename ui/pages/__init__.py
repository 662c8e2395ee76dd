"""The pages, and the frame around them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from nicegui import ui

from controller.commands import Commands

from ..live import Live, telling_faults
from . import (
    albums,
    cognition,
    dreams,
    graph,
    memory,
    narrative,
    overview,
    system,
    tree,
    vision,
    voice,
    world,
)

Draw = Callable[[Commands, Live], Awaitable[None]]

PAGES: dict[str, tuple[str, Draw]] = {
    "/": ("Overview", overview.draw),
    "/tree": ("Tree", tree.draw),
    "/voice": ("Voice", voice.draw),
    "/vision": ("Vision", vision.draw),
    "/people": ("People", albums.draw_people),
    "/objects": ("Objects", albums.draw_objects),
    "/world": ("World", world.draw),
    "/cognition": ("Cognition", cognition.draw),
    "/memory": ("Memory", memory.draw),
    "/graph": ("Graph", graph.draw),
    "/dreams": ("Dreams", dreams.draw),
    "/narrative": ("Narrative", narrative.draw),
    "/system": ("System", system.draw),
}


def add_pages(commands: Commands) -> None:
    for path in PAGES:
        _add_page(path, commands)


def _add_page(path: str, commands: Commands) -> None:
    title, draw = PAGES[path]

    @ui.page(path, title=f"Egg: {title}", response_timeout=10)
    async def page() -> None:
        ui.colors(
            primary="#e0a63c", positive="#4fb477", negative="#e5675d", dark="#1b1d21", dark_page="#121316"
        )
        ui.add_head_html(
            '<link rel="stylesheet" href="/static/panel.css"><script src="/static/line.js"></script>'
        )
        live = Live(commands.controller)
        _header(path, commands, live)
        await draw(commands, live)


def _header(current: str, commands: Commands, live: Live) -> None:
    async def set_muted(muted: bool) -> None:
        if muted != commands.controller.snapshot.muted:
            with telling_faults():
                await commands.set_muted(muted)

    with ui.header().classes("bar"):
        ui.label("Egg").classes("brand")
        for path, (title, _) in PAGES.items():
            ui.link(title, path).classes("tab current" if path == current else "tab")
        ui.space()
        floor = ui.label().classes("chip").props("role=status data-testid=floor")
        mute = ui.switch(
            "Mute", value=live.snapshot.muted, on_change=lambda change: set_muted(bool(change.value))
        )
    live.follow(lambda snapshot: snapshot.floor.replace("_", " "), floor.set_text)
    live.follow(lambda snapshot: snapshot.muted, mute.set_value)
