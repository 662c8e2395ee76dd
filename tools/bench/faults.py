"""An hour of talk, four cameras and an open panel, while something breaks every half minute.

For a shorter try-out: `python -m tools.bench.faults --help`.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from config.faults import Fault

from .faults_home import furnished, small_disk
from .faults_household import Household
from .faults_report import report
from .faults_rounds import Rounds
from .faults_watch import Watch
from .panel import browser_context

MINUTES = 60
# The small disk is mounted for these processes alone, and none of them can outlive the first.
_APART = ("unshare", "--map-root-user", "--mount", "--pid", "--mount-proc", "--kill-child")


def run(shared: Path, minutes: float = MINUTES, only: str = "") -> dict[str, Any]:
    inside = f"import sys, {__spec__.name} as bench; bench.measure(*sys.argv[1:])"
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        command = [*_APART, sys.executable, "-I", "-c", inside, str(shared), folder, str(minutes), only]
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
            raise Fault("The benchmark stopped, as shown above", "check that user namespaces are allowed")
        return json.loads(Path(folder, "figures.json").read_text())


def measure(shared: str, scratch: str, minutes: str, only: str) -> None:
    folder = Path(scratch)
    with small_disk(folder / "disk") as disk:
        with furnished(Path(shared), folder, disk / "data") as home, browser_context() as browser:
            household = Household(home, browser.new_page())
            with Watch(home).running() as watch:
                rounds = Rounds(home, household, watch, re.compile(only))
                rounds.play(60 * float(minutes))
        figures = report(rounds, watch, household, asyncio.run(household.losses()))
    (folder / "figures.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shared", type=Path, help="the folder with the rig and the recordings")
    parser.add_argument("--minutes", type=float, default=MINUTES)
    parser.add_argument("--only", default="", help="a pattern for the faults' titles, such as 'disk|hung'")
    options = parser.parse_args()
    print(json.dumps(run(options.shared.absolute(), options.minutes, options.only)))
