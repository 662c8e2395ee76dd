"""When background work may run, and the small chores: inspecting, and auditing a track."""

from __future__ import annotations

import contextlib
import math
from abc import abstractmethod
from collections.abc import Coroutine
from typing import Generic, TypeVar

from py_trees.common import Status
from pydantic import BaseModel, Field

from config.faults import Fault
from store.sight_records import AuditRecord

from ..blackboard import Blackboard
from ..gate import Refused
from ..nodes import Job, Question
from ..sense.actions import inspect_entity
from ..sense.sight import Comparison
from ..sense.track import Track

SPEECH_PRIORITY_SECONDS = 8
STRIKING = 0.95  # a priority that makes it look closer by itself; merely arriving is not enough
CURIOSITY_SECONDS = 60

_Item = TypeVar("_Item")


class Quiet(Question):
    title = "Quiet?"

    def why_not(self) -> str | None:
        board = self.board
        if not board.views:
            return "no camera is live"
        just_spoke = board.clock.now() - board.sight.spoke_at < SPEECH_PRIORITY_SECONDS
        return "someone may be about to speak again" if just_spoke else None


class Chore(Job, Generic[_Item]):
    """Picks a piece of work and does it. One that speech cuts short is picked again later."""

    rest_seconds = 0.0  # between two starts

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._item: _Item
        self._began_at = -math.inf

    @abstractmethod
    def pick(self) -> _Item | None: ...

    @abstractmethod
    async def do(self, item: _Item) -> None: ...

    def start(self) -> Coroutine[None, None, None]:
        return self.do(self._item)

    def update(self) -> Status:
        if self.status != Status.RUNNING:
            now = self.board.clock.now()
            if now - self._began_at < self.rest_seconds or (item := self.pick()) is None:
                return self.because("nothing to do", Status.FAILURE)
            self._item, self._began_at = item, now
        return super().update()


class Inspect(Chore[Track]):
    """What the panel asked about, or now and then whatever is striking."""

    title = "Inspect"
    _curious_at = -math.inf

    def pick(self) -> Track | None:
        board, target, now = self.board, self.board.target, self.board.clock.now()
        if not board.lenses.vlm.part:
            return None
        if asked := board.track(board.sight.to_inspect):
            return asked
        track = board.track(target.entity) if target and target.priority >= STRIKING else None
        if track and not (track.description or track.private) and now >= self._curious_at:
            self._curious_at = now + CURIOSITY_SECONDS
            return track
        return None

    async def do(self, item: Track) -> None:
        with contextlib.suppress(Fault, Refused):  # the gate has recorded why
            await inspect_entity(self.board, item)
        if self.board.sight.to_inspect == item.id:
            self.board.sight.to_inspect = None


class Continuity(BaseModel):
    same: bool = Field(description="Do both pictures show the same person?")
    cues: str = Field(max_length=200, description="What clothing or features do the pictures share?")
    movement: str = Field(max_length=200, description="How did the person move between the pictures?")
    confidence: float = Field(ge=0, le=1, description="How sure are you, from 0 to 1?")


class AuditTracks(Chore[Comparison]):
    title = "Audit tracks"

    def pick(self) -> Comparison | None:
        return next(iter(self.board.sight.audits), None) if self.board.lenses.can_compare else None

    async def do(self, item: Comparison) -> None:
        board = self.board
        try:
            async with board.lenses.vlm.use() as model:
                answer = await model.ask(Continuity, [item.earlier, item.later])
        except Fault:
            self._drop(item)
            raise
        if self._drop(item):
            opinion = f"{'The same person' if answer.same else 'Someone else'} ({answer.confidence:.0%})"
            account = f"{opinion}. Cues: {answer.cues}. Movement: {answer.movement}."
            board.store.write(AuditRecord(board.clock.wall(), item.entity, item.occasion, account))

    def _drop(self, item: Comparison) -> bool:
        """False if it was withdrawn meanwhile, because something was forgotten."""
        audits = self.board.sight.audits
        if waiting := item in audits:
            audits.remove(item)
        return waiting
