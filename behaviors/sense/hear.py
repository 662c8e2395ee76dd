"""Leaves that name the sounds in admitted audio. Only the newest utterance waits: a queue of one."""

from __future__ import annotations

from store.records import SoundRecord

from ..nodes import Job, Question


class NewAudio(Question):
    title = "New audio?"

    def why_not(self) -> str | None:
        board, turn = self.board, self.board.conversation.last_admitted
        if not board.sounds.part:
            return "there is no sound classifier"
        if turn is None or turn.id == board.recent_sounds.last_turn:
            return "nothing new was admitted"
        return "someone is waiting for an answer" if board.someone_waits else None


class Classify(Job):
    title = "Classify"

    async def start(self) -> None:
        board, turn = self.board, self.board.conversation.last_admitted
        assert turn and turn.draft.utterance
        board.recent_sounds.last_turn = turn.id
        async with board.sounds.use() as classifier:
            heard = await classifier.classify(turn.draft.utterance.samples)
        sure = [sound for sound in heard if sound.confidence >= board.settings.sounds.minimum_confidence]
        board.recent_sounds.add((sound.label for sound in sure), board.clock.now())
        for sound in sure:
            in_view = turn.draft.scene.entities
            board.store.write(SoundRecord(turn.wall_time, turn.id, sound.label, sound.confidence, in_view))
