"""`bench map`: fusion beside OctoMap, on the recorded rooms at stride 1, 5 cm and 6 m."""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

from config.faults import Fault

from .report import PROGRAM, print_table

ROUNDS = 3
TIMES_FASTER = 12
COUNTS_WITHIN = 0.02
FOUR_K = (3840, 2160)
MOST_MEGABYTES = 500


def run(shared: Path) -> list[dict[str, Any]]:
    rooms = sorted(camera.parent for camera in (shared / "data" / "depth").glob("*/camera.json"))
    rows = []
    for room in rooms:
        print(f"Fusing {room.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
            one, large = (_first_frame(room, Path(scratch, name)) for name in ("one", "large"))
            rows += [_speed(shared, room), *_counts(shared, room.name, one), *_four_k(room.name, one, large)]
    print_table("Map", ["Figure", "Egg", "Beside", "Result", "Target", "Met"], rows)
    return [dict(zip(("name", "egg", "beside", "result", "target", "met"), row, strict=True)) for row in rows]


def _speed(shared: Path, room: Path) -> list[object]:
    """The two take turns, each in a fresh process, and each is given its median round."""
    rounds = [(_mean_ms(_ours(room)), _mean_ms(_peer(shared, room))) for _ in range(ROUNDS)]
    ours, peer = map(statistics.median, zip(*rounds, strict=True))
    figures = f"{ours:.2f} ms", f"OctoMap {peer:.1f} ms", f"{peer / ours:.1f} times faster"
    return [f"{room.name}: a frame", *figures, f"≥ {TIMES_FASTER}", peer / ours >= TIMES_FASTER]


def _counts(shared: Path, name: str, one: Path) -> list[list[object]]:
    ours, peer = _ours(one), _peer(shared, one)
    rows: list[list[object]] = []
    for kind in ("occupied", "free"):
        off = ours[kind] / peer[kind] - 1
        figures = f"{ours[kind]:,}", f"OctoMap {peer[kind]:,}", f"{off:+.2%}", f"± {COUNTS_WITHIN:.0%}"
        rows.append([f"{name}: {kind} after one", *figures, abs(off) <= COUNTS_WITHIN])
    return rows


def _four_k(name: str, one: Path, large: Path) -> list[list[object]]:
    more_pixels = _enlarge(large)
    small, big = _ours(one), _ours(large)
    growth, megabytes = _mean_ms(big) / _mean_ms(small), big["peak_megabytes"]
    figures = f"{_mean_ms(big):.1f} ms", f"as recorded {_mean_ms(small):.2f} ms", f"{growth:.1f} times longer"
    return [
        [f"{name}: a 4K frame", *figures, f"≤ {more_pixels:.0f}", growth <= more_pixels],
        [
            f"{name}: its process",
            f"{megabytes} MB",
            "",
            "",
            f"< {MOST_MEGABYTES}",
            megabytes < MOST_MEGABYTES,
        ],
    ]


def _first_frame(room: Path, folder: Path) -> Path:
    folder.mkdir()
    for file in (room / "camera.json", *room.glob("1-*.png")):
        shutil.copyfile(file, folder / file.name)
    return folder


def _enlarge(folder: Path) -> float:
    """The same view in 4K. Returns how many times the pixels it has."""
    camera = json.loads((folder / "camera.json").read_text())
    across, down = FOUR_K[0] / camera["width"], FOUR_K[1] / camera["height"]
    scales = {"width": across, "fx": across, "cx": across, "height": down, "fy": down, "cy": down}
    (folder / "camera.json").write_text(
        json.dumps(camera | {key: camera[key] * scales[key] for key in scales})
    )
    for file in folder.glob("*.png"):
        with Image.open(file) as picture:
            picture.resize(FOUR_K, Image.Resampling.NEAREST).save(file, compress_level=1)
    return across * down


def _mean_ms(result: Any) -> float:
    return statistics.mean(frame["integrate_ms"] for frame in result["frames"])


def _ours(folder: Path) -> Any:
    return _json_from([PROGRAM, "map", "build", str(folder), "--json"], "mend that and run again")


def _peer(shared: Path, folder: Path) -> Any:
    command = [sys.executable, "-B", str(shared / "rig" / "octomap_peer.py"), str(folder)]
    return _json_from(command, "install g++ and liboctomap-dev")


def _json_from(command: list[str], remedy: str) -> Any:
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if result.returncode:
        raise Fault("A mapper failed, as shown above", remedy)
    return json.loads(result.stdout)
