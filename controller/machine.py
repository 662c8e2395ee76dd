"""What the three machines share: a table, a clock, and a record of the last move. None of them does I/O."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple

from transitions import Machine

from drivers.clock import Clock


class Row(NamedTuple):
    """Of the rows for one trigger and source, the first whose conditions all hold is taken."""

    trigger: str
    sources: str  # separated by spaces
    dest: str
    conditions: str = ""  # the names of boolean properties, separated by spaces; `!` negates one

    def for_transitions(self) -> dict[str, Any]:
        names = self.conditions.split()
        return {
            "trigger": f"_{self.trigger}",  # the plain name is left for the machine's own method
            "source": self.sources.split(),
            "dest": self.dest,
            "conditions": [name for name in names if not name.startswith("!")],
            "unless": [name[1:] for name in names if name.startswith("!")],
        }


class Move(NamedTuple):
    source: str
    trigger: str
    dest: str


class StateMachine:
    STATES: ClassVar[tuple[str, ...]]
    TABLE: ClassVar[tuple[Row, ...]]

    state: str

    def __init__(self, clock: Clock, initial: str) -> None:
        self._clock = clock
        self.entered_at = clock.now()
        self.last_move: Move | None = None
        rows = [row.for_transitions() for row in self.TABLE]
        self._machine = Machine(self, list(self.STATES), initial, rows, auto_transitions=False)

    @property
    def seconds_in_state(self) -> float:
        return self._clock.now() - self.entered_at

    def _fire(self, trigger: str) -> bool:
        """Whether the table had a row for it. An event with none is late or repeated, and changes nothing."""
        source = self.state
        event = self._machine.events[f"_{trigger}"]
        if source not in event.transitions or not event.trigger(self):
            return False
        self.entered_at = self._clock.now()
        self.last_move = Move(source, trigger, self.state)
        return True
