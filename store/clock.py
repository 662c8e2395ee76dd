"""The store's age in seconds: the clock that retention uses, which no jump of the wall clock can move."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .schema import State

LONGEST_CREDIBLE_SHUTDOWN_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Reading:
    wall: float
    boot: str
    uptime: float


def read_system_clock() -> Reading:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return Reading(time.time(), boot, time.clock_gettime(time.CLOCK_BOOTTIME))


Clock = Callable[[], Reading]


def age_at(now: Reading) -> float:
    """Only a shutdown is measured by the wall clock."""
    state = State.get()
    if now.boot == state.boot:
        passed = max(now.uptime - state.uptime, 0)
    elif not 0 < (passed := now.wall - state.wall) <= LONGEST_CREDIBLE_SHUTDOWN_SECONDS:
        passed = 0
    return state.age + passed


def advance(now: Reading) -> float:
    age = age_at(now)
    State.update(age=age, wall=now.wall, boot=now.boot, uptime=now.uptime).execute()
    return age
