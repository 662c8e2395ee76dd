from __future__ import annotations

import difflib

import numpy as np

from config.faults import Fault
from config.settings import Settings
from drivers.sound import SPEAKER_RATE, resample
from models import backends
from models.admission import words

from . import sound
from .rig import Rig

SENTENCE = "Please put the green book on the kitchen table."
LEAST_AGREEMENT = 0.75
TARGET_PEAK = 0.5


async def _say_and_hear(settings: Settings) -> str:
    async with backends.open_synthesiser(settings.tts) as synthesiser:
        speech = await synthesiser.synthesise(SENTENCE)
    said = resample(speech.samples, speech.rate, SPEAKER_RATE)
    heard = (await sound.record(settings.audio, sound.TAIL_SECONDS, after_playing=said)).raw
    heard = heard - heard.mean()
    gain = min(TARGET_PEAK / max(float(np.abs(heard).max()), 1e-6), settings.audio.asr_max_gain)
    async with backends.open_recogniser(settings.asr) as recogniser:
        return (await recogniser.transcribe(heard * np.float32(gain))).text


def test_heard_back(rig: Rig) -> None:
    """The words are not reported, since a person may have been talking."""
    sound.borrow(rig, "microphone", "loudspeaker")
    heard = rig.unless_muted(_say_and_hear(rig.settings))
    agreement = difflib.SequenceMatcher(None, words(SENTENCE), words(heard)).ratio()
    found = f"The words heard agree with those spoken by {agreement:.0%}"
    if agreement < LEAST_AGREEMENT:
        raise Fault(
            found, "keep the room quiet, turn the loudspeaker up, and use an English voice and asr.language"
        )
    rig.reporter.note(found)
