"""The debugger. This sends the timeline's state and takes orders; static/tree_page.js draws it."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from nicegui import background_tasks, ui
from nicegui.events import GenericEventArguments

from behaviors.sense.sight import Lenses
from config.faults import Fault
from controller.board_access import KEYS, board_access
from controller.commands import Commands
from controller.component import Component
from controller.debugger import Debugger, can_force
from controller.diagrams import MACHINES, machine_edges
from controller.loop import Controller
from controller.snapshot import Shape, Snapshot
from controller.timeline import KEPT_SECONDS, Moment, Past, State, Tick

from ..live import Live, telling_faults

POLL_SECONDS = 0.02

_ORDERS: dict[str, Callable[..., None]] = {
    order.__name__: order
    for order in (
        Debugger.end,
        Debugger.hold,
        Debugger.go_on,
        Debugger.break_on_status,
        Debugger.break_on_move,
        Debugger.force,
        Debugger.fail,
    )
}


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/tree.css">')
    live.timer.interval = POLL_SECONDS
    _Page(commands, live)


class _View(ui.element, component="../static/tree_page.js"):
    pass


class _Page:
    def __init__(self, commands: Commands, live: Live) -> None:
        self._commands, self._live = commands, live
        self._id = ui.context.client.id
        self._sent: Snapshot | None = None
        self._asked_to_debug = False
        # Begun while the browser loads its scripts, since the first reading of the source takes a while.
        self._first_access = background_tasks.create(self._read_access())
        self._view = _View().on("ready", self._begin).on("seek", self._seek)
        self._view.on("debug", self._switch_on).on("order", self._order)
        ui.context.client.on_disconnect(self._let_go)

    async def _begin(self) -> None:
        # With nothing else new, a frame a second moves the clock on.
        self._live.follow(
            lambda now: (now.state, now.shape, now.debug, now.turn_marks, int(now.tick.at)),
            lambda _: self._send(self._live.snapshot),
        )
        self._live.reload(lambda snapshot: snapshot.shape, self._send_access)
        await self._first_access
        await self._send_access()

    async def _read_access(self) -> dict[str, Any]:
        controller = self._commands.controller
        return await asyncio.to_thread(_access, controller, controller.snapshot.shape)

    async def _send_access(self) -> None:
        self._view.run_method("setAccess", await self._read_access())

    def _send(self, snapshot: Snapshot) -> None:
        sent, self._sent, clock = self._sent, snapshot, self._commands.controller.clock
        if sent and (sent.shape is not snapshot.shape or sent.times_forgotten != snapshot.times_forgotten):
            sent = None
        frame = _frame(snapshot.tick, snapshot.state, sent.state if sent else {})
        frame |= {"wallAhead": clock.wall() - clock.now(), "debug": self._debug(snapshot)}
        if sent is None:
            frame["plan"] = _plan(self._commands.controller, snapshot.shape)
        if sent is None or sent.turn_marks is not snapshot.turn_marks:
            frame["marks"] = [mark._asdict() for mark in snapshot.turn_marks]
        self._view.run_method("showLive", frame)

    def _debug(self, snapshot: Snapshot) -> dict[str, object] | None:
        if (debug := snapshot.debug) is None:
            return None
        shown = {name: sorted(it) if isinstance(it, frozenset) else it for name, it in vars(debug).items()}
        return shown | {"owner": debug.owner == self._id, "in_private": snapshot.in_private}

    async def _seek(self, event: GenericEventArguments) -> None:
        past = await self._commands.past()
        if not past.moments or (index := _sought(past, **event.args)) is None:
            ui.notify("That is no longer on the timeline.")
            self._view.run_method("showPast", None)
            return
        moment = past.moments[index]
        frame = _frame(moment.tick, past.state_at(index), {})
        self._view.run_method("showPast", frame | {"serial": moment.serial})

    async def _switch_on(self) -> None:
        self._asked_to_debug = True
        with telling_faults():
            await self._commands.debug(self._id, lambda debugger: debugger.begin(self._id))

    async def _order(self, event: GenericEventArguments) -> None:
        order, arguments = _ORDERS[event.args["name"]], event.args["values"]
        with telling_faults():
            await self._commands.debug(self._id, lambda debugger: order(debugger, *arguments))

    async def _let_go(self) -> None:
        if self._asked_to_debug:  # the order may still be on its way
            with contextlib.suppress(Fault):  # it was switched off, and another page has it now
                await self._commands.debug(self._id, Debugger.end)


def _sought(
    past: Past, at: float = 0, turn: str = "", serial: int | None = None, by: int = 0, what: str = ""
) -> int | None:
    """`what` is "move", a node's id, or empty for any change."""
    if turn:
        return past.index_of_turn(turn)
    if not by:
        return past.index_at(at)

    def wanted(moment: Moment) -> object:
        return moment.tick.moves if what == "move" else not what or what in moment.changes

    return past.index_beside(past.moments[-1].serial if serial is None else serial, by > 0, wanted)


def _frame(tick: Tick, state: State, known: State) -> dict[str, Any]:
    stamps = tick.stamps
    return {
        "number": tick.number,
        "at": tick.at,
        "path": [id for id, _, _ in tick.steps],
        "micros": [round(1e6 * (stamp - stamps[0])) for stamp in stamps],
        "moves": [(moved.table, moved.machine, *moved.move) for moved in tick.moves],
        "changes": {key: row for key, row in state.items() if known.get(key) is not row},
    }


def _plan(controller: Controller, shape: Shape) -> dict[str, Any]:
    """What stays the same from tick to tick."""
    board = vars(controller.observer.board_as_built)
    return {
        "shape": asdict(shape),
        "unforceable": [id for id, node in controller.observer.nodes.items() if not can_force(node)],
        "tables": {
            name: {"states": machine.STATES, "edges": machine_edges(machine)}
            for name, machine in MACHINES.items()
        },
        "keys": {key: _components_behind(board.get(key)) for key in KEYS},
        "keptSeconds": KEPT_SECONDS,
    }


def _components_behind(value: object) -> list[str]:
    """A service, or a table of them, is shown by the states of the recovery machines."""
    parts = value if isinstance(value, dict) else vars(value) if isinstance(value, Lenses) else {"": value}
    return [part.name for part in tuple(parts.values()) if isinstance(part, Component)]


@functools.lru_cache(maxsize=1)
def _access(controller: Controller, _shape: Shape) -> dict[str, Any]:
    access = board_access(controller.observer.board_as_built, controller.observer.nodes)
    return {key: asdict(who) for key, who in access.items()}
