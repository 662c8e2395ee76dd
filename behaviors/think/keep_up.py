"""Leaves that keep the mind in step with the turns and the store."""

from __future__ import annotations

import math
from concurrent.futures import Future

from py_trees.common import Status

from config.faults import Fault
from store.mind_records import ReminderEnded
from store.mind_schema import REMINDER
from store.recollection import recollect

from ..blackboard import Blackboard
from ..nodes import Job, Leaf, Question

RETRY_SECONDS = 5


def end_reminder(board: Blackboard, ended: ReminderEnded) -> Future[None]:
    board.mind.ended.add(ended.id)
    board.mind.stale = True
    return board.store.write(ended)


class TakeStock(Leaf):
    """What a turn that has just ended means for reminders and for the open question."""

    title = "Take stock"

    def update(self) -> Status:
        board = self.board
        for turn in board.history.take_ended():
            board.mind.stale |= turn.addressed
            if turn.source != "unasked":
                board.mind.question = None if turn.addressed else board.mind.question
            elif turn.outcome == "answered":
                for given in (hit.id for hit in turn.evidence if hit.kind == REMINDER):
                    end_reminder(board, ReminderEnded(given, "given"))
        return Status.SUCCESS


class Stale(Question):
    title = "Anything new?"

    def why_not(self) -> str | None:
        if not self.board.mind.stale:
            return "nothing has changed"
        return None if self.board.mind.store_is_open() else "the memory is not open"


class Recollect(Job):
    title = "Recollect"
    _retry_at = -math.inf

    def update(self) -> Status:
        return Status.FAILURE if self.board.clock.now() < self._retry_at else super().update()

    async def start(self) -> None:
        board, mind = self.board, self.board.mind
        mind.stale = False
        known = await board.store.query(recollect)
        if mind.stale:  # it changed again meanwhile, perhaps by forgetting
            return
        before = mind.standing_notes(), bool(mind.known.owed)
        mind.known = known
        if before != (mind.standing_notes(), bool(known.owed)):
            board.history.read_ahead = None  # the instructions or the tools are different
        mind.ended &= {promise.id for promise in known.owed}

    def failed(self, fault: Fault) -> None:
        super().failed(fault)
        self.board.mind.stale, self._retry_at = True, self.board.clock.now() + RETRY_SECONDS
