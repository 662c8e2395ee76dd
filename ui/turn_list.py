"""A list of turns that keeps itself current, for any page that shows them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial

from nicegui import ui

from config.faults import Fault
from controller.commands import Commands
from store.records import TurnRecord

from .live import Live
from .photos import recalled, shown_to_it
from .why import WhyDialog

SHOWN = 30
RELOAD_SECONDS = 2  # for late evidence, and for what other processes add or forget


class TurnList:
    """Newest first. Turns that still wait for the disk are shown from the controller's memory."""

    def __init__(
        self, commands: Commands, live: Live, draw: Callable[[TurnRecord], None], empty: str
    ) -> None:
        self._store = commands.controller.board.store
        self._live, self._draw = live, draw
        self._stored: list[TurnRecord] = []
        self._rows: dict[str, tuple[TurnRecord, ui.element]] = {}
        self.why = WhyDialog(commands, live)
        self._empty = ui.label(empty).classes("quiet")
        self.box = ui.element().classes("turns")
        self._has_loaded = False  # a row drawn before then would be replaced under the pointer
        live.follow(lambda snapshot: snapshot.history, lambda _: self._show())
        ui.timer(RELOAD_SECONDS, self.reload)

    async def reload(self) -> None:
        with contextlib.suppress(Fault):  # the overview shows the store's fault
            self._stored = await self._store.turns(SHOWN)
        self._has_loaded = True
        if not self.box.is_deleted:
            self._show()

    def _show(self) -> None:
        if not self._has_loaded:
            return
        stored = {turn.id for turn in self._stored}
        unstored = [turn for turn in reversed(self._live.snapshot.history) if turn.id not in stored]
        turns = {turn.id: turn for turn in [*unstored, *self._stored][:SHOWN]}
        for turn_id, (shown, _) in list(self._rows.items()):
            if turns.get(turn_id) != shown:
                self._rows.pop(turn_id)[1].delete()
        for index, turn in enumerate(turns.values()):
            if turn.id not in self._rows:
                with self.box, ui.element().classes("turn") as row:
                    shown_to_it(turn)
                    self._draw(turn)
                    recalled(turn)
                    why = ui.button("Why?", on_click=partial(self.why.show, turn.id)).classes("why-button")
                    why.props("flat dense no-caps size=12px")
                row.move(target_index=index)
                self._rows[turn.id] = (turn, row)
        self._empty.set_visibility(not turns)
