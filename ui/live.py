"""Keeping a page in step with the controller."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from nicegui import ui

from config.faults import Fault
from controller.loop import Controller
from controller.snapshot import Snapshot

from .progress import showing_progress

_Value = TypeVar("_Value")

POLL_SECONDS = 0.05


class Live:
    """One timer to a page, which ends with the page. Only what has changed is sent to the browser."""

    def __init__(self, controller: Controller) -> None:
        self.snapshot = controller.snapshot
        self._controller = controller
        self._followers: list[Callable[[], None]] = []
        self.timer = ui.timer(POLL_SECONDS, self._poll)

    def follow(self, select: Callable[[Snapshot], _Value], show: Callable[[_Value], object]) -> None:
        """Call `show` now, and whenever what `select` picks is different."""
        shown = select(self.snapshot)
        show(shown)

        def update() -> None:
            nonlocal shown
            if (value := select(self.snapshot)) != shown:
                shown = value
                show(value)

        self._followers.append(update)

    def redraw(
        self, box: ui.element, select: Callable[[Snapshot], _Value], draw: Callable[[_Value], object]
    ) -> None:
        """As `follow`, with `box` emptied and drawn into each time."""

        def show(value: _Value) -> None:
            with box.clear():
                draw(value)

        self.follow(select, show)

    def after_forgetting(self, reload: Callable[[], Awaitable[None]]) -> None:
        """What was forgotten, by whatever means, must leave a page that is already open."""
        self.reload(lambda snapshot: snapshot.times_forgotten, reload)

    def reload(self, select: Callable[[Snapshot], object], read: Callable[[], Awaitable[None]]) -> None:
        """Read the store again whenever what `select` picks has changed."""
        at_first = select(self.snapshot)
        self.follow(select, lambda value: value != at_first and ui.timer(0, read, once=True))

    def _poll(self) -> None:
        if self.snapshot is not self._controller.snapshot:
            self.snapshot = self._controller.snapshot
            for update in self._followers:
                update()


@contextlib.contextmanager
def telling_faults() -> Iterator[None]:
    """Around whatever a page asks of the controller. If that takes a while, the page shows so."""
    try:
        with showing_progress():
            yield
    except Fault as fault:
        ui.notify(str(fault), type="negative", multi_line=True)


@contextlib.contextmanager
def card(title: str) -> Iterator[ui.element]:
    with ui.element("section").classes("panel") as box:
        ui.label(title).classes("heading").props("role=heading aria-level=2")
        yield box
