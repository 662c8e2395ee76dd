"""The last day of the machine's load and the controller's rates, in memory, at a fixed size."""

from __future__ import annotations

import asyncio
import contextlib
import math
from dataclasses import dataclass

import numpy as np
import psutil
from numpy.typing import NDArray

from behaviors.events import Event, Remembered, Seen
from controller.loop import Controller
from drivers import gauges

SAMPLE_SECONDS = 5
KEPT_SECONDS = 86_400


@dataclass(frozen=True)
class Series:
    title: str
    unit: str
    least_top: float  # of its chart, so that a flat line does not fill it
    digits: int = 0


CPU = Series("CPU", "%", 100)
GPU = Series("GPU", "%", 100)
MEMORY = Series("Memory in use", "%", 100)
OWN_MEMORY = Series("Egg's memory", " GB", 1, digits=2)
DISK = Series("Disk free", " GB", 1, digits=1)
TEMPERATURE = Series("Temperature", " °C", 100)
TURNS = Series("Turns", " a minute", 12, digits=1)
FRAMES = Series("Frames analysed", " a second", 1, digits=1)
FAULTS = Series("Parts with a fault", "", 2)
SERIES = (CPU, GPU, MEMORY, OWN_MEMORY, DISK, TEMPERATURE, TURNS, FRAMES, FAULTS)


class Trends:
    """A value that is not known is NaN, as is all the time before the start."""

    def __init__(self, controller: Controller) -> None:
        self.samples_taken = 0
        self._controller = controller
        self._ring = np.full((KEPT_SECONDS // SAMPLE_SECONDS, len(SERIES)), np.nan, np.float32)
        self._turns = self._frames = 0
        self._before = self._totals()
        controller.listeners.append(self._count)

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            await asyncio.to_thread(self.sample)

    def sample(self) -> None:
        totals, before = self._totals(), self._before
        seconds, busy, idle, turns, frames = totals - before
        self._before, controller = totals, self._controller
        values = {
            CPU: _ratio(100 * busy, busy + idle),
            GPU: gauges.gpu_percent(),
            MEMORY: psutil.virtual_memory().percent,
            OWN_MEMORY: gauges.own_memory_bytes() / 1e9,
            TEMPERATURE: gauges.hottest_celsius(),
            TURNS: _ratio(60 * turns, seconds),
            FRAMES: _ratio(frames, seconds),
            FAULTS: sum(part.fault is not None for part in controller.snapshot.components),
        }
        with contextlib.suppress(OSError):  # the folder is gone, which is the store's fault to report
            values[DISK] = psutil.disk_usage(str(controller.parts.settings.data_dir)).free / 1e9
        self._ring[self.samples_taken % len(self._ring)] = np.array([values.get(s) for s in SERIES], float)
        self.samples_taken += 1

    def last(self, series: Series, seconds: int, points: int) -> NDArray[np.float32]:
        """That span, oldest first, as the mean of what is known in each of `points` equal parts."""
        places = np.arange(self.samples_taken - seconds // SAMPLE_SECONDS, self.samples_taken)
        parts = self._ring[places % len(self._ring), SERIES.index(series)].reshape(points, -1)
        known = np.isfinite(parts).sum(axis=1)
        return np.nansum(parts, axis=1) / np.where(known, known, math.nan).astype(np.float32)

    def _count(self, event: Event) -> None:
        self._frames += isinstance(event, Seen)
        self._turns += isinstance(event, Remembered) and event.record.outcome != "rejected"

    def _totals(self) -> NDArray[np.float64]:
        cpu = psutil.cpu_times()
        busy = cpu.user + cpu.nice + cpu.system + cpu.irq + cpu.softirq + cpu.steal
        return np.array(
            [self._controller.clock.now(), busy, cpu.idle + cpu.iowait, self._turns, self._frames]
        )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
