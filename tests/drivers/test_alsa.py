"""What ALSA grants and reports, as against what was asked of it."""

import asyncio
import time
from types import SimpleNamespace

import alsaaudio
import pytest

from config.faults import Fault
from drivers import microphone
from drivers.alsa import DeviceName
from drivers.loudspeaker import Loudspeaker
from drivers.playback import Outlet
from tests.waiting import until


class Pcm:
    """Grants its own period and buffer, as dsnoop and dmix do."""

    def __init__(self, monkeypatch, period, buffer):
        self.granted = {"period_size": period, "buffer_size": buffer, "format": alsaaudio.PCM_FORMAT_S16_LE}
        self.condition = alsaaudio.PCM_STATE_PREPARED
        monkeypatch.setattr(alsaaudio, "PCM", self._open)

    def _open(self, direction, rate, channels, **_):
        self.granted |= {"rate": rate, "channels": channels}
        return self

    def info(self):
        return self.granted

    def state(self):
        return self.condition

    def read(self):
        time.sleep(0.001)
        return self.granted["period_size"], bytes(2 * self.granted["period_size"])

    def drop(self):
        pass

    close = drop


@pytest.mark.parametrize(("period", "buffer"), [(160, 8000), (341, 5456), (2000, 8000), (341, 682)])
async def test_a_resting_microphone_neither_lags_nor_overruns(monkeypatch, period, buffer):
    Pcm(monkeypatch, period, buffer)
    blocks, naps = [], [0]
    monkeypatch.setattr(microphone, "time", SimpleNamespace(sleep=naps.append))
    async with microphone.Microphone(DeviceName("default"), blocks.append, lambda: True):
        await until(lambda: blocks)
    assert len(blocks[0]) <= max(period, 1280) and max(naps) * 16_000 < buffer / 2


async def test_a_silent_loudspeaker_is_missed_before_it_is_needed(monkeypatch):
    pcm = Pcm(monkeypatch, 240, 1920)
    async with Loudspeaker(DeviceName("default"), Outlet(), lambda _: None) as loudspeaker:
        pcm.condition = alsaaudio.PCM_STATE_DISCONNECTED
        with pytest.raises(Fault, match="No such device"):
            await asyncio.wait_for(loudspeaker.watch(lambda: None), 10)
