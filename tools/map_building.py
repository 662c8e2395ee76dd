"""The work behind `map build`."""

from __future__ import annotations

import asyncio
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from behaviors.mapping.grid import Grid, warm_up
from behaviors.mapping.room_map import RoomMap
from behaviors.mapping.summary import summarise
from config.faults import Fault

from .depth_folder import read_frames

PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class Built:
    room: RoomMap
    summary: str
    integrate_ms: tuple[float, ...]

    @property
    def free(self) -> int:
        return int(np.count_nonzero(self.room.odds < 0))

    def __str__(self) -> str:
        if not len(self.room.points):
            return "No reading is within range; check --max-range, and depth_units_per_metre in camera.json."
        count, mean = len(self.integrate_ms), statistics.mean(self.integrate_ms)
        return (
            f"{len(self.room.points):,} occupied and {self.free:,} free voxels,"
            f" from {count:,} {'frame' if count == 1 else 'frames'} at {mean:.1f} ms each.\n{self.summary}"
        )

    def report(self) -> dict[str, Any]:
        [peak_kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        return {
            "occupied": len(self.room.points),
            "free": self.free,
            "frames": [{"integrate_ms": round(ms, 3)} for ms in self.integrate_ms],
            "summary": self.summary,
            "peak_megabytes": round(int(peak_kilobytes) * 1024 / 1e6),
        }

    def export(self, file: Path) -> None:
        """Whole or not at all."""
        draft = file.with_name(f".{file.name}.partial")
        try:
            draft.write_bytes(self.room.to_ply())
            draft.replace(file)
        except OSError as error:
            if draft.exists():
                draft.unlink()
            raise Fault(f"{file} could not be written ({error.strerror})", "choose another place") from None

    def keep(self, data_dir: Path) -> None:
        from store.store import Store

        async def keep(content: bytes) -> bool:
            async with Store(data_dir, patience_seconds=PATIENCE_SECONDS).connect() as store:
                shelf = store.room_map
                return await shelf.replace(await shelf.forgets(), time.time(), self.summary, content)

        if not asyncio.run(keep(self.room.to_bytes())):
            raise Fault("Something was forgotten just then", "run the command again")


def build(folder: Path, voxel_metres: float, stride: int, max_range_metres: float) -> Built:
    grid, times, home = Grid(voxel_metres, max_range_metres), [], None
    for frame in read_frames(folder):
        if home is None:  # only now, so that a bad folder is refused at once
            home = frame.pose
            warm_up()
        began = time.perf_counter()
        grid.integrate(frame, stride)
        times.append(1000 * (time.perf_counter() - began))
    assert home is not None
    return Built(grid.as_map(home), summarise(grid, home), tuple(times))
