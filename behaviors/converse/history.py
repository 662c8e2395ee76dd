"""The running conversation: the last turns that ended."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace

from store.forgetting import Selection
from store.records import TurnRecord

from .prompt import Exchange

KEPT_TURNS = 24
PROMPT_BATCH = 3
STALE_SECONDS = 30 * 60
SIDE_TALK_SECONDS = 120


@dataclass(frozen=True)
class ForgetRequest:
    """Something that was previewed, and waits for a yes."""

    selection: Selection
    turn_id: str
    at: float


class History:
    def __init__(self) -> None:
        self.recent: tuple[TurnRecord, ...] = ()
        self._exchanges: deque[Exchange] = deque()
        self._last_at = 0.0
        self._side_talk_until = float("-inf")
        self.read_ahead: object = None  # the model, and the exchanges that it has read
        self.forget_request: ForgetRequest | None = None

    def add(self, record: TurnRecord, now: float) -> None:
        self.recent = (*self.recent, replace(record, audio=None))[-KEPT_TURNS:]
        self._side_talk_until = float("-inf") if record.addressed else now + SIDE_TALK_SECONDS
        if not (record.heard and record.addressed):
            return
        self._exchanges = deque(self.for_prompt(now))
        self._last_at = now
        reply = record.reply if record.outcome != "failed" else ""
        self._exchanges.append(Exchange(record.id, record.heard, reply, record.outcome == "interrupted"))
        # Dropping several at once leaves the prompt's beginning, and so the server's cache, alone in between.
        if len(self._exchanges) > 2 * PROMPT_BATCH:
            for _ in range(PROMPT_BATCH):
                self._exchanges.popleft()

    def amid_side_talk(self, now: float) -> bool:
        return now < self._side_talk_until

    def for_prompt(self, now: float) -> tuple[Exchange, ...]:
        """Nothing after a long silence: that is a new conversation, and recall covers the old one."""
        return tuple(self._exchanges) if now - self._last_at < STALE_SECONDS else ()

    def clear(self) -> None:
        self.recent, self.forget_request, self.read_ahead = (), None, None
        self._exchanges.clear()
