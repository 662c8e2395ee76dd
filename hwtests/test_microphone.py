from __future__ import annotations

import itertools

import numpy as np
import pytest

from config.faults import Fault
from drivers.microphone import RESPEAKER_CHANNELS
from drivers.sound import MICROPHONE_RATE, rms

from . import sound
from .rig import Rig
from .sound import Recording, decibels

SECONDS = 2
MOST_CLIPPED = 0.01
LOUDEST_NOISE_DBFS = -35
MOST_UNEVEN_DB = 12
RAW_MICROPHONES = (1, 2, 3, 4)


@pytest.fixture(scope="module")
def room(rig: Rig) -> Recording:
    sound.borrow(rig, "microphone")
    return rig.unless_muted(sound.record(rig.settings.audio, SECONDS))


def test_level(rig: Rig, room: Recording) -> None:
    heard = room.channels[:, 0]
    if np.ptp(heard) == 0:
        raise Fault("The microphone gives pure silence", "unmute it or raise its level in alsamixer")
    if np.mean(np.abs(heard) > 0.99) > MOST_CLIPPED:
        raise Fault("The microphone is clipping", "lower its level in alsamixer")
    rig.reporter.note(f"{decibels(rms(heard)):.0f} dBFS, peak {decibels(np.abs(heard).max()):.0f} dBFS")


def test_noise(rig: Rig, room: Recording) -> None:
    """In the quietest fifth of the time, so that a passing sound does not count."""
    tenths = np.array_split(room.raw, 10 * len(room.raw) // MICROPHONE_RATE)
    floor = decibels(float(np.percentile([np.std(tenth) for tenth in tenths], 20)))
    if floor > LOUDEST_NOISE_DBFS:
        raise Fault(
            f"Its noise is at {floor:.0f} dBFS, which drowns quiet speech",
            "quieten the room, move it away from fans, or lower its level in alsamixer",
        )
    rig.reporter.note(f"{floor:.0f} dBFS")


def test_six_channels(rig: Rig, room: Recording) -> None:
    if not room.from_array:
        rig.absent("respeaker", "The microphone is not a ReSpeaker")
    channels = room.channels.T
    # ALSA makes up missing channels from silence or copies.
    if (
        len(channels) != RESPEAKER_CHANNELS
        or not any(channels[n].any() for n in RAW_MICROPHONES)
        or any(
            channels[one].any() and np.array_equal(channels[one], channels[other])
            for one, other in itertools.combinations(RAW_MICROPHONES, 2)
        )
    ):
        raise Fault("The array does not give six separate channels", "flash its 6-channel firmware")
    levels = {number: decibels(float(np.std(channels[number]))) for number in RAW_MICROPHONES}
    for number, level in levels.items():
        if abs(level - np.median(list(levels.values()))) > MOST_UNEVEN_DB:
            cause = f"The array's microphone {number} is at {level:.0f} dBFS, unlike the others"
            raise Fault(cause, "uncover its port, or replace the array")
    rig.reporter.note(f"Raw microphones at {', '.join(f'{level:.0f}' for level in levels.values())} dBFS")
