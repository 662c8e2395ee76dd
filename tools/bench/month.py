"""Thirty days in a scripted household, through the real controller: what grows, and what stays level."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any

from rich.console import Console
from rich.progress import track

from config.faults import Fault, UsageFault

from .report import print_table

ROOT = Path(__file__).resolve().parents[2]
HOUSEHOLD = "tests.endurance.month"


@dataclass(frozen=True)
class Plan:
    """The limits are far below the defaults, so that each of them bites for most of the month."""

    days: int = 30
    visits: int = 10  # a day, each with talk
    passers_by: int = 1  # after each visit
    quota_megabytes: float = 35
    raw_media_hours: float = 72
    unnamed_days: float = 5


@dataclass(frozen=True)
class Day:
    resident_mb: float
    objects: int
    threads: int
    handles: int
    log_kb: float  # written that day
    database_mb: float
    disk_mb: float  # the whole data directory, at its largest
    reply_ms: float  # processor time, the day's median
    cpu_seconds: float
    answered: int
    failed: int  # besides the one that is made to
    expired: int
    strangers: int
    over_quota: int
    problems: int  # that `memory verify` finds


@dataclass(frozen=True)
class Verdict:
    figure: str
    found: str
    target: str
    met: bool


# Each figure's name, and the share and the amount by which it may rise. A pool starts its threads as needed.
LEVEL = {
    "resident_mb": ("Resident memory, MB", 0.05, 0),
    "objects": ("Python objects", 0.01, 0),
    "threads": ("Threads", 0, 1),
    "handles": ("File handles", 0, 1),
    "log_kb": ("Log written a day, kB", 0.1, 0),
    "reply_ms": ("Reply, processor ms", 0.25, 0),
    "cpu_seconds": ("Whole day, processor s", 0.25, 0),
}
REMOVED = {"expired": "Evidence expired", "strangers": "Strangers expired", "over_quota": "Removed for room"}


def run(_: Path) -> dict[str, Any]:
    plan = Plan()
    days = list(track(live(plan), "Living a month", plan.days, console=Console(stderr=True)))
    columns = (
        "Day",
        "MB",
        "Objects",
        "Threads",
        "Handles",
        "Log kB",
        "DB MB",
        "Disk MB",
        "Reply ms",
        "CPU s",
    )
    rows = ([number, *[*asdict(day).values()][: len(columns) - 1]] for number, day in enumerate(days, 1))
    print_table("Each day: log in kB, database and disk in MB, reply in ms, processor in s", columns, rows)
    verdicts = judge(plan, days)
    rows = ([*asdict(verdict).values()] for verdict in verdicts)
    print_table("The second sixth of the month, and the last", ("Figure", "Found", "Target", "Met"), rows)
    return {"plan": asdict(plan), "days": list(map(asdict, days)), "verdicts": list(map(asdict, verdicts))}


def live(plan: Plan) -> Iterator[Day]:
    """In a process of its own, so that its memory and threads are the controller's and the household's."""
    if not (ROOT / "tests" / "endurance").is_dir():
        raise UsageFault("The household is not part of an installed package", "run ./egg bench in a checkout")
    command = [sys.executable, "-m", HOUSEHOLD, json.dumps(asdict(plan))]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as household:
        assert household.stdout
        yield from (Day(**json.loads(line)) for line in household.stdout)
    if household.returncode:
        raise Fault("The month stopped early, as shown above", "mend that and run again")


def judge(plan: Plan, days: Sequence[Day]) -> list[Verdict]:
    """The first sixth of the days is for warming up."""
    span = max(1, len(days) // 6)
    verdicts = []
    for name, (figure, share, amount) in LEVEL.items():
        early, late = (
            median(getattr(day, name) for day in part) for part in (days[span:][:span], days[-span:])
        )
        most = early * (1 + share) + amount
        verdicts.append(Verdict(figure, f"{early:g}, then {late:g}", f"at most {most:g}", late <= most))
    peak, quota = max(day.disk_mb for day in days), plan.quota_megabytes
    verdicts.append(Verdict("Disk at its fullest, MB", f"{peak:g}", f"at most {quota:g}", peak <= quota))
    for name, figure in {**REMOVED, "answered": "Turns answered"}.items():
        total = sum(getattr(day, name) for day in days)
        verdicts.append(Verdict(figure, f"{total:,}", "some", total > 0))
    for name, figure in {"failed": "Turns failed", "problems": "Problems in the store"}.items():
        total = sum(getattr(day, name) for day in days)
        verdicts.append(Verdict(figure, f"{total:,}", "none", total == 0))
    return verdicts
