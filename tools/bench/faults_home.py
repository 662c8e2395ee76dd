"""A controller whose every device and server can be taken away alone. It needs a mount namespace."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx
import numpy as np
import psutil

from controller.instance import PanelAddress
from drivers.sound import Samples
from models.hosting import child_command

from .programs import from_conda
from .report import controller_in, from_rig, rig_clips

RATE, BLOCKS_A_SECOND, AUDIBLE = 16_000, 50, 0.002
_RAW = ("--raw", "--format=float32le", f"--rate={RATE}")
DISK_MEGABYTES = 256
VOICE_SERVERS = ("asr", "chat", "tts")
VIDEOS = {
    "door": "one-by-one-person-detection.mp4",
    "hall": "face-demographics-walking-and-pause.mp4",
    "study": "classroom.mp4",
    "desk": "head-pose-face-detection-female-and-male.mp4",
}


class Server:
    """A program on a port that stays the same, signalled together with its children."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen(self._command, stdout=quiet, stderr=quiet, start_new_session=True)

    def send(self, number: signal.Signals) -> None:
        os.killpg(self._process.pid, number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self._process.wait()


class Plug:
    """One of the room's devices, on a socket of its own."""

    def __init__(self, room: Any, kind: str, name: str, folder: Path) -> None:
        self._env, self._kind, self._name, self._socket = room.env, kind, name, folder / name
        self.alsa = f'pcm.{name} {{ type pulse server "unix:{self._socket}" device {name} }}\n'

    def plug_in(self) -> None:
        options = (f"socket={self._socket}", "auth-anonymous=1")
        self._module = self._pactl("load-module", "module-native-protocol-unix", *options)

    def unplug(self) -> None:
        self._pactl("unload-module", self._module)

    def suspend(self, on: bool) -> None:
        self._pactl(f"suspend-{self._kind}", self._name, str(int(on)))

    def _pactl(self, *words: str) -> str:
        return subprocess.check_output(["pactl", *words], env=self._env, text=True).strip()


class Air:
    """Talking and listening in the room. Its own `say` falls further behind at every stall of the machine."""

    def __init__(self, room: Any) -> None:
        self.sounded_seconds = 0.0  # by the loudspeaker, in all
        self._env = room.env
        tap = ["parec", *_RAW, "--channels=2", "-d", "room.monitor", "--latency-msec=50"]
        self._tap = subprocess.Popen(tap, env=self._env, stdout=subprocess.PIPE)
        threading.Thread(target=self._listen, daemon=True).start()

    def say(self, samples: Samples) -> None:
        voice = ["pacat", *_RAW, "--channels=1", "-d", "person"]
        subprocess.run(
            voice, env=self._env, input=samples.astype(np.float32).tobytes(), check=True, timeout=60
        )

    def close(self) -> None:
        self._tap.kill()

    def _listen(self) -> None:
        assert self._tap.stdout
        while block := self._tap.stdout.read(8 * RATE // BLOCKS_A_SECOND):
            if np.any(np.abs(np.frombuffer(block, np.float32)[1::2]) > AUDIBLE):
                self.sounded_seconds += 1 / BLOCKS_A_SECOND


@dataclass(frozen=True)
class Home:
    air: Air
    services: Any
    questions: list[Any]
    plugs: dict[str, Plug]  # these three by the name of the controller's part
    cameras: dict[str, Server]
    servers: dict[str, Server]
    data_dir: Path
    clock_file: Path
    controller: psutil.Process
    panel: PanelAddress
    api: httpx.Client

    def state(self) -> dict[str, Any]:
        return self.api.get("/api/state").raise_for_status().json()

    @property
    def has_exited(self) -> bool:
        return self.controller.status() == psutil.STATUS_ZOMBIE

    def wait(self, until: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline and not self.has_exited:
            time.sleep(0.1)
        return until()


@contextlib.contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m", "egg", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def furnished(shared: Path, folder: Path, data_dir: Path) -> Iterator[Home]:
    voice, *questions = rig_clips(shared)
    logging.getLogger("aiohttp.server").disabled = True  # it complains of each client that gave up
    paced = from_rig(shared, "services").Services
    services, seeing = paced(voice.samples), paced(voice.samples)
    settings: dict[str, Any] = {"audio": {"input": "mic", "output": "speaker"}, "cameras": []}
    servers, cameras = {}, {}
    for role, url in {**dict.fromkeys(VOICE_SERVERS, services.url), "vlm": seeing.url}.items():
        port = _free_port()
        listening = f"TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr,nodelay"
        servers[role] = Server(["socat", listening, f"TCP:127.0.0.1:{httpx.URL(url).port},nodelay"])
        settings[role] = {"backend": "openai", "url": f"http://127.0.0.1:{port}/v1", "model": "paced"}
    for camera, video in VIDEOS.items():
        port = _free_port()
        cameras[f"camera {camera}"] = _rtsp(shared / "data/video" / video, port, folder / f"{camera}.yml")
        settings["cameras"].append({"id": camera, "source": f"rtsp://127.0.0.1:{port}/video"})

    with from_rig(shared, "room").Room() as room, contextlib.ExitStack() as stack:
        plugs = {
            "microphone": Plug(room, "source", "mic", folder),
            "loudspeaker": Plug(room, "sink", "speaker", folder),
        }
        air = stack.enter_context(contextlib.closing(Air(room)))
        for plug in plugs.values():
            plug.plug_in()
        for server in (servers | cameras).values():
            server.start()
            stack.callback(server.kill)
        (alsa := folder / "alsa.conf").write_text("".join(plug.alsa for plug in plugs.values()))
        wired = SimpleNamespace(env={**room.env, "ALSA_CONFIG_PATH": str(alsa)})
        program = child_command("tools.bench.faults_clock:serve", str(clock := folder / "clock"))
        panel, pid = stack.enter_context(controller_in(wired, settings, data_dir, program))
        token = {"Authorization": f"Bearer {panel.token}"}
        api = stack.enter_context(
            httpx.Client(base_url=panel.url, headers=token, timeout=30, trust_env=False)
        )
        controller = psutil.Process(pid)
        yield Home(air, services, questions, plugs, cameras, servers, data_dir, clock, controller, panel, api)


def _rtsp(video: Path, port: int, file: Path) -> Server:
    settings = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "paths": {"video": {"alwaysAvailable": True, "alwaysAvailableFile": str(video)}},
    }
    file.write_text(json.dumps(settings))
    return Server([str(from_conda("mediamtx", "mediamtx>=1.17")), str(file)])


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
