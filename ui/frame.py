"""What every page has around it: the menu, the floor's state, and mute."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from nicegui import ui

from config.faults import Fault
from controller.commands import Commands

from .live import Live, card, telling_faults

Draw = Callable[[Commands, Live], Awaitable[None]]

# Each group's pages, with their icons.
MENU = {
    "Now": {"/": "home", "/voice": "mic", "/vision": "videocam", "/world": "place"},
    "Memory": {"/people": "people", "/objects": "category", "/memory": "search", "/graph": "hub"},
    "Mind": {"/cognition": "psychology", "/dreams": "bedtime", "/narrative": "auto_stories"},
    "Device": {"/tree": "account_tree", "/system": "monitor_heart", "/settings": "settings"},
}
_HEAD = (
    '<link rel="stylesheet" href="/static/panel.css">'
    '<script src="/static/line.js"></script><script src="/static/panel.js"></script>'
)


def add_page(path: str, titles: Mapping[str, str], commands: Commands, draw: Draw) -> None:
    @ui.page(path, title=f"Egg: {titles[path]}", response_timeout=10)
    async def page() -> None:
        ui.colors(
            primary="#e0a63c", positive="#4fb477", negative="#e5675d", dark="#1b1d21", dark_page="#121316"
        )
        ui.add_head_html(_HEAD)
        live = Live(commands.controller)
        with ui.header().classes("bar") as bar:
            ui.html(_menu(path, titles), sanitize=False)  # holds nothing from outside
            ui.label(titles[path]).classes("page-title").props("role=heading aria-level=1")
            _floor_and_mute(commands, live)
        # A page is sent while it still reads the store, and its visitor may be gone before that ends.
        if drawing := asyncio.current_task():
            ui.context.client.on_delete(lambda: drawing.cancel())
        try:
            await draw(commands, live)
        except Fault as fault:
            with card("This page cannot be shown"):
                ui.label(str(fault)).classes("fault").props("role=alert")
        bar.props("data-drawn")


def _menu(current: str, titles: Mapping[str, str]) -> str:
    """A popover, so that on a phone the browser opens it, closes it and moves the focus."""

    def link(path: str, icon: str) -> str:
        here = ' aria-current="page"' * (path == current)
        return f'<a href="{path}"{here}>{_icon(icon)}{titles[path]}</a>'

    groups = "".join(
        f'<div class="group">{group}</div>' + "".join(link(*page) for page in pages.items())
        for group, pages in MENU.items()
    )
    return (
        '<button class="skip" onclick="skipToPage()">Skip to the page</button>'
        f'<button class="menu-button" popovertarget="menu" aria-label="Menu">{_icon("menu")}</button>'
        f'<nav id="menu" popover aria-label="Pages"><div class="brand">Egg</div>{groups}</nav>'
    )


def _icon(name: str) -> str:
    return f'<i class="material-icons" aria-hidden="true">{name}</i>'


def _floor_and_mute(commands: Commands, live: Live) -> None:
    async def set_muted(muted: bool) -> None:
        if muted != commands.controller.snapshot.muted:
            with telling_faults():
                await commands.set_muted(muted)

    debugging = ui.link("Debug mode", "/tree").classes("chip failed").props("data-testid=debugging")
    live.follow(lambda snapshot: snapshot.debug is not None, debugging.set_visibility)
    floor = ui.label().classes("chip").props("role=status data-testid=floor")
    mute = ui.switch(
        "Mute", value=live.snapshot.muted, on_change=lambda change: set_muted(bool(change.value))
    )
    live.follow(lambda snapshot: snapshot.floor.replace("_", " "), floor.set_text)
    live.follow(lambda snapshot: snapshot.muted, mute.set_value)
