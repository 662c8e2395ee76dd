"""WAV bytes, as the servers take and give them."""

from __future__ import annotations

import io

import numpy as np
import soundfile

from .roles import HEARING_RATE, Samples, Speech

RATES = range(8000, 192_001)
MOST_SECONDS = 300  # of all its channels together


def encode_wav(samples: Samples) -> bytes:
    """Mono, 16 bits, at `HEARING_RATE`."""
    wav = io.BytesIO()
    soundfile.write(wav, np.clip(samples, -1, 1), HEARING_RATE, "PCM_16", format="WAV")
    return wav.getvalue()


def decode_wav(wav: bytes) -> Speech:
    """Takes the rate and channels from the header. Raises `ValueError` if there is no sound, or too much."""
    try:
        with soundfile.SoundFile(io.BytesIO(wav)) as sound:
            if (rate := sound.samplerate) not in RATES or sound.frames * sound.channels > MOST_SECONDS * rate:
                raise ValueError("not the sound of a clause")
            channels = sound.read(dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise ValueError("not audio") from error
    if not len(channels) or not np.isfinite(channels).all():
        raise ValueError("no samples")
    return Speech(channels.mean(axis=1), rate)
