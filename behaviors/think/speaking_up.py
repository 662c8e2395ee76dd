"""What reminders and remarks share on their way to the floor."""

from __future__ import annotations

from ..blackboard import Blackboard
from ..converse.clauses import Clauses
from ..converse.compose import say
from ..converse.overture import Overture

PAUSE_SECONDS = 3  # after a turn, for whoever wants to follow it up


def why_floor_is_taken(board: Blackboard) -> str | None:
    busy = board.conversation.turns or board.clock.now() - board.sight.spoke_at < PAUSE_SECONDS
    return "a conversation is going on" if busy else None


def clauses_of(words: str) -> list[str]:
    clauses = Clauses()
    return [*clauses.feed(words), *clauses.finish()]


async def give_voice(board: Blackboard, overture: Overture, clauses: list[str]) -> None:
    """With no loudspeaker, the words alone are delivered."""
    for clause in clauses:
        sound = await say(board, clause) if board.has_loudspeaker() else overture.playback.samples[:0]
        overture.playback.add(clause, sound)
    overture.playback.complete, overture.verdict = True, "reply"
