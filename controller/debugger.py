"""Debug mode: breakpoints, steps, forced results and failed components. It belongs to one page at a time.

Only the tree is ever held. The loop goes on, so mute, barge-in and every watchdog work as they always do.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeVar

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from behaviors.nodes import Leaf, Question
from config.faults import Fault, UsageFault, as_fault

from .machine import Moved
from .observer import Observer
from .wiring import Parts

_Item = TypeVar("_Item")

FORCED = "forced in debug mode"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DebugState:
    owner: str
    held: str = ""  # why, while the tree is held
    held_at: str = ""  # the node whose breakpoint it was
    notice: str = ""
    node_breaks: frozenset[tuple[str, str]] = frozenset()  # a node's id, and a status
    move_breaks: frozenset[tuple[str, str, str]] = frozenset()  # a machine's name or "turn", source, dest
    forced: Mapping[str, str] = field(default_factory=dict)
    failed: frozenset[str] = frozenset()


class Debugger:
    def __init__(self, observer: Observer, parts: Parts) -> None:
        self.state: DebugState | None = None
        self._observer, self._parts = observer, parts
        self._stepping: Literal["tick", "change"] | None = None

    @property
    def holds(self) -> bool:
        return bool(self.state and self.state.held)

    @property
    def interferes(self) -> bool:
        return bool(self.state and (self.state.held or self.state.forced or self.state.failed))

    # What the page asks for.

    def obey(self, page: str, order: Callable[[Debugger], None]) -> None:
        if self.state and self.state.owner != page:
            raise Fault("Another page is in debug mode", "switch it off there, or close that page")
        order(self)

    def begin(self, owner: str) -> None:
        if not self.state:
            log.warning("Debug mode is on.")
            self.state = DebugState(owner)

    def end(self) -> None:
        if state := self.state:
            self._lift_forces()
            for name in state.failed:
                self.fail(name, False)
            self.state, self._stepping = None, None
            log.warning("Debug mode is off.")

    def hold(self) -> None:
        self._hold("you paused it")

    def go_on(self, until: Literal["tick", "change"] | None = None) -> None:
        self.state, self._stepping = replace(self._on, held="", held_at=""), until

    def break_on_status(self, node: str, status: str, wanted: bool) -> None:
        self._node(node)
        breaks = _with(self._on.node_breaks, (node, _status(status).name), wanted)
        self.state = replace(self._on, node_breaks=breaks)

    def break_on_move(self, machine: str, source: str, dest: str, wanted: bool) -> None:
        self.state = replace(
            self._on, move_breaks=_with(self._on.move_breaks, (machine, source, dest), wanted)
        )

    def force(self, id: str, status: str | None) -> None:
        """None lets the node answer for itself again."""
        forced, node = dict(self._on.forced), self._node(id)
        if not can_force(node):
            raise UsageFault(f"“{node.name}” cannot be forced: it keeps the turns true", "force another node")
        if status is not None:
            vars(node)["tick"] = partial(_forced_tick, node, _status(status))
            forced[id] = status
        elif forced.pop(id, None):
            del vars(node)["tick"]
        else:
            return
        node.stop(Status.INVALID)
        node.feedback_message = ""
        for leaf in self._observer.nodes.values():
            if isinstance(leaf, Leaf):
                leaf.beside_a_force = bool(forced)
        self.state = replace(self._on, forced=forced, notice="")

    def fail(self, name: str, failing: bool) -> None:
        if (component := self._parts.components.get(name)) is None:
            raise UsageFault("There is no such component", "choose one from the list")
        self.state = replace(self._on, failed=_with(self._on.failed, name, failing))
        fault = Fault(f"The {name} was failed in debug mode", "mend it on the Tree page")
        component.keep_failing(fault if failing else None)

    # What the loop asks, while debug mode is on.

    def tick_tree(self) -> None:
        if self.holds:
            return
        try:
            self._observer.tick_tree()
        except Exception as error:
            if not self._on.forced:
                raise
            # A forced result can lead a leaf to read what the skipped one would have written.
            self._lift_forces()
            self._observer.nodes[self._observer.shape.id].stop(Status.INVALID)
            notice = f"{as_fault(error, 'A leaf').cause}, so every forced result was lifted."
            self.state = replace(self._on, notice=notice)

    def check_moves(self, moves: Iterable[Moved]) -> None:
        for _, _, table, name, (source, trigger, dest) in moves:
            machine = "turn" if table == "Turn" else name
            if (machine, source, dest) in self._on.move_breaks:
                self._hold(f"the {machine} went from {source} to {dest}, on {trigger}")

    def check_tick(self) -> None:
        observer = self._observer
        for id, status, _ in observer.arrivals:
            if (id, status) in self._on.node_breaks:
                self._hold(f"“{observer.nodes[id].name}” came to {status.lower()}", id)
        if self._stepping == "tick":
            self._hold("it has taken one step")
        elif self._stepping and (observer.arrivals or observer.latest.moves):
            self._hold("something changed")

    @property
    def _on(self) -> DebugState:
        if self.state is None:
            raise UsageFault("Debug mode is off", "switch it on first")
        return self.state

    def _hold(self, why: str, node: str = "") -> None:
        if not self._on.held:
            self.state, self._stepping = replace(self._on, held=why, held_at=node), None

    def _lift_forces(self) -> None:
        for id in self._on.forced:
            self.force(id, None)

    def _node(self, id: str) -> Behaviour:
        if (node := self._observer.nodes.get(id)) is None:
            raise UsageFault("There is no such node", "choose one in the tree")
        return node


def can_force(node: Behaviour) -> bool:
    return not isinstance(node, Leaf) or node.forceable


def _forced_tick(node: Behaviour, status: Status) -> Iterator[Behaviour]:
    if isinstance(node, Question):
        node.why_not()  # some questions leave what they found for the next leaf
    node.status, node.feedback_message = status, FORCED
    yield node


def _status(name: str) -> Status:
    if name not in ("SUCCESS", "FAILURE", "RUNNING"):
        raise UsageFault("There is no such status", "use SUCCESS, FAILURE or RUNNING")
    return Status[name]


def _with(items: frozenset[_Item], item: _Item, wanted: bool) -> frozenset[_Item]:
    return items | {item} if wanted else items - {item}
