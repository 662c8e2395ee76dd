"""What was noticed, and why it did or did not speak."""

from __future__ import annotations

from nicegui import ui

from store import notices
from store.notices import Entry

from ..inspector.rows import when
from .section import Section

SHOWN = 40


class Ledger(Section[list[Entry]]):
    async def read(self) -> list[Entry]:
        stored = await self.store.query(notices.latest, SHOWN)
        entries = [*self.commands.controller.snapshot.noticed, *stored]
        return sorted(entries, key=lambda entry: -entry.time)

    def draw(self, shown: list[Entry]) -> None:
        for entry in shown:
            with ui.element().classes("turn").props("data-testid=noticed"):
                _entry(entry)
        if not shown:
            ui.label(self._hint()).classes("quiet")

    def _hint(self) -> str:
        if not self.commands.settings.noticing.enabled:
            return "Noticing is switched off."
        return (
            "Nothing has changed yet." if self.commands.controller.snapshot.cameras else "It needs a camera."
        )


def _entry(entry: Entry) -> None:
    faded = f", faded to {entry.faded_to:.2f}" if round(entry.faded_to - entry.salience, 2) else ""
    with ui.element().classes("byline"):
        ui.label(entry.event).classes("speaker")
        ui.label(f"{when(entry.time)}, salience {entry.salience:.2f}{faded}").classes("quiet")
        ui.label(entry.decision).classes("chip answered" if entry.words else "chip")
    details = {"Saw": entry.grounding, "Because": entry.reason, "Stayed quiet": entry.held_back}
    for title, text in details.items():
        if text:
            ui.label(f"{title}: {text}").classes("quiet")
    if entry.words:
        ui.label(entry.words).classes("words" if entry.decision == "reflect" else "words reply")
