"""Whether a sound is speech at all, by Silero's detector.

WebRTC's detector is quick enough for every frame, but takes barks and cries for a voice, and a recogniser
then spells them as words. This one is asked once for each draft.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from importlib import metadata
from pathlib import Path

import numpy as np

from .roles import HEARING_RATE, Samples

CHUNK, CONTEXT = 512, 64  # samples, as the model takes them at 16 kHz
LIKELY = 0.5


class SpeechCheck:
    description = "Silero VAD"

    def __init__(self) -> None:
        from .builtin.onnx_session import open_session

        # Importing the package would import Torch.
        model = metadata.distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
        self._session = open_session(Path(str(model)), threads=1)

    async def holds_speech(self, samples: Samples, seconds: float) -> bool:
        """Whether there is at least that much; it stops listening once there is."""
        return await asyncio.to_thread(self._holds_speech, np.pad(samples, (CONTEXT, 0)), seconds)

    def _holds_speech(self, samples: Samples, seconds: float) -> bool:
        state, rate = np.zeros((2, 1, 128), np.float32), np.array(HEARING_RATE, np.int64)
        for end in range(CONTEXT + CHUNK, len(samples) + 1, CHUNK):
            chunk = samples[None, end - CHUNK - CONTEXT : end]
            probability, state = self._session.run(None, {"input": chunk, "state": state, "sr": rate})
            if probability.item() > LIKELY and (seconds := seconds - CHUNK / HEARING_RATE) <= 0:
                return True
        return False

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Nothing can break between requests."""
        await asyncio.Future()


@contextlib.asynccontextmanager
async def open_speech_check() -> AsyncIterator[SpeechCheck]:
    yield await asyncio.to_thread(SpeechCheck)
