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
NOBODY_ASKED = "[Nobody had spoken]"  # stands for the person's words in a turn that the device began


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
        self._ended: deque[TurnRecord] = deque(maxlen=KEPT_TURNS)
        self.addressed_at = float("-inf")  # when a person last spoke or typed to it
        self._side_talk_until = float("-inf")
        self.read_ahead: object = None  # the model, and the exchanges that it has read
        self.forget_request: ForgetRequest | None = None

    def add(self, record: TurnRecord, now: float) -> None:
        self.recent = (*self.recent, replace(record, audio=None))[-KEPT_TURNS:]
        self._ended.append(self.recent[-1])
        heard = NOBODY_ASKED if record.reply else ""
        if record.source != "unasked":
            self._side_talk_until = float("-inf") if record.addressed else now + SIDE_TALK_SECONDS
            heard = record.heard if record.addressed else ""
            self.addressed_at = now if heard else self.addressed_at
        if not heard:
            return
        self._exchanges = deque(self.for_prompt(now))
        self._last_at = now
        reply = record.reply if record.outcome != "failed" else ""
        self._exchanges.append(Exchange(record.id, heard, reply, record.outcome == "interrupted"))
        # Dropping several at once leaves the prompt's beginning, and so the server's cache, alone in between.
        if len(self._exchanges) > 2 * PROMPT_BATCH:
            for _ in range(PROMPT_BATCH):
                self._exchanges.popleft()

    def take_ended(self) -> list[TurnRecord]:
        """The turns that have ended since this was last asked."""
        return [self._ended.popleft() for _ in range(len(self._ended))]

    def amid_side_talk(self, now: float) -> bool:
        return now < self._side_talk_until

    def for_prompt(self, now: float) -> tuple[Exchange, ...]:
        """Nothing after a long silence: that is a new conversation, and recall covers the old one."""
        return tuple(self._exchanges) if now - self._last_at < STALE_SECONDS else ()

    def clear(self) -> None:
        self.recent, self.forget_request, self.read_ahead = (), None, None
        self._exchanges.clear()
