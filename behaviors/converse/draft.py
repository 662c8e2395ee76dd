"""One attempt at answering a turn. It has no side effects, so more speech can simply throw it away."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from config.faults import Fault
from drivers.playback import Playback
from models.roles import Message
from store.photo_records import LookRecord, Receipt
from store.records import Fact, Hit, Tag
from store.trails import Verdict

from ..scene import Scene
from .endpointing import Utterance

Source = Literal["voice", "recording", "typed", "unasked"]


@dataclass(eq=False)
class Draft:
    scene: Scene  # frozen when the person stopped, before recognition
    began_at: float
    utterance: Utterance | None = None
    words: str | None = None  # empty if the audio was rejected
    photo_request: str | None = None  # the id of the one that this turn answers
    receipts: tuple[Receipt, ...] = ()  # its photos, as the vision model described them
    looks: list[LookRecord] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # what its web searches found
    evidence: tuple[Hit, ...] = ()
    found: list[Hit] = field(default_factory=list)  # what the model searched for itself
    history: tuple[str, ...] = ()  # the ids of the earlier turns in the prompt
    consulted: set[str] = field(default_factory=set)  # and of the documents
    clauses: asyncio.Queue[str | None] = field(default_factory=asyncio.Queue)  # `None` ends the reply
    written: list[str] = field(default_factory=list)  # the clauses since the last follow-up
    follow_ups: list[Message] = field(default_factory=list)  # after the prompt: tool calls and their results
    verdict: Literal["reply", "silence"] | None = None
    verdict_given: bool = False
    aloud: bool = False  # it began on a loudspeaker, and not as text
    playback: Playback = field(default_factory=Playback)
    reason: str = ""  # why the audio was rejected, or why the model chose silence
    fault: Fault | None = None
    facts: list[Fact] = field(default_factory=list)
    off_record: bool = False  # it erased something, which its own words may well repeat
    accepted: asyncio.Event = field(default_factory=asyncio.Event)
    tags: list[Tag] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)  # the gate's
    timings_ms: dict[str, int] = field(default_factory=dict)
    tasks: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    @property
    def awaits_recognition(self) -> bool:
        return self.utterance is not None and self.words is None and self.fault is None

    @property
    def has_words(self) -> bool:
        """The model has written something to say."""
        return "first_clause" in self.timings_ms

    def mark(self, stage: str, now: float) -> None:
        """Note when a stage was first reached, counted from the end of the person's speech."""
        self.timings_ms.setdefault(stage, round(1000 * (now - self.began_at)))

    def take_written(self) -> str:
        text, self.written = " ".join(self.written), []
        return text

    def cancel(self) -> None:
        for task in self.tasks.values():
            task.cancel()

    def again(self) -> Draft:
        """The same words, with the reasoning still to do."""
        heard = {stage: ms for stage, ms in self.timings_ms.items() if stage == "transcribed"}
        said = (self.utterance, self.words, self.photo_request)
        return Draft(self.scene, self.began_at, *said, verdicts=self.verdicts, timings_ms=heard)
