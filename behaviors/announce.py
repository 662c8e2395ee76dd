"""The leaves of Announce: words that the rest of the home wants said. People go first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from config.faults import Fault

from .blackboard import Blackboard
from .converse.overture import Overture
from .converse.plain_speech import plain
from .events import Volunteered
from .gate import WHOEVER_HEARS, why_not_speak_up
from .nodes import Job, Question
from .think.speaking_up import clauses_of, give_voice, why_floor_is_taken

MOST_CHARACTERS = 500
MOST_WAITING = 3
PATIENCE_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Announcement:
    words: str
    asked_at: float
    refuse: Callable[[Fault], None]  # called if it will not be said after all


def ask_for(board: Blackboard, text: str, refuse: Callable[[Fault], None]) -> None:
    if len(text) > MOST_CHARACTERS:
        raise Fault(f"The text is over {MOST_CHARACTERS} characters", "send a shorter one")
    if not (words := plain(text).strip()):
        raise Fault("There is nothing to say", "send some words")
    if len(board.announcements) >= MOST_WAITING:
        raise Fault(f"{MOST_WAITING} announcements are waiting already", "send fewer")
    board.announcements.append(Announcement(words, board.clock.now(), refuse))
    board.work.wake()


def _give_up(board: Blackboard, announcement: Announcement, fault: Fault) -> None:
    if announcement in board.announcements:
        board.announcements.remove(announcement)
        announcement.refuse(fault)


class OneWaits(Question):
    """The gate has the last word when it is played. Asking here too spares the synthesiser."""

    title = "One is allowed?"

    def why_not(self) -> str | None:
        board = self.board
        while board.announcements and (reason := self._why_never(board.announcements[0])):
            _give_up(board, board.announcements[0], Fault(f"It was not said: {reason}", "send it later"))
        return why_floor_is_taken(board) if board.announcements else "the home has asked for none"

    def _why_never(self, announcement: Announcement) -> str | None:
        board = self.board
        if board.clock.now() - announcement.asked_at > PATIENCE_SECONDS:
            return f"the floor was not free within {PATIENCE_SECONDS} s"
        if not board.has_loudspeaker():
            return "there is no loudspeaker"
        return why_not_speak_up(board, WHOEVER_HEARS)


class Announce(Job):
    """Converse plays it."""

    title = "Say it"

    async def start(self) -> None:
        board, announcement = self.board, self.board.announcements[0]
        overture = Overture(board.scene(), board.clock.now(), purpose="announcement", audience=WHOEVER_HEARS)
        try:
            await give_voice(board, overture, clauses_of(announcement.words))
        except Fault as fault:
            _give_up(board, announcement, fault)
            raise
        if announcement in board.announcements and not why_floor_is_taken(board):
            board.announcements.remove(announcement)
            board.report(Volunteered(overture))
