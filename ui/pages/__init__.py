"""The pages. `ui/frame.py` puts each in its place in the menu."""

from __future__ import annotations

import time
from functools import partial
from types import SimpleNamespace

from nicegui import timer

from controller.commands import Commands

from ..frame import Draw, add_page
from ..host import Host
from . import (
    albums,
    cognition,
    dreams,
    graph,
    memory,
    narrative,
    overview,
    settings,
    system,
    tree,
    vision,
    voice,
    world,
)

# NiceGUI paces its timers by the wall clock, so a jump back would freeze a page for as long as the jump.
vars(timer)["time"] = SimpleNamespace(time=time.monotonic)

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


def add_pages(commands: Commands, host: Host) -> None:
    pages = PAGES | {"/settings": ("Settings", partial(settings.draw, host))}
    titles = {path: title for path, (title, _) in pages.items()}
    for path, (_, draw) in pages.items():
        add_page(path, titles, commands, draw)
