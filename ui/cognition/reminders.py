"""Setting, listing and cancelling reminders."""

from __future__ import annotations

from functools import partial

from nicegui import ui

from behaviors.remind import wishes
from controller.commands import Commands
from store import reminders
from store.reminders import OWED, Promise

from ..inspector.rows import action
from ..live import telling_faults
from .section import Section

ENDED_SHOWN = 5


class Reminders(Section[list[Promise]]):
    def __init__(self, commands: Commands) -> None:
        self._text = ui.input("What to say").props("outlined dense").on("keydown.enter", self._set)
        with ui.element().classes("conditions"):
            self._time = ui.input("When", placeholder="18:00").props("outlined dense")
            self._person = ui.input("For whom", placeholder="anybody").props("outlined dense")
            self._place = ui.select([], label="Where", clearable=True).props("outlined dense")
            action("Set reminder", self._set)
        super().__init__(commands)

    async def read(self) -> list[Promise]:
        if (places := wishes.places(self.commands.controller.board)) != self._place.options:
            self._place.set_options(places)
        self._place.set_enabled(bool(places))
        return await self.store.query(lambda: reminders.owed() + reminders.ended(ENDED_SHOWN))

    def draw(self, shown: list[Promise]) -> None:
        for promise in shown:
            with ui.element().classes("line").props("data-testid=reminder"):
                with ui.element():
                    ui.label(promise.wish.text)
                    own = ", for whoever set it" if promise.recipient else ""
                    ui.label(wishes.conditions(promise.wish) + own).classes("quiet")
                ui.label(promise.state).classes("chip lit" if promise.state == OWED else "chip")
                if promise.state == OWED:
                    self.button("Cancel", partial(self.commands.cancel_reminder, promise.id), "negative")
        if not shown:
            ui.label("None is set. You can also say “remind me at six to take the bins out”.").classes(
                "quiet"
            )

    async def _set(self) -> None:
        fields = (self._text, self._time, self._person, self._place)
        with telling_faults():
            await self.commands.remind(*(field.value or "" for field in fields))
            for field in fields:
                field.set_value(None)
            await self.refresh()
