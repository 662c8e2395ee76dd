"""A controller whose every device and server can be taken away alone. It needs a mount namespace."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx
import psutil

from controller.instance import PanelAddress
from models.hosting import child_command

from .programs import from_conda
from .report import controller_in, from_rig, rig_clips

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


@dataclass(frozen=True)
class Home:
    room: Any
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

    def parts(self) -> dict[str, Any]:
        return self.api.get("/api/state").raise_for_status().json()["components"]

    @property
    def has_exited(self) -> bool:
        return self.controller.status() == psutil.STATUS_ZOMBIE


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
        yield Home(
            room, services, questions, plugs, cameras, servers, data_dir, clock, controller, panel, api
        )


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
