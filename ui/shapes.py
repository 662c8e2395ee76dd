"""The JSON that the API takes and gives. The command line prints the same shapes."""

from __future__ import annotations

import base64
from dataclasses import asdict

from pydantic import BaseModel, ConfigDict, Field, model_validator

from behaviors.sense.attention import Target
from controller.commands import Answer
from controller.limits import PLAIN_QUESTION
from controller.snapshot import Node, Snapshot
from drivers.sound import SPEAKER_RATE, encode
from store.photo_records import PendingRequest
from store.records import Tag, TurnRecord

from .remembered import Remembered, local_time

MOST_KEYS = 100


class TurnRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str | None = None
    audio: str | None = Field(None, description="A WAV, FLAC, OGG or MP3 file in base64, in place of text.")
    with_audio: bool = Field(False, description="Return the reply's sound too.")

    @model_validator(mode="before")
    @classmethod
    def _few_keys(cls, given: object) -> object:
        """Else each unknown one would be an error of its own, and this route's body holds a million."""
        if isinstance(given, dict) and len(given) > MOST_KEYS:
            raise ValueError(f"it has over {MOST_KEYS} keys")
        return given

    @model_validator(mode="after")
    def _one_of_them(self) -> TurnRequest:
        if (self.text is None) == (self.audio is None):
            raise ValueError("give either text or audio")
        return self


class Pending(BaseModel):
    id: str
    time: str
    question: str
    photos: list[str] = Field(description="The SHA-256 of each.")
    described: int = Field(description="How many need not be shown to the vision model again.")
    reason: str

    @classmethod
    def of(cls, request: PendingRequest) -> Pending:
        return cls(
            id=request.id,
            time=local_time(request.time),
            question=request.question or PLAIN_QUESTION,
            photos=list(request.digests),
            described=len(request.receipts),
            reason=request.reason,
        )


class Turn(BaseModel):
    id: str
    heard: str
    reply: str = Field(description="Only what was delivered.")
    outcome: str
    reason: str = Field(description="Why it was not answered.")
    evidence: list[Remembered]
    timings_ms: dict[str, int] = Field(description="When each stage was reached, from the end of the speech.")
    time: str
    source: str
    tags: list[Tag]
    stored: bool = Field(description="False while it waits for the disk, for rejected audio, and if private.")
    private: bool = Field(False, description="Never stored: someone here may have asked for that.")
    audio: str | None = Field(None, description="The reply as WAV in base64, if it was asked for.")

    @classmethod
    def of(cls, record: TurnRecord, stored: bool = True) -> Turn:
        evidence = [Remembered.of(hit) for hit in record.evidence]
        changed = {"time": local_time(record.time), "evidence": evidence, "audio": None, "stored": stored}
        return cls.model_validate(asdict(record) | changed)

    @classmethod
    def answering(cls, answer: Answer, with_audio: bool) -> Turn:
        turn = cls.of(answer.record, answer.stored)
        turn.private = answer.private
        if with_audio and len(answer.sound):
            turn.audio = base64.b64encode(encode(answer.sound, SPEAKER_RATE, "WAV")).decode()
        return turn


class Component(BaseModel):
    state: str
    fault: str | None
    description: str


class Activity(BaseModel):
    alertness: float


class Attention(BaseModel):
    target: Target | None
    focused_camera: str | None


class State(BaseModel):
    floor: str
    muted: bool
    components: dict[str, Component]
    tree: Node
    activity: Activity
    attention: Attention

    @classmethod
    def of(cls, snapshot: Snapshot) -> State:
        return cls(
            floor=snapshot.floor,
            muted=snapshot.muted,
            components={part.name: Component(**asdict(part)) for part in snapshot.components},
            tree=snapshot.tree,
            activity=Activity(alertness=snapshot.alertness),
            attention=Attention(target=snapshot.target, focused_camera=snapshot.focused_camera),
        )


class Found(BaseModel):
    query: str
    ms: float
    hits: list[Remembered]
