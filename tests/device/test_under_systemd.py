import contextlib
import os
import socket
import subprocess
import sys
import uuid
from types import SimpleNamespace

import httpx
import pytest

from controller.instance import running_panel
from drivers.systemd import ServiceManager


@pytest.fixture
def systemd():
    """The manager's end of the notification socket, and the name that a service is given for it."""
    name = f"egg-test-{uuid.uuid4().hex}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.bind(f"\0{name}")
        link.settimeout(120)
        yield link, f"@{name}"


def waiting(link):
    link.setblocking(False)
    messages = []
    with contextlib.suppress(BlockingIOError):
        while True:
            messages.append(link.recv(100))
    return messages


def test_the_watchdog_is_fed_well_within_its_deadline_but_not_at_every_tick(systemd, monkeypatch):
    link, name = systemd
    monkeypatch.setenv("NOTIFY_SOCKET", name)
    monkeypatch.setenv("WATCHDOG_USEC", "20000000")
    clock = SimpleNamespace(now=lambda: 0)
    manager = ServiceManager(clock)
    assert "NOTIFY_SOCKET" not in os.environ
    for tick in range(201):
        clock.now = lambda tick=tick: tick / 10
        manager.feed_watchdog()
    assert waiting(link) == [b"WATCHDOG=1"] * 4


def test_it_is_ready_while_a_download_hangs_and_its_services_are_down(stopped_egg, systemd, tmp_path):
    egg, (link, name) = stopped_egg, systemd
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        egg.configure(chat={"backend": "omnius", "url": url})
        nothing_cached = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub")}
        late_hub = {"HF_ENDPOINT": url, "HF_HUB_ETAG_TIMEOUT": "600"}
        env = egg.env | nothing_cached | late_hub | {"NOTIFY_SOCKET": name, "WATCHDOG_USEC": "400000"}
        with (tmp_path / "serve.log").open("w") as log:
            egg.process = subprocess.Popen(egg.command("serve"), env=env, stderr=log)
        assert link.recv(100) == b"READY=1"
        panel = running_panel(egg.data_dir)
        bearer = {"Authorization": f"Bearer {panel.token}"}
        state = httpx.get(f"{panel.url}/api/state", headers=bearer, trust_env=False, timeout=60).json()
        assert state["floor"] == "listening"
        assert "healthy" not in (state["components"][part]["state"] for part in ("chat", "embeddings"))
        assert [link.recv(100), link.recv(100)] == [b"WATCHDOG=1"] * 2
        egg.process.terminate()
        while (message := link.recv(100)) != b"STOPPING=1":
            assert message == b"WATCHDOG=1"
        assert egg.process.wait(60) == 0


def test_nothing_heavy_is_imported_before_the_microphone_opens():
    code = "import sys, tools.cli, tools.serving; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = "aiohttp aiomqtt ddgs fastapi llguidance nicegui numba onnxruntime scipy torch trafilatura"
    assert "controller.loop" in loaded and not set(heavy.split()) & set(loaded.split())
