"""The last ten minutes of the tree, the machines and the blackboard, kept as changes. It is never on disk."""

from __future__ import annotations

import bisect
import itertools
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .machine import Moved

KEPT_SECONDS = 600
MOST_MOMENTS = 20_000
MOST_TURNS = 500

Step = tuple[str, str, str]  # a node's id, such as "Egg/Act/Converse"; the status it gave; and its reason
# By a node's id, "machine:NAME", "turns" or "board:KEY". Values are plain tuples, which the collector skips.
State = Mapping[str, Any]


class Tick(NamedTuple):
    number: int  # it stands still while the debugger holds the tree
    at: float
    steps: tuple[Step, ...]  # the path: each node that was reached, children before their parent
    stamps: Sequence[float]  # `perf_counter` before the first step, and after each
    moves: tuple[Moved, ...]  # of every machine, since the tick before


class Moment(NamedTuple):
    serial: int
    tick: Tick
    changes: State


class TurnMark(NamedTuple):
    id: str
    began_at: float
    ended_at: float
    source: str
    outcome: str
    words: str  # only if the store was given them too


@dataclass(frozen=True)
class Past:
    """A copy, which any thread may go back through."""

    before: State
    moments: tuple[Moment, ...]

    def state_at(self, index: int) -> State:
        state = dict(self.before)
        for moment in self.moments[: index + 1]:
            state.update(moment.changes)
        return state

    def index_at(self, at: float) -> int:
        """Of the moment that was the latest then."""
        return max(bisect.bisect_right(self.moments, at, key=lambda moment: moment.tick.at) - 1, 0)

    def index_beside(self, serial: int, later: bool, wanted: Callable[[Moment], object]) -> int:
        """Of the nearest wanted moment in that direction, or of this one if there is none."""
        index = min(max(serial - self.moments[0].serial, 0), len(self.moments) - 1)
        indices = range(index + 1, len(self.moments)) if later else range(index - 1, -1, -1)
        return next((each for each in indices if wanted(self.moments[each])), index)

    def index_of_turn(self, turn_id: str) -> int | None:
        """Of the moment that its reply began, or else of its last move."""
        found = None
        for index, moment in enumerate(self.moments):
            for moved in moment.tick.moves:
                if moved.machine == turn_id:
                    if moved.move.dest == "speaking":
                        return index
                    found = index
        return found


class Timeline:
    def __init__(self) -> None:
        self.state: State = {}  # replaced, never changed, so a snapshot can hold it
        self.turns: tuple[TurnMark, ...] = ()
        self._before: dict[str, Any] = {}
        self._moments: deque[Moment] = deque()
        self._serials = itertools.count()

    def record(self, tick: Tick, changes: State) -> None:
        moments = self._moments
        if changes or tick.moves:
            self.state = {**self.state, **changes}
            moments.append(Moment(next(self._serials), tick, changes))
        # The newest of the old ones stays, since it says how things stood when the ten minutes began.
        while len(moments) > MOST_MOMENTS or (len(moments) > 1 and _is_old(moments[1].tick.at, tick)):
            self._before.update(moments.popleft().changes)
        if self.turns and _is_old(self.turns[0].ended_at, tick):
            self.turns = self.turns[1:]

    def mark(self, turn: TurnMark) -> None:
        self.turns = (*self.turns, turn)[-MOST_TURNS:]

    def past(self) -> Past:
        return Past(dict(self._before), tuple(self._moments))

    def clear(self) -> None:
        self.state, self.turns, self._before = {}, (), {}
        self._moments.clear()


def _is_old(at: float, tick: Tick) -> bool:
    return at < tick.at - KEPT_SECONDS
