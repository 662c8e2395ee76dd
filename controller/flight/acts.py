"""What a controller does, put in the same words whether it is being recorded or replayed."""

from __future__ import annotations

from collections.abc import Callable
from weakref import WeakKeyDictionary

from behaviors import events
from behaviors.blackboard import TurnView

from ..loop import Controller
from ..timeline import Tick
from .tape import Act


class Acts:
    """Turns go by number, since their ids are random."""

    def __init__(self, controller: Controller, note: Callable[[Act], None], next_turn: int = 1) -> None:
        self.next_turn = next_turn
        self._controller, self._note = controller, note
        self._numbers: WeakKeyDictionary[TurnView, int] = WeakKeyDictionary()
        self._ended: list[TurnView] = []
        controller.listeners.append(self._hear)
        controller.after_tick.append(self._note_moves)

    def number(self, turn: TurnView) -> int:
        if turn not in self._numbers:
            for each in (*self._controller.conversation.turns, turn):
                if each not in self._numbers:
                    self._numbers[each], self.next_turn = self.next_turn, self.next_turn + 1
        return self._numbers[turn]

    def _note_moves(self, tick: Tick) -> None:
        if tick.moves:
            turns = (*self._ended, *self._controller.conversation.turns)
            names = {turn.id: f"turn {self.number(turn)}" for turn in turns} | {"floor": "the floor"}
            for moved in tick.moves:
                if moved.table != "Recovery" and (who := names.get(moved.machine)):
                    source, trigger, dest = moved.move
                    self._note(Act(moved.at, who, f"went from {source} to {dest}, on {trigger}"))
        self._ended.clear()

    def _hear(self, event: events.Event) -> None:
        now = self._controller.clock.now()
        match event:
            case events.Sighted(camera, _, "person", entered):
                self._note(Act(now, f"camera {camera}", f"saw a person {'enter' if entered else 'leave'}"))
            case events.Remembered(record):
                turn = next(turn for turn in self._controller.conversation.turns if turn.id == record.id)
                self._ended.append(turn)
                gate = "; ".join(map(str, turn.draft.verdicts)) or "nothing"
                what = f"was {record.outcome}, heard {record.heard!r}, said {record.reply!r}, gate: {gate}"
                self._note(Act(now, f"the record of turn {self.number(turn)}", what))
