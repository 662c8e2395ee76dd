"""Runs in the extended copy: the real controller with the page's sensor, behaviour and backend."""

import asyncio
import sys
from pathlib import Path

import numpy as np
from aiohttp import web
from aiohttp.test_utils import TestServer

from config.settings import Settings
from controller.devices import device_names
from controller.replay import Replay
from drivers import thermometer
from drivers.sound import encode
from tests.voice.home import Home
from tests.waiting import until


def piper_server(asked):
    async def voices(_):
        return web.json_response({"amy": {}})

    async def synthesize(request):
        asked.append(await request.json())
        return web.Response(body=encode(0.1 * np.sin(np.arange(11_025) * 0.1), 22_050, "WAV"))

    app = web.Application()
    app.add_routes([web.get("/voices", voices), web.post("/synthesize", synthesize)])
    return TestServer(app)


def set_temperature(celsius):
    fresh = thermometer.PROBE.with_suffix(".new")
    fresh.write_text(f"{celsius * 1000}\n")
    fresh.replace(thermometer.PROBE)


async def warm_up(home, asked):
    sensor = home.controller.board.sensors["thermometer"]
    await home.becomes("thermometer", "backoff")
    assert "check its cable" in home.component("thermometer").fault
    set_temperature(20)
    await home.becomes("thermometer", "healthy")
    await home.wait(0.5)
    assert not asked

    set_temperature(31)
    await until(lambda: sensor.part.celsius == 31)
    await home.wait_until(lambda: home.turns)
    await home.becomes("thermometer", "healthy")
    await home.wait(5)
    assert asked == [{"text": "It is too warm in here.", "voice": "amy"}]
    assert home.outcomes == ["answered"] and home.seconds_played > 0.4


async def main(folder):
    thermometer.PROBE, asked = folder / "probe", []
    async with piper_server(asked) as server:
        tts = {"backend": "piper-server", "url": str(server.make_url("/")), "voice": "amy"}
        async with Home(folder / "data", real=["thermometer", "tts"], tts=tts).running() as home:
            await warm_up(home, asked)

    settings = Settings(data_dir=folder / "replayed")
    assert "thermometer" in device_names(settings, muted=False)  # what the audit opens
    replay = Replay(settings, None, {}, lambda *_, **__: None, {"embeddings": None})
    async with replay.controller.started():
        await replay.controller.settle()
        assert replay.controller.parts.components["thermometer"].machine.state == "disabled"
    print(home.turns[0].reply)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    asyncio.run(main(Path(sys.argv[1])))
