"""The world's part of a prompt, and the tool that asks for more."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from config.faults import Fault
from store.records import Hit
from store.world.moments import moment_in
from store.world.schema import OBSERVATION, SNAPSHOT
from store.world.state import Moment
from store.world.window import Note, Query

from ..blackboard import Blackboard, TurnView
from ..converse.draft import Draft
from ..converse.tools import Action

WINDOW_SECONDS = 1


async def window(board: Blackboard, draft: Draft) -> list[Hit]:
    """What bears on the words. Its photos join the turn's evidence, and not the prompt."""
    # The store's own machine shows its fault; the person still gets an answer.
    with contextlib.suppress(Fault, asyncio.TimeoutError):
        notes = await asyncio.wait_for(
            board.store.world.window(_now(board, draft.words or "")), WINDOW_SECONDS
        )
        draft.found += _photos(notes)
        return _hits(notes)
    return []


class QueryWorld(Action):
    """Find where something was last seen, or how many you saw at some time."""

    tool_name = "query_world"
    has_side_effects = False
    seconds = 5

    what: str = Field(min_length=1, description="A thing, a person's name or a zone.")
    at: str = Field("", description="Such as 14:05 or 10 minutes ago. Leave out for now.")

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        return None if board.cameras or board.store.world.has_seen_anything else "it has never seen anything"

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        query, heading = _now(board, self.what), "Now"
        if self.at.lower() not in ("", "now"):
            at = moment_in(self.at, query.now)
            query = Query(self.what, query.now, Moment(at), query.zones)
            heading = f"At {datetime.fromtimestamp(at):%-I:%M:%S %p on %B %-d}"
        notes = await board.store.world.window(query)
        turn.draft.found += [*_hits(notes), *_photos(notes)]
        count = "" if any(note.count for note in notes) else "You have no sighting of that. "
        return f"{heading}: {count}{' '.join(f'{note.text}.' for note in notes)}".strip()


def _now(board: Blackboard, words: str) -> Query:
    return Query(
        words, board.clock.wall(), zones=board.zones.names, tracked={track.id for track in board.tracks}
    )


def _hits(notes: Sequence[Note]) -> list[Hit]:
    return [
        Hit(str(note.fact.evidence), None, note.fact.held, note.fact.source, note.text, 1, OBSERVATION)
        for note in notes
    ]


def _photos(notes: Sequence[Note]) -> list[Hit]:
    return [
        Hit(note.photo, None, note.fact.held, note.fact.source, f"photo of the {note.fact.kind}", 1, SNAPSHOT)
        for note in notes
        if note.photo
    ]
