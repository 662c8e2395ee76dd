"""How things stand, now or at a past moment: what is where, conflicts, and each one's history."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from nicegui import ui
from nicegui.events import GenericEventArguments

from config.faults import Fault
from controller.commands import Commands
from store.world import wording
from store.world.moments import moment_in
from store.world.ontology import Value
from store.world.state import Change, Sighting

from ..inspector.rows import action
from ..live import Live, card, telling_faults

RELOAD_SECONDS = 2
SLIDING_SECONDS = 0.2
EVERYWHERE = {"": "Everywhere"}
EMPTY = "Nothing has been seen yet. Connect a camera, or run egg-controller replay --video FILE --keep."


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/world.css">')
    page = _Page(commands)
    await page.reload()
    ui.timer(RELOAD_SECONDS, page.keep_up)
    live.after_forgetting(page.reload)


class _Page:
    def __init__(self, commands: Commands) -> None:
        self._board = commands.controller.board
        self._world = self._board.store.world
        self._at: float | None = None  # None follows the present
        self._chosen: Sighting | None = None
        self._reloads = 0
        self._drawn: dict[ui.element, object] = {}
        with ui.element().classes("columns world-page"):
            with card("Time") as time_card:
                time_card.classes("moment")
                self._controls()
            with card("People and things"):
                self._summary = ui.label().props("data-testid=summary")
                self._sightings = ui.element().classes("sightings")
            with ui.element().classes("stack"):
                with card("Conflicts"):
                    self._conflicts = ui.element().classes("contents")
                with card("History") as self._history_card:
                    self._history_card.classes("history").props("data-testid=history")
                    self._history = ui.element().classes("contents")

    def _controls(self) -> None:
        self._moment = ui.label().props("data-testid=moment")
        self._slider = ui.slider(min=0, max=1, value=1).props('aria-label="Time"')
        self._slider.on("update:model-value", self._slid, throttle=SLIDING_SECONDS)
        with ui.row().classes("items-center gap-3"):
            self._typed = ui.input("Go to", placeholder="14:05, or 10 minutes ago")
            self._typed.props("outlined dense maxlength=40").on("keydown.enter", self._go_to_typed)
            self._scope = ui.select(EVERYWHERE, label="Where", value="", on_change=self.reload)
            self._scope.props("outlined dense")
            self._as_known = ui.switch("Only what was known then", on_change=self.reload)
            with ui.row().classes("gap-2"):
                action("Earlier change", partial(self._step, later=False), "grey")
                action("Later change", partial(self._step, later=True), "grey")
                action("Now", partial(self._go_to, None))

    async def _step(self, later: bool) -> None:
        with telling_faults():
            at = await self._world.next_change(math.inf if self._at is None else self._at, later)
            if later or at is not None:
                await self._go_to(at)

    async def _slid(self, event: GenericEventArguments) -> None:
        await self._go_to(None if event.args >= self._slider.props["max"] else event.args)

    async def _go_to_typed(self) -> None:
        with telling_faults():
            await self._go_to(moment_in(self._typed.value or "", self._board.clock.wall()))

    async def _go_to(self, at: float | None) -> None:
        self._at = at
        await self.reload()

    async def _choose(self, sighting: Sighting) -> None:
        self._chosen = sighting
        with self._history:  # the row may be drawn anew meanwhile
            await self.reload()
            ui.run_javascript(f"getHtmlElement({self._history_card.id}).scrollIntoView({{block: 'nearest'}})")

    async def keep_up(self) -> None:
        if self._at is None:
            with contextlib.suppress(Fault):  # the overview shows the store's fault
                await self._read_and_show()

    async def reload(self) -> None:
        with telling_faults():
            await self._read_and_show()

    async def _read_and_show(self) -> None:
        mine = self._reloads = self._reloads + 1
        at, now = self._at, self._board.clock.wall()
        known_at = at if self._as_known.value else None
        outlook = await self._world.outlook(now, at, known_at, self._scope.value or "")
        changes = await self._world.history(self._chosen.entity) if self._chosen else []
        if mine != self._reloads or self._summary.is_deleted:  # a later one has overtaken it
            return
        self._show_time(outlook.since or now, max(now, outlook.until or now))
        scopes = (*self._board.zones.names, *self._board.cameras)
        if (options := EVERYWHERE | {name: name for name in scopes}) != self._scope.options:
            self._scope.set_options(options)
        nothing = EMPTY if outlook.since is None else "Nothing had been seen there by then."
        self._summary.set_text(outlook.summary.text or nothing)
        if self._is_new(self._sightings, outlook.ranked):
            with self._sightings.clear():
                for sighting in outlook.ranked:
                    with (
                        ui.element("button")
                        .classes("sighting")
                        .on("click", partial(self._choose, sighting), [])
                    ):
                        _sighting(sighting)
        if self._is_new(self._conflicts, outlook.conflicted):
            with self._conflicts.clear():
                _conflicts(outlook.conflicted)
        chosen = self._chosen if changes else None
        chosen = next((each for each in outlook.ranked if chosen and each.entity == chosen.entity), chosen)
        if self._is_new(self._history, (chosen, changes)):
            with self._history.clear():
                _history(chosen, changes)

    def _is_new(self, box: ui.element, value: object) -> bool:
        before, self._drawn[box] = self._drawn.get(box), value
        return before != value

    def _show_time(self, since: float, until: float) -> None:
        first, last = math.floor(since) - 1, math.ceil(until)
        self._slider.props.update(min=first, max=last)
        self._slider.set_value(last if self._at is None else min(max(self._at, first), last))
        self._moment.set_text("Now" if self._at is None else f"As of {_when(self._at)}")


def _when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M:%S}"


def _photo(sighting: Sighting) -> None:
    alt = f"Where the {sighting.presence.kind} stood"
    ui.element("img").props.update(src=f"/api/media/{sighting.photo}", loading="lazy", alt=alt)


def _sighting(sighting: Sighting) -> None:
    presence = sighting.presence
    if sighting.photo:
        _photo(sighting)
    else:
        ui.element().classes("no-photo")
    with ui.element():
        with ui.row().classes("items-center gap-2"):
            ui.label(sighting.called).classes("called")
            ui.label(str(presence.value)).classes("chip healthy" if sighting.in_view else "chip")
        ui.label(wording.place(sighting))
        ui.label(f"{'since' if sighting.in_view else 'last seen'} {_when(presence.held)}").classes("quiet")


def _conflicts(sightings: Sequence[Sighting]) -> None:
    if not sightings:
        ui.label("No sources disagree on what is in view.").classes("quiet")
    for sighting in sightings:
        for clash in sighting.conflicts:
            sides = (f"{fact.source} says {fact.value}" for fact in (clash.one, clash.other))
            about = f"{sighting.called}, {_called(clash.one.predicate)}"
            ui.label(f"{about}: {', but '.join(sides)}").props("data-testid=conflict")


def _history(sighting: Sighting | None, changes: Sequence[Change]) -> None:
    if not sighting:
        ui.label("Choose a person or a thing to see what was asserted of it, and by whom.").classes("quiet")
        return
    ui.label(sighting.called)
    if sighting.photo:
        _photo(sighting)
    with ui.element().classes("changes"):
        for change in changes:
            with ui.element().classes("change"):
                ui.label(", ".join(_said(*said) for said in change.values.items()))
                late = f", learned {change.learned - change.held:.1f} s later"
                ui.label(
                    f"{_when(change.held)}{late}; {change.source}, {change.confidence:.0%} sure"
                ).classes("quiet")


def _said(predicate: str, value: Value) -> str:
    if predicate == "presence":
        return str(value)
    return f"{_called(predicate)} {value}" if value != "" else f"no {predicate}"


def _called(predicate: str) -> str:
    return "kind" if predicate == "is_a" else predicate
