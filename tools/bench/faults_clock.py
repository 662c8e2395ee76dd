"""The real `serve`, with a wall clock of its own. libfaketime would break `time.sleep`."""

from __future__ import annotations

import importlib
import signal
import time
from pathlib import Path


def serve(offset_file: str, *arguments: str) -> None:
    """At each SIGUSR1, the clock jumps to be as many seconds ahead as the file says."""
    real, ahead = time.time, 0.0

    def jump(*_: object) -> None:
        nonlocal ahead
        ahead = float(Path(offset_file).read_text())

    signal.signal(signal.SIGUSR1, jump)
    vars(time).update(time=lambda: real() + ahead, time_ns=lambda: int(1e9 * (real() + ahead)))
    # Only now, since modules keep the functions that they find.
    importlib.import_module("tools.cli").app(list(arguments), standalone_mode=False)
