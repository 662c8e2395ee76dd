"""What the rest of the program may ask of a model, whichever backend serves it.

A backend is opened with `async with`, and every failure is a `Fault`. Cancelling a call stops its work.
"""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]  # mono, within ±1
Image = NDArray[np.uint8]  # height, width, BGR
Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the image
Outline = tuple[tuple[float, float], ...]  # a polygon, in the same shares
Joints = tuple[tuple[float, float, float], ...]  # COCO's 17 keypoints: x and y to one scale, and confidence

HEARING_RATE = 16_000
MOST_CALL_CHARACTERS = 8000
MOST_CALL_DEPTH = 16


class Backend(Protocol):
    @property
    def description(self) -> str:
        """Which backend and model this is and why it was chosen, in a few words for the panel."""

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Wait while it works; raise a `Fault` if it breaks between requests."""


@dataclass(frozen=True)
class Transcript:
    """Either admitted words, or no words and the reason."""

    text: str
    rejection: str | None = None


class Recogniser(Backend, Protocol):
    async def transcribe(self, samples: Samples) -> Transcript:
        """The words in one utterance at `HEARING_RATE`, of any length."""

    async def choices(self) -> Sequence[str]:
        """The values that `asr.model` can take here."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema object


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]
    id: str = ""

    @classmethod
    def checked(cls, name: str, arguments: Mapping[str, Any], id: str = "") -> ToolCall:
        """A model's call, as JSON that can be sent back and stored. Raises `ValueError` or `TypeError`."""
        text = json.dumps({**arguments}, ensure_ascii=False, allow_nan=False)
        if len(name) + len(text) + len(id) > MOST_CALL_CHARACTERS or _depth(arguments) > MOST_CALL_DEPTH:
            raise ValueError("too large a call")
        return cls(name, json.loads(text.encode(errors="ignore")), id)  # less any halves of characters


def _depth(value: object) -> int:
    inner = list(value.values()) if isinstance(value, Mapping) else value
    return 1 + max(map(_depth, inner), default=0) if isinstance(inner, list) else 0


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    call: ToolCall | None = None  # the call that an assistant message makes, or that a tool message answers


@dataclass(frozen=True)
class Case:
    """The choice of a tool, put as a list to continue."""

    examples: str  # lines of `"words" -> kind`, some followed by ` tool("argument")`
    heard: str  # the next line, up to its arrow


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    max_tokens: int = 256
    schema: Mapping[str, Any] | None = None  # of the JSON that is wanted, for a backend that can enforce it
    case: Case | None = None  # for a backend that chooses among `tools` by example


class ChatModel(Backend, Protocol):
    reads_ahead: bool  # it reads slowly and keeps what it has read, so a prompt is worth sending early

    def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        """Text as it is generated, and whole tool calls. A stream that ends early is a `Fault`."""

    async def choices(self) -> Sequence[str]:
        """The values that `chat.model` can take here."""


@dataclass(frozen=True)
class Speech:
    samples: Samples
    rate: int


class Synthesiser(Backend, Protocol):
    async def synthesise(self, text: str) -> Speech: ...

    async def choices(self) -> Sequence[str]:
        """The values that `tts.voice` can take here."""


@dataclass(frozen=True)
class SoundLabel:
    label: str
    confidence: float


class SoundClassifier(Backend, Protocol):
    async def classify(self, samples: Samples) -> Sequence[SoundLabel]:
        """The likeliest sounds in audio at `HEARING_RATE`, best first."""


@dataclass(frozen=True)
class Detection:
    label: str
    confidence: float
    box: Box
    outline: Outline = ()  # of its mask, if the model gives one
    joints: Joints = ()


class Detector(Backend, Protocol):
    async def detect(self, image: Image) -> Sequence[Detection]: ...
