"""A part of the page that reads the store, and is drawn again when what it read has changed."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from nicegui import ui

from config.faults import Fault
from controller.commands import Commands

from ..inspector.rows import action
from ..live import telling_faults

_Shown = TypeVar("_Shown")


class Section(ABC, Generic[_Shown]):
    def __init__(self, commands: Commands) -> None:
        self.commands, self.store = commands, commands.controller.board.store
        self._shown: _Shown | None = None
        self._box = ui.element().classes("results")
        self._dialogs = ui.element().classes("absolute")  # outside the box, which is redrawn

    @abstractmethod
    async def read(self) -> _Shown: ...

    @abstractmethod
    def draw(self, shown: _Shown) -> None: ...

    async def refresh(self) -> None:
        with contextlib.suppress(Fault):  # the overview shows the store's fault
            if (shown := await self.read()) != self._shown and not self._box.is_deleted:
                self._shown = shown
                with self._box.clear():
                    self.draw(shown)

    def button(self, text: str, change: Callable[[], Awaitable[object]], color: str = "primary") -> None:
        async def clicked() -> None:
            with self._dialogs, telling_faults():
                await change()
                await self.commands.recollect()
                await self.refresh()

        action(text, clicked, color)
