from __future__ import annotations

import numpy as np
import pytest

from config.faults import Fault
from config.preferences import Preferences
from config.settings import Settings
from drivers.alsa import DeviceName
from drivers.microphone import Microphone
from drivers.sound import MICROPHONE_RATE, Samples

from .exercise import run_until


def test_microphone_hears_the_room(settings: Settings) -> None:
    if settings.audio.input == "none" or Preferences.load(settings.data_dir).muted:
        pytest.skip("the microphone is switched off or muted")
    blocks: list[Samples] = []
    run_until(
        Microphone(DeviceName(settings.audio.input), blocks.append),
        done=lambda: sum(map(len, blocks)) >= 2 * MICROPHONE_RATE,
        too_slow=Fault("The microphone opened but delivers nothing", "replug it"),
    )
    heard = np.concatenate(blocks)
    if np.ptp(heard) == 0:
        raise Fault("The microphone gives pure silence", "unmute it or raise its level in alsamixer")
    if np.mean(np.abs(heard) > 0.99) > 0.01:
        raise Fault("The microphone is clipping", "lower its level in alsamixer")
