"""Keeps the names on the tracks in step with the store."""

from __future__ import annotations

from ..nodes import Job, Question


class Stale(Question):
    title = "Anything changed?"

    def why_not(self) -> str | None:
        return None if self.board.sight.labels_are_stale and self.board.views else "no name has changed"


class LookUp(Job):
    title = "Look them up"

    async def start(self) -> None:
        board = self.board
        board.sight.labels_are_stale = False
        stored = [track for track in board.tracks if track.is_entity]
        labels = await board.store.labels([track.id for track in stored])
        for track in stored:
            if label := labels.get(track.id):
                board.note(track.id, profile=label.profile, name=label.name, noun=label.noun)
            else:  # forgotten
                board.note(track.id, profile="", name="", noun="", anonymous=track.is_person)
