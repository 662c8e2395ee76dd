"""What the flight recorder adds to the control loop, in processor time."""

from __future__ import annotations

import asyncio
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from config.settings import Settings
from controller.flight.recorder import FlightRecorder
from controller.loop import Controller
from drivers.clock import RecordingClock
from drivers.ear import SoundFrame
from drivers.sound import MICROPHONE_FRAME, silence

from .report import print_table

STEPS = 9000  # of 10 ms, so that the ring fills and then turns over


def run(_: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        figures = asyncio.run(_measure(Settings(data_dir=Path(scratch))))
    print_table("The flight recorder, medians", ("Figure", "µs"), figures.items())
    return figures


async def _measure(settings: Settings) -> dict[str, float]:
    """Two controllers with no parts take turns, so that both meet the same load."""
    clock = RecordingClock(time.time())
    no_parts = dict.fromkeys(Controller(settings, clock).parts.components)
    bare, recorded = (Controller(settings, clock, no_parts) for _ in range(2))
    FlightRecorder(recorded).start()
    frames = [SoundFrame(silence(MICROPHONE_FRAME), 0, False)]
    jobs: dict[str, Callable[[], None]] = {
        "tick_us": bare.tick,
        "recorded_tick_us": recorded.tick,
        "sound_us": lambda: bare.hearing.hear(frames),
        "recorded_sound_us": lambda: recorded.hearing.hear(frames),
    }
    costs: dict[str, list[int]] = {name: [] for name in jobs}
    for _ in range(STEPS):
        clock.seconds += 0.01
        for name, job in jobs.items():
            began = time.thread_time_ns()
            job()
            costs[name].append(time.thread_time_ns() - began)
        await asyncio.sleep(0)
    figures = {name: round(median(each) / 1000, 1) for name, each in costs.items()}
    added = {job: figures[f"recorded_{job}_us"] - figures[f"{job}_us"] for job in ("tick", "sound")}
    return figures | {f"added_to_{job}_us": round(cost, 1) for job, cost in added.items()}
