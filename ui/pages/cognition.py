"""What it owes, what it noticed, and what it has learned about talking with people."""

from __future__ import annotations

from typing import Any

from nicegui import ui

from controller.commands import Commands

from ..cognition.ledger import Ledger
from ..cognition.reminders import Reminders
from ..cognition.section import Section
from ..cognition.social import Dossiers, Reviews
from ..live import Live, card

REFRESH_SECONDS = 2
COLUMNS: tuple[dict[str, type[Section[Any]]], ...] = (
    {"Reminders": Reminders, "Noticed": Ledger},
    {"How to talk with people": Dossiers, "Latest exchanges": Reviews},
)


async def draw(commands: Commands, live: Live) -> None:
    async def refresh() -> None:
        for section in sections:
            await section.refresh()

    for sheet in ("memory", "cognition"):
        ui.add_head_html(f'<link rel="stylesheet" href="/static/{sheet}.css">')
    sections = []
    with ui.element().classes("columns"):
        for column in COLUMNS:
            with ui.element().classes("stack"):
                for title, kind in column.items():
                    with card(title):
                        sections.append(kind(commands))
    await refresh()
    live.after_forgetting(refresh)
    ui.timer(REFRESH_SECONDS, refresh, immediate=False)
