"""Asking before something is destroyed."""

from __future__ import annotations

from nicegui import ui

from .inspector.dialogs import answer, dialog
from .inspector.rows import action


async def confirmed(question: str, consequence: str, verb: str) -> bool:
    """Enter, Escape and a click outside all say no."""
    with ui.context.client.content, dialog(question) as box:
        ui.label(consequence)
        with ui.row().classes("justify-end gap-2"):
            action("Cancel", box.close, "grey").props("autofocus")
            action(verb, lambda: box.submit(True), "negative")
    return bool(await answer(box))
