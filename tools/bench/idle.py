"""What listening to a quiet room costs, with the built-in models loaded and no camera."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .. import client
from .report import controller_in, from_rig, print_table

SETTLING_SECONDS, SECONDS = 5, 30
MAX_PERCENT = 5


def run(shared: Path) -> dict[str, float]:
    with from_rig(shared, "room").Room() as room, controller_in(room, {}) as (panel, pid):
        room.wait(SETTLING_SECONDS)
        while _reads_ahead(client.call(panel, "GET", "/api/state")["tree"]):  # once, at the start
            room.wait(1)
        before = cpu_seconds(pid)
        room.wait(SECONDS)
        percent = round(100 * (cpu_seconds(pid) - before) / SECONDS, 1)
    row = ["Controller and model workers", f"{percent}%", f"< {MAX_PERCENT}%", percent < MAX_PERCENT]
    print_table("Listening to a quiet room", ["Processes", "Of one core", "Target", "Met"], [row])
    return {"cpu_percent": percent}


def _reads_ahead(node: Any) -> bool:
    return (node["name"], node["status"]) == ("Read ahead", "RUNNING") or any(
        map(_reads_ahead, node["children"])
    )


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
