import asyncio
import contextlib
import getpass
import os
import shutil
import socket
import subprocess

import aiomqtt
import pytest

from controller.home import add_links, news
from tests.waiting import until


class Mosquitto:
    """A real broker of the test's own, on a free loopback port."""

    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.folder, self._program = f"mqtt://127.0.0.1:{self.port}", folder, program
        self._process = None

    def start(self, *options):
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "log_dest stderr"]
        (self.folder / "mosquitto.conf").write_text(
            "\n".join([*lines, *(options or ["allow_anonymous true"]), ""])
        )
        command = [self._program, "-c", self.folder / "mosquitto.conf"]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert any("running" in line for line in self._process.stderr), "Mosquitto did not start"
        return self

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    @contextlib.asynccontextmanager
    async def watched(self):
        """`client.last` holds the newest payload of each topic, and `client.all` every message."""

        async def collect():
            async for message in client.messages:
                client.all.append((message.topic.value, message.payload))
                client.last[message.topic.value] = message.payload.decode(errors="replace")

        async with aiomqtt.Client("127.0.0.1", self.port) as client:
            client.last, client.all = {}, []
            await client.subscribe("#")
            collecting = asyncio.create_task(collect())
            yield client
            collecting.cancel()


@pytest.fixture
def broker(tmp_path):
    if not (program := shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs Mosquitto")
    broker = Mosquitto(program, tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def linked(monkeypatch):
    """Runs a `Home` with its links, as `serve` does."""
    monkeypatch.setattr(news, "POLL_SECONDS", 0.01)

    @contextlib.asynccontextmanager
    async def linked(home):
        async def comes(condition):
            return await until(lambda: home.controller.tick() or condition())

        home.comes = comes
        async with home.running():
            add_links(home.commands)
            await home.controller.settle()
            yield home

    return linked
