"""The leaf that reviews each exchange once the room has gone quiet."""

from __future__ import annotations

import asyncio
import io
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import Field

from drivers.sound import MICROPHONE_RATE, decode, rms
from store import reviews
from store.reviews import Exchange, Impression

from ..converse.prompt import tokens
from ..think.asking import Form, ask, author, is_trusted, prompt_file, room_for_evidence
from ..think.notes import Notes
from ..think.thought import Thought
from .lessons import Lesson, revisions

INSTRUCTIONS = prompt_file(__package__, "review.md")
ANSWER_TOKENS = 320
MOST_CHARACTERS_EACH = 500
LONGEST_RECORDING_SECONDS = 3600


class Review(Form):
    sentiment: Literal["neutral", "positive", "negative"]
    affect: str = Field(max_length=60, description="How they seemed at that moment.")
    behaviour: str = Field(max_length=100, description="What they did.")
    relationship: str = Field(max_length=100, description="What they wanted of you.")
    feedback: str = Field(max_length=100, description="How your replies were received, or empty.")
    lesson: Lesson | None


class Reflect(Thought[str]):
    title = "Review an exchange"

    def waiting(self) -> tuple[str, ...]:
        return self.board.mind.known.unreviewed if self.board.settings.social.enabled else ()

    async def think(self, item: str) -> None:
        board, mind = self.board, self.board.mind
        if read := await board.store.query(reviews.exchange, item):
            notes = Notes(room_for_evidence(board, Review, INSTRUCTIONS, ANSWER_TOKENS))
            exchange = "\n".join(_exchange(read, notes.room // 3))
            notes.room -= tokens(exchange)
            for line in [*_circumstances(read), *await self._acoustics(read)]:
                notes.add(line)
            answer = await ask(
                board, Review, INSTRUCTIONS, "\n".join([*notes.lines, exchange]), ANSWER_TOKENS
            )
            lesson = (
                answer.lesson if answer.lesson and answer.lesson.is_supported_by(read.turn.heard) else None
            )
            drafts = (
                revisions(lesson, read, board.clock.wall(), author(board), is_trusted(board))
                if lesson
                else []
            )
            impression = Impression(**answer.model_dump(exclude={"lesson"}))
            await board.store.commit(reviews.add, read, impression, drafts)
        mind.known = replace(mind.known, unreviewed=tuple(id for id in mind.known.unreviewed if id != item))
        mind.stale = True

    async def _acoustics(self, read: Exchange) -> list[str]:
        recording = next((tag.evidence_id for tag in read.turn.tags if tag.kind == "audio"), None)
        if not (found := recording and await self.board.store.media(recording)):
            return []
        samples = await asyncio.to_thread(
            decode, io.BytesIO(found[0]), "Its audio", LONGEST_RECORDING_SECONDS
        )
        pace = 60 * MICROPHONE_RATE * len(read.turn.heard.split()) / len(samples)
        return [
            f"[Their voice: {pace:.0f} words a minute, at {20 * math.log10(rms(samples) + 1e-9):.0f} dBFS]"
        ]


def _circumstances(read: Exchange) -> Iterator[str]:
    turn = read.turn
    for version in filter(None, (read.profile, read.strategy)):
        yield f"[{version.name}, as known: {' / '.join(version.text.splitlines())}]"
    yield f"[{'You know who spoke' if read.person else 'It is not certain who spoke'}]"
    yield f"[The turn was {turn.source}, with {len(turn.present)} in view. Its outcome: {turn.outcome}]"
    if sounds := [tag.text for tag in turn.tags if tag.kind == "sound"]:
        yield f"[Sounds: {', '.join(sounds)}]"


def _exchange(read: Exchange, most_tokens: int) -> Iterator[str]:
    def quoted(text: str) -> str:
        text = " ".join(text.split())[:MOST_CHARACTERS_EACH]
        while tokens(text) > max(most_tokens - 20, 20):
            text = text[: len(text) * 3 // 4]
        return f'"{text}"'

    if read.before and read.before.reply:
        yield f"Just before, you said: {quoted(read.before.reply)} ({read.before.outcome})"
    yield f"The person said: {quoted(read.turn.heard)}"
    yield f"You replied: {quoted(read.turn.reply)}"
