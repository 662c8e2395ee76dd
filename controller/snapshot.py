"""What the controller looks like from outside, at one tick. Immutable, so any thread may read it."""

from __future__ import annotations

from dataclasses import dataclass

from py_trees.behaviour import Behaviour
from py_trees.composites import Parallel, Selector, Sequence

from behaviors.dream.journal import Dream
from behaviors.scene import View
from behaviors.sense.attention import Target
from store.notices import Entry
from store.records import TurnRecord

from .machine import Move

_KINDS = {Parallel: "parallel", Selector: "selector", Sequence: "sequence", Behaviour: "leaf"}


@dataclass(frozen=True)
class Node:
    name: str
    kind: str
    status: str  # SUCCESS, FAILURE, RUNNING, or INVALID if this tick did not reach it
    reason: str
    last_run: str | None  # how it ended the last time that it was RUNNING
    children: tuple[Node, ...]

    @classmethod
    def of(cls, behaviour: Behaviour, before: Node | None = None) -> Node:
        """Unchanged branches are shared with `before`, so comparing two snapshots is quick."""
        status = behaviour.status.name
        earlier = before.children if before else (None,) * len(behaviour.children)
        children = tuple(map(cls.of, behaviour.children, earlier))
        reason = behaviour.feedback_message if status != "INVALID" else ""
        if before is None:
            kind = next(kind for base, kind in _KINDS.items() if isinstance(behaviour, base))
            return cls(behaviour.name, kind, status, reason, None, children)
        if (status, reason, children) == (before.status, before.reason, before.children):
            return before
        last_run = status if before.status == "RUNNING" and status != "RUNNING" else before.last_run
        return cls(before.name, before.kind, status, reason, last_run, children)


@dataclass(frozen=True)
class ComponentState:
    name: str
    state: str
    fault: str | None
    description: str
    last_move: Move | None


@dataclass(frozen=True)
class TurnState:
    id: str
    state: str
    words: str
    reply: str  # so far
    last_move: Move | None


@dataclass(frozen=True)
class Snapshot:
    floor: str
    floor_move: Move | None
    muted: bool
    refused_utterances: int
    has_loudspeaker: bool
    components: tuple[ComponentState, ...]
    tree: Node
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
    alertness: float
    target: Target | None
    focused_camera: str | None
