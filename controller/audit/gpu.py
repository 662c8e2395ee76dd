"""The GPU: its power state, CUDA as Torch finds it, and the TensorRT engines."""

from __future__ import annotations

import json
from pathlib import Path

from config.faults import Fault
from config.settings import Settings
from drivers.gauges import JETSON_GPUS
from models import weights
from models.readiness import Check
from models.worker import Worker

from .verdicts import failed

ROOT = Path("/")
POWER_FOLDERS = tuple(f"{folder}/power" for folder in JETSON_GPUS)
SIGNS_OF_A_GPU = ("etc/nv_tegra_release", "dev/nvidiactl")
PROBE = "models.builtin.gpu_probe:GpuProbe"
NO_GPU = "There is no NVIDIA GPU"
NO_ENGINES = "The settings name no Ultralytics checkpoint"
MOST_METADATA_BYTES = 1 << 20


def is_present() -> bool:
    """Told without Torch, which takes seconds to import."""
    return any((ROOT / sign).exists() for sign in SIGNS_OF_A_GPU)


def engine_sources(settings: Settings) -> list[Path]:
    names = (settings.vision.detector_model, settings.vision.pose_model)
    return [weights.location(name) for name in names if name and name.endswith(".pt")]


async def checks(settings: Settings) -> list[Check]:
    if not is_present():
        required = "gpu" in settings.hardware.required
        cuda = (
            Check("cuda", "fail", NO_GPU, "install its driver") if required else Check("cuda", "skip", NO_GPU)
        )
        return [power(), cuda, Check("tensorrt", "skip", NO_GPU)]
    try:
        async with Worker(PROBE) as probe:
            cuda = Check("cuda", "pass", await probe.call("cuda"))
            engines = [
                engine(source, await probe.call("engine", source))
                for source in engine_sources(settings)
                if source.is_file()
            ]
    except Fault as fault:
        return [power(), failed("cuda", fault), Check("tensorrt", "skip", "It needs CUDA")]
    return [power(), cuda, *(engines or [Check("tensorrt", "skip", NO_ENGINES)])]


def power() -> Check:
    name = "gpu power"
    if not (folder := next((ROOT / each for each in POWER_FOLDERS if (ROOT / each).is_dir()), None)):
        return Check(name, "skip", "There is no Jetson GPU")
    try:
        control, status = ((folder / file).read_text().strip() for file in ("control", "runtime_status"))
    except OSError as error:
        return Check(name, "fail", f"Its state cannot be read ({error.strerror})", "reboot")
    detail = f"Its control is {control} and its status {status}"
    if control in ("auto", "on") and status not in ("error", "unsupported"):
        return Check(name, "pass", detail)
    return Check(name, "fail", detail, "reboot")


def engine(source: Path, path: Path | None) -> Check:
    name = f"tensorrt {source.stem}"
    if path is None:
        return Check(name, "warn", "TensorRT is not installed, so it runs in Torch", "install JetPack's")
    if (refusal := path.with_suffix(".refused")).exists():
        reason = refusal.read_text(errors="replace").partition("\n")[0][:200]
        cause = f"Its engine was refused ({reason}), so it runs in Torch"
        return Check(name, "warn", cause, f"delete {refusal} to try again")
    if not path.exists():
        return Check(
            name, "warn", "Its engine is not built yet", "leave the controller running with a camera"
        )
    if not _has_metadata_and_plan(path):
        return Check(name, "fail", "Its engine is damaged", f"delete {path}, and it is built again")
    return Check(name, "pass", path.name)


def _has_metadata_and_plan(path: Path) -> bool:
    """Ultralytics writes a length and that much JSON before TensorRT's plan."""
    try:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(4), "little")
            metadata = json.loads(file.read(min(length, MOST_METADATA_BYTES)))
            return isinstance(metadata, dict) and bool(file.read(1))
    except (OSError, ValueError):
        return False
