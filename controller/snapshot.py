"""What the controller looks like from outside, at one tick. Immutable, so any thread may read it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from py_trees.behaviour import Behaviour
from py_trees.composites import Parallel, Selector, Sequence

from behaviors.dream.journal import Dream
from behaviors.scene import View
from behaviors.sense.attention import Target
from store.notices import Entry
from store.records import TurnRecord

from .timeline import State, Tick, TurnMark

if TYPE_CHECKING:
    from .debugger import DebugState

_KINDS = {Parallel: "parallel", Selector: "selector", Sequence: "sequence", Behaviour: "leaf"}


@dataclass(frozen=True)
class Shape:
    id: str  # the names from the root down, joined by slashes
    name: str
    kind: str
    children: tuple[Shape, ...]

    @classmethod
    def of(cls, node: Behaviour, above: str = "") -> Shape:
        kind = next(kind for base, kind in _KINDS.items() if isinstance(node, base))
        id = above + node.name
        return cls(id, node.name, kind, tuple(cls.of(child, f"{id}/") for child in node.children))

    def walk(self) -> Iterator[Shape]:
        """Children before their parent, as py_trees goes."""
        for child in self.children:
            yield from child.walk()
        yield self


class NodeRow(NamedTuple):
    """What the timeline holds of a node."""

    status: str = "INVALID"
    reason: str = ""
    since: float | None = None
    last_run: str | None = None
    run_seconds: float | None = None
    counts: tuple[int, ...] = (0, 0, 0, 0)  # how often it began to run, succeeded, failed, and was stopped


@dataclass(frozen=True)
class Node:
    name: str
    kind: str
    status: str  # SUCCESS, FAILURE, RUNNING, or INVALID if this tick did not reach it
    reason: str
    last_run: str | None  # how it ended the last time that it was RUNNING
    children: tuple[Node, ...]

    @classmethod
    def of(cls, shape: Shape, state: State) -> Node:
        row = NodeRow(*state.get(shape.id, ()))
        children = tuple(cls.of(child, state) for child in shape.children)
        return cls(shape.name, shape.kind, row.status, row.reason, row.last_run, children)


@dataclass(frozen=True)
class ComponentState:
    name: str
    state: str
    fault: str | None
    description: str


@dataclass(frozen=True)
class TurnState:
    id: str
    state: str
    words: str
    reply: str  # so far


@dataclass(frozen=True)
class Snapshot:
    floor: str
    muted: bool
    refused_utterances: int
    has_loudspeaker: bool
    components: tuple[ComponentState, ...]
    shape: Shape
    tick: Tick
    state: State  # of every node, machine and key of the blackboard
    turn_marks: tuple[TurnMark, ...]
    debug: DebugState | None
    live_turns: tuple[TurnState, ...]
    last_turn: TurnState | None  # the one most recently put away
    history: tuple[TurnRecord, ...]
    noticed: tuple[Entry, ...]  # the part of the ledger that is not in the store
    times_forgotten: int  # pages that show memories read them again when this changes
    cameras: tuple[str, ...]
    dreams: tuple[Dream, ...]
    waiting_audits: int
    dropped_audits: int
    views: tuple[View, ...]
    in_private: bool  # nothing said now is kept
    alertness: float
    target: Target | None
    focused_camera: str | None

    @cached_property
    def tree(self) -> Node:
        """Built by whoever asks, so that a tick does not pay for it."""
        return Node.of(self.shape, self.state)
