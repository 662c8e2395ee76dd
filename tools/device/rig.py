"""What a Jetson needs beside the environment: limits for its services, their models, and the update timer."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from config.profiles import CHECKPOINTS, ORNITH

from .environment import docker
from .installation import Installation
from .machine import Machine, command, read, write
from .plan import Step
from .units import FILES, command_line, filled, quoted, systemctl, unit_step

WHISPER_IMAGE = "dustynv/whisper:r36.2.0"
OMNIUS_CONSTRAINT = (FILES / "omnius-guard.txt").as_uri()  # pip splits a path at its spaces
MODELS = ("minilm", "yunet", "sface", "dinov2-small", "clip-vit-b-32")
_ULTRALYTICS = "https://github.com/ultralytics/assets/releases/download"
CHECKPOINT_RELEASES = {"yoloe-11s-seg-pf.pt": "v8.4.0", "yolo11n-pose.pt": "v8.3.0", "sam2.1_t.pt": "v8.4.0"}
_GPU_POWER = ("sys/devices/platform/17000000.gpu/power", "sys/devices/platform/gpu.0/power")
_NETWORK = "check the network and the disk"


def ollama_step(machine: Machine) -> Step:
    """Its installer chooses a build for this JetPack, and is the owner's to run."""
    remedy = 'install it, as "Before you start" in docs/jetson.md says'
    return Step("Find Ollama", lambda: machine.has("ollama"), [], [], remedy)


def limit_steps(machine: Machine) -> list[Step]:
    guard = filled(
        "egg-gpu-guard.service", folders=" ".join(quoted(machine.root / each) for each in _GPU_POWER)
    )
    limits = unit_step(
        machine,
        "Limit Ollama to one model, one request and 4,096 tokens",
        "ollama.service.d/egg.conf",
        filled("ollama.conf"),
        as_root=True,
    )
    restart = systemctl("try-restart", "ollama.service", as_root=True, may_fail=True)
    return [
        unit_step(
            machine,
            "Check the GPU's power before the desktop and Ollama",
            "egg-gpu-guard.service",
            guard,
            True,
        ),
        replace(limits, do=[*limits.do, restart], undo=[*limits.undo, restart]),
        _nvidia_runtime(machine),
        unit_step(
            machine,
            "Stop Omnius from installing NeMo or a generic Torch",
            "omnius-daemon.service.d/40-egg-pip.conf",
            filled("omnius.conf", constraint=quoted(f"PIP_CONSTRAINT={OMNIUS_CONSTRAINT}")),
        ),
    ]


def model_steps(machine: Machine, installation: Installation) -> list[Step]:
    checkpoints = machine.home / CHECKPOINTS.removeprefix("~/")
    built_in = [machine.cache / "models" / name for name in MODELS]
    whisper = [machine.cache / "whisper" / f"{name}.pt" for name in ("tiny.en", "base.en")]
    return [
        *(_checkpoint(checkpoints / name, release) for name, release in CHECKPOINT_RELEASES.items()),
        Step(
            "Fetch the face, scene, object and text models",
            lambda: all(map(Path.exists, built_in)),
            [command(*installation.egg("models", "pull", *MODELS))],
            [command("rm", "-rf", folder) for folder in built_in if not folder.exists()],
            _NETWORK,
        ),
        Step(
            f"Fetch {WHISPER_IMAGE}",
            lambda: machine.passes(docker("image", "inspect", WHISPER_IMAGE)),
            [docker("pull", WHISPER_IMAGE)],
            [docker("image", "rm", WHISPER_IMAGE)],
            _NETWORK,
        ),
        Step(
            "Fetch Whisper's models, and load them on the GPU once",
            lambda: all(map(Path.exists, whisper)),
            [
                command("mkdir", "-p", whisper[0].parent),
                docker(*_whisper_container(machine, installation), "--fetch"),
            ],
            [command("rm", "-f", *whisper)],
            _NETWORK,
        ),
        Step(
            f"Fetch {ORNITH}",
            lambda: machine.passes(command("ollama", "show", ORNITH)),
            [command("ollama", "pull", ORNITH)],
            [command("ollama", "rm", ORNITH)],
            "check that Ollama is installed and running, and the network",
        ),
    ]


def service_steps(machine: Machine, installation: Installation) -> list[Step]:
    whisper = filled(
        "egg-whisper.service",
        cache=command_line(["mkdir", "-p", machine.cache / "whisper"]),
        run=command_line(["docker", *_whisper_container(machine, installation, "--name", "egg-whisper")]),
    )
    update = filled("egg-update.service", update=command_line(installation.egg("update")))
    return [
        unit_step(machine, "Run Whisper as a service, on loopback", "egg-whisper.service", whisper),
        unit_step(machine, "Add the service that updates Omnius and Ornith", "egg-update.service", update),
        unit_step(
            machine, "Look for updates every six hours", "egg-update.timer", filled("egg-update.timer")
        ),
    ]


def profile_steps(machine: Machine, installation: Installation) -> list[Step]:
    """The file is the owner's from then on, so it is never written again, and stays once it is edited."""
    path, text = machine.config / "egg/config.yaml", "profile: egg\n"
    if installation.settings:
        return []
    unless_edited = command("sh", "-c", '! cmp -s - "$0" || rm "$0"', path, feed=text)
    return [Step("Start the settings from the egg profile", path.exists, write(path, text), [unless_edited])]


def _nvidia_runtime(machine: Machine) -> Step:
    path = machine.root / "etc/docker/daemon.json"
    restart = systemctl("restart", "docker.service", as_root=True)
    put_back = write(path, read(path), True) if path.exists() else [command("rm", "-f", path, as_root=True)]
    return Step(
        "Give Docker the NVIDIA runtime",
        lambda: '"nvidia"' in read(path),
        [command("nvidia-ctk", "runtime", "configure", "--runtime=docker", as_root=True), restart],
        [*put_back, restart],
    )


def _checkpoint(path: Path, release: str) -> Step:
    url, draft = f"{_ULTRALYTICS}/{release}/{path.name}", f"{path}.partial"
    return Step(
        f"Fetch {path.name} (AGPL-3.0)",
        path.exists,
        [
            command("curl", "--fail", "--location", "--retry", 3, "--create-dirs", "--output", draft, url),
            command("sync", draft),
            command("mv", draft, path),
        ],
        [command("rm", "-f", path, draft)],
        _NETWORK,
    )


def _whisper_container(machine: Machine, installation: Installation, *options: str) -> list[object]:
    """It sees its cache and the two folders of code that it runs, and nothing else of this machine's disk."""
    return [
        *("run", "--rm", "--init", *options, "--pull", "never"),
        *("--runtime", "nvidia", "--network", "host", "--ipc", "host"),
        *("--volume", f"{machine.cache / 'whisper'}:/cache"),
        *("--volume", f"{installation.source / 'models'}:/egg/models:ro"),
        *("--volume", f"{installation.source / 'tools/device'}:/egg/device:ro"),
        *("--workdir", "/egg", WHISPER_IMAGE, "python3", "-m", "device.whisper_container"),
    ]
