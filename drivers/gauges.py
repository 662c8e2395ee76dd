"""How hard the machine is working, in numbers. What this machine does not show is `None`."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

import psutil

ROOT = Path("/")
JETSON_GPUS = ("sys/devices/platform/17000000.gpu", "sys/devices/platform/gpu.0")
SENSORS = ("sys/class/thermal/thermal_zone*/temp", "sys/class/hwmon/hwmon*/temp*_input")


def gpu_percent() -> float | None:
    """NVIDIA's management library knows no Jetson, whose driver tells its load in thousandths."""
    for folder in JETSON_GPUS:
        if (load := _number(ROOT / folder / "load")) is not None:
            return load / 10
    if not (ROOT / "dev/nvidiactl").exists():
        return None
    import pynvml

    with contextlib.suppress(pynvml.NVMLError), contextlib.ExitStack() as library:
        pynvml.nvmlInit()
        library.callback(pynvml.nvmlShutdown)
        return float(pynvml.nvmlDeviceGetUtilizationRates(pynvml.nvmlDeviceGetHandleByIndex(0)).gpu)
    return None


def hottest_celsius() -> float | None:
    readings = (_number(sensor) for pattern in SENSORS for sensor in ROOT.glob(pattern))
    return max((reading / 1000 for reading in readings if reading is not None), default=None)


def own_memory_bytes() -> int:
    """Of this process and its children, which hold the models."""
    this, total = psutil.Process(), 0
    for process in (this, *this.children(recursive=True)):
        with contextlib.suppress(psutil.Error):  # it has just ended
            total += process.memory_info().rss
    return total


def _number(path: Path) -> int | None:
    """A Jetson's sensors on blocks that are powered down answer EAGAIN, which only a bare read raises."""
    try:
        with path.open("rb") as file:
            return int(os.read(file.fileno(), 32))
    except (OSError, ValueError):
        return None
