"""Sound as it passes between parts: mono float samples within ±1, in frames of 10 ms."""

from __future__ import annotations

import io
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from config.faults import UsageFault

Samples = NDArray[np.float32]

MICROPHONE_RATE = 16_000
MICROPHONE_FRAME = 160
SPEAKER_RATE = 24_000
SPEAKER_FRAME = 240


def silence(length: int = 0) -> Samples:
    return np.zeros(length, np.float32)


def rms(samples: Samples) -> float:
    return float(np.sqrt(np.dot(samples, samples) / max(len(samples), 1)))


def to_pcm(samples: Samples) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2") / np.float32(32768)


def resample(samples: Samples, rate: int, to: int) -> Samples:
    return samples if rate == to else soxr.resample(samples, rate, to)


def encode(samples: Samples, rate: int, kind: str) -> bytes:
    """As the bytes of a WAV or FLAC file."""
    file = io.BytesIO()
    soundfile.write(file, samples.clip(-1, 1), rate, "PCM_16", format=kind)
    return file.getvalue()


def decode(file: BinaryIO, name: str, max_seconds: float) -> Samples:
    """Any WAV, FLAC, OGG or MP3, as the microphone would have heard it."""
    try:
        with soundfile.SoundFile(file) as sound:
            if sound.frames > max_seconds * sound.samplerate:
                raise UsageFault(f"{name} is longer than {max_seconds / 60:g} minutes", "use a shorter part")
            to_microphone = soxr.ResampleStream(sound.samplerate, MICROPHONE_RATE, 1)
            parts = []
            while len(block := sound.read(1 << 16, "float32", always_2d=True)):
                parts.append(to_microphone.resample_chunk(np.nan_to_num(block).mean(axis=1)))
    except soundfile.SoundFileError:
        raise UsageFault(
            f"{name} is not audio that can be read", "use a WAV, FLAC, OGG or MP3 file"
        ) from None
    if not parts:
        raise UsageFault(f"{name} holds no sound", "use a recording that is not empty")
    return np.concatenate([*parts, to_microphone.resample_chunk(silence(), last=True)])


def read_file(path: Path, max_seconds: float) -> Samples:
    try:
        with path.open("rb") as file:
            return decode(file, str(path), max_seconds)
    except OSError as error:
        raise UsageFault(f"Cannot read {path} ({error.strerror})", "check the path") from None


def chime() -> Samples:
    """Two falling notes: the sign of a fault when there is no voice to say so."""
    times = np.arange(SPEAKER_RATE // 6) / SPEAKER_RATE
    notes = [0.2 * np.sin(2 * np.pi * hertz * times) * np.hanning(len(times)) for hertz in (660, 440)]
    return np.concatenate(notes).astype(np.float32)
