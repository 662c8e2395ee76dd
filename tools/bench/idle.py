"""What listening to a quiet room costs, with the built-in models loaded and no camera."""

from __future__ import annotations

import os
from pathlib import Path

from .report import controller_in, from_rig, print_table

SECONDS = 30
MAX_PERCENT = 5


def run(shared: Path) -> dict[str, float]:
    with from_rig(shared, "room").Room() as room, controller_in(room, {}) as (_, pid):
        room.wait(10)  # the chat model reads ahead once, at the start
        before = cpu_seconds(pid)
        room.wait(SECONDS)
        percent = round(100 * (cpu_seconds(pid) - before) / SECONDS, 1)
    row = ["Controller and model workers", f"{percent}%", f"< {MAX_PERCENT}%", percent < MAX_PERCENT]
    print_table("Listening to a quiet room", ["Processes", "Of one core", "Target", "Met"], [row])
    return {"cpu_percent": percent}


def cpu_seconds(pid: int) -> float:
    """Of a process and its children."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(") ")[2].split()
        except OSError:  # it has just exited
            continue
        if str(pid) in (stat.parent.name, fields[1]):
            ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")
