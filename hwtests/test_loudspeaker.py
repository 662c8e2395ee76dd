from __future__ import annotations

import pytest

from config.faults import Fault
from config.settings import Settings
from drivers.alsa import DeviceName
from drivers.loudspeaker import Loudspeaker
from drivers.playback import Outlet, Playback
from drivers.sound import chime

from .exercise import run_until


def test_loudspeaker_plays_two_notes_to_the_end(settings: Settings) -> None:
    if settings.audio.output == "none":
        pytest.skip("the loudspeaker is switched off")
    playback, outlet = Playback(), Outlet()
    playback.add("", chime())
    playback.complete = True
    outlet.sound(playback)
    run_until(
        Loudspeaker(DeviceName(settings.audio.output), outlet, played=lambda _: None),
        done=lambda: playback.finished,
        too_slow=Fault("The loudspeaker opened but takes no sound", "check its cable and the sound server"),
    )
