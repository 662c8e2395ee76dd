"""Starting the hardware tests in a process of their own, and reading their report."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pydantic import TypeAdapter

from config.faults import Fault, UsageFault
from config.private_files import write_private
from config.settings import Settings
from models.hosting import child_command
from models.readiness import Check

from . import instance

USUAL = {
    "microphone": "Level, noise, and the array's six channels",
    "loudspeaker": "Two notes play to their end",
    "echo": "The delay from loudspeaker to microphone, and echo suppression",
    "speech": "A spoken sentence is heard back",
    "dsp": "The array's settings are written and read back",
    "camera": "Rate, freshness and picture, alone and all at once",
    "tensorrt": "Each engine agrees with its checkpoint",
}
ON_REQUEST = {
    "leds": "You say whether the ring shows each colour",
    "direction": "You walk and talk in front of each camera",
    "unplug": "You unplug a device and plug it in again",
    "load": "Minutes of detection, with temperature and memory",
}
TESTS = USUAL | ON_REQUEST
SOME_FAILED = 3  # the child's status; 1 is Python's own, for a run that broke off
JUNIT_FILE, TEXT_FILE, REPORT_FILE = "junit.xml", "report.txt", "report.json"


@dataclass(frozen=True)
class Report:
    began: str
    checks: tuple[Check, ...] = ()
    now: str = ""  # the test under way, or what it asks of the person
    wants_answer: bool = False  # yes or no, as a line on its standard input
    finished: bool = False

    @property
    def summary(self) -> str:
        statuses: list[str] = [check.status for check in self.checks]
        counts = {"passed": "pass", "failed": "fail", "skipped": "skip"}
        return ", ".join(f"{statuses.count(status)} {word}" for word, status in counts.items())


_REPORT = TypeAdapter(Report)


def folder(data_dir: Path) -> Path:
    return data_dir / "hwtest"


def is_running(data_dir: Path) -> bool:
    return instance.is_running(folder(data_dir))


def save(report: Report, data_dir: Path) -> None:
    write_private(folder(data_dir) / REPORT_FILE, _REPORT.dump_json(report).decode())


def last_report(data_dir: Path) -> Report | None:
    try:
        return _REPORT.validate_json((folder(data_dir) / REPORT_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def start(
    settings: Settings, names: Sequence[str], stdin: int | None = None, stdout: IO[str] | int | None = None
) -> subprocess.Popen[bytes]:
    """The child ends with the calling thread."""
    for name in names:
        if name not in TESTS:
            raise UsageFault(f"There is none named {name}", f"choose from {', '.join(TESTS)}")
    if is_running(settings.data_dir):
        raise Fault("Hardware tests are already running", "wait for them, or stop them")
    # The settings may hold cameras' passwords, so they travel in a file that is never on a disk.
    with tempfile.TemporaryFile("w", encoding="utf-8", dir="/dev/shm") as file:
        json.dump(settings.model_dump(), file, default=str, ensure_ascii=False)
        file.flush()
        return subprocess.Popen(
            child_command("hwtests.session:main", str(file.fileno()), *dict.fromkeys(names or USUAL)),
            pass_fds=[file.fileno()],
            stdin=stdin,
            stdout=stdout,
        )
