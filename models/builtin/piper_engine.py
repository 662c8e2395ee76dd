"""The built-in voice."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from piper import PiperConfig, PiperVoice

from config.faults import Fault

from ..roles import Samples, Speech
from .onnx_session import cancellable_run, open_session

_LEVEL = 0.8  # Piper peaks at full scale, which would clip when resampled
_AUDIBLE = 0.01
_LEAD_SECONDS = 0.02
_PAUSE_SECONDS = 0.12


class _CancellableSession:
    """Piper runs its session with no options of ours."""

    def __init__(self, network: Path) -> None:
        self._session = open_session(network)

    def run(self, outputs: Any, inputs: Any) -> Any:
        with cancellable_run() as options:
            return self._session.run(outputs, inputs, options)


class Piper:
    def __init__(self, folder: Path) -> None:
        configuration = min(folder.rglob("*.onnx.json"), default=None)
        if configuration is None:
            raise Fault(f"{folder} holds no Piper voice", "put a voice's .onnx and .onnx.json files there")
        self._voice = PiperVoice(
            session=_CancellableSession(configuration.with_suffix("")),
            config=PiperConfig.from_dict(json.loads(configuration.read_text(encoding="utf-8"))),
        )
        self.speak("Warming up.")

    def speak(self, text: str) -> Speech:
        rate = self._voice.config.sample_rate
        text = text.replace("[[", "").encode(errors="ignore").decode()  # Piper reads [[...]] as phonemes
        sentences = [_trimmed(chunk.audio_float_array, rate) for chunk in self._voice.synthesize(text)]
        return Speech(_LEVEL * np.concatenate(sentences or [_trimmed(np.zeros(0, np.float32), rate)]), rate)


def _trimmed(samples: Samples, rate: int) -> Samples:
    """Starts at once, and ends in one short pause whatever the model left there."""
    audible = np.flatnonzero(np.abs(samples) > _AUDIBLE)
    start, end = (audible[0], audible[-1]) if len(audible) else (0, 0)
    pause = round(_PAUSE_SECONDS * rate)
    tail = samples[end : end + pause]
    sound = samples[max(start - round(_LEAD_SECONDS * rate), 0) : end]
    return np.concatenate([sound, np.pad(tail, (0, pause - len(tail)))])
