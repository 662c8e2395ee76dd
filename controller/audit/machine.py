"""The store's file, the disk and the clock."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from datetime import datetime
from pathlib import Path

from config.faults import Fault
from models.readiness import Check
from store import integrity
from store.database import FILE_NAME

from .verdicts import failed

LOW_DISK_BYTES, FULL_DISK_BYTES = 1 << 30, 50 << 20
INTEGRITY_SECONDS = 5
CLOCK_SLACK_SECONDS = 86_400


def checks(data_dir: Path) -> list[Check]:
    return [store_integrity(data_dir), disk(data_dir), clock(time.time(), _is_synchronised())]


def data_folder(data_dir: Path) -> Check:
    nearest = _nearest_existing(data_dir)
    if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
        return Check("store", "pass", f"{data_dir} can be written")
    return Check("store", "fail", f"{data_dir} cannot be written", "set data_dir to a folder of yours")


def store_integrity(data_dir: Path) -> Check:
    name = "store integrity"
    if not os.path.exists(data_dir / FILE_NAME):  # noqa: PTH110 (pathlib raises in a forbidden folder)
        return Check(name, "skip", "Nothing is remembered yet")
    try:
        intact = integrity.is_intact(data_dir, INTEGRITY_SECONDS)
    except Fault as fault:
        return failed(name, fault)
    if intact is None:
        return Check(name, "warn", "It is too large for a quick check", "run `egg-controller memory verify`")
    if not intact:
        remedy = "put a backup back with `egg-controller memory restore`"
        return Check(name, "fail", f"{data_dir / FILE_NAME} is damaged", remedy)
    return Check(name, "pass", "SQLite finds no damage")


def disk(data_dir: Path) -> Check:
    free = shutil.disk_usage(_nearest_existing(data_dir)).free
    detail = f"{free / 1e9:.1f} GB free for {data_dir}"
    if free >= LOW_DISK_BYTES:
        return Check("disk", "pass", detail)
    return Check("disk", "warn" if free >= FULL_DISK_BYTES else "fail", detail, "make room")


def clock(now: float, synchronised: bool | None) -> Check:
    """A board with no battery wakes in the past, and then dates its memories and reminders wrongly."""
    shown = f"It is {datetime.fromtimestamp(now).astimezone():%Y-%m-%d %H:%M %Z}"
    remedy = "connect the network and run `sudo timedatectl set-ntp true`"
    if not synchronised and now < Path(__file__).stat().st_mtime - CLOCK_SLACK_SECONDS:
        return Check("clock", "fail", f"{shown}, before this program was installed", remedy)
    if synchronised is False:
        return Check("clock", "warn", f"{shown}, not synchronised", remedy)
    return Check("clock", "pass", f"{shown}, {'synchronised' if synchronised else 'synchronisation unknown'}")


def _is_synchronised() -> bool | None:
    command = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=2, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    return {"yes": True, "no": False}.get(answer.strip())


def _nearest_existing(path: Path) -> Path:
    return next(filter(os.path.exists, (path, *path.parents)))
