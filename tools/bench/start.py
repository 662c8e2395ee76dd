"""How soon after its start the controller listens, with the built-in models."""

from __future__ import annotations

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from .report import controller_in, from_rig, print_table

STARTS = 3
MAX_SECONDS = 3


def run(shared: Path) -> dict[str, float]:
    with from_rig(shared, "room").Room() as room:
        _start(room)  # which downloads what is missing
        listening, loaded = map(statistics.median, zip(*(_start(room) for _ in range(STARTS)), strict=True))
    rows = [
        ["The microphone is open", f"{listening:.1f} s", f"< {MAX_SECONDS} s", listening < MAX_SECONDS],
        ["The panel and every model too", f"{loaded:.1f} s", "", ""],
    ]
    print_table(f"From the start, median of {STARTS}", ["Until", "Took", "Target", "Met"], rows)
    return {"listening_seconds": round(listening, 2), "loaded_seconds": round(loaded, 2)}


def _start(room: Any) -> tuple[float, float]:
    """The room's sound server says when a program begins to record."""

    def recording_begins() -> float:
        next(line for line in events.stdout or () if "'new' on source-output" in line)
        return time.monotonic()

    env = {**room.env, "LC_ALL": "C"}
    with (
        Popen(["pactl", "subscribe"], env=env, stdout=PIPE, stderr=DEVNULL, text=True) as events,
        ThreadPoolExecutor() as beside,
    ):
        try:
            opened, began = beside.submit(recording_begins), time.monotonic()
            with controller_in(room, {}):
                return opened.result(timeout=1) - began, time.monotonic() - began
        finally:
            events.terminate()
