from __future__ import annotations

import asyncio

from drivers.alsa import DeviceName
from drivers.loudspeaker import Loudspeaker
from drivers.playback import Outlet
from drivers.sound import chime

from . import sound
from .rig import Rig


def test_plays(rig: Rig) -> None:
    """Whether any sound comes out is for the echo test, which needs a microphone."""

    async def play() -> str:
        outlet = Outlet()
        async with Loudspeaker(DeviceName(rig.settings.audio.output), outlet, lambda _: None) as loudspeaker:
            await sound.play(chime(), outlet, loudspeaker)
        return loudspeaker.description

    sound.borrow(rig, "loudspeaker")
    rig.reporter.note(f"`{asyncio.run(play())}` took two notes")
