"""What the benchmarks share."""

from __future__ import annotations

import contextlib
import csv
import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from config.faults import Fault
from controller.instance import PanelAddress, running_panel

from .. import client

PROGRAM = str(Path(sys.executable).with_name("egg-controller"))


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*(Column(name, overflow="fold") for name in columns), title=title)
    for row in rows:
        table.add_row(*(("yes" if cell else "NO") if isinstance(cell, bool) else str(cell) for cell in row))
    Console(stderr=True, markup=False).print(table)


def from_rig(shared: Path, module: str) -> Any:
    if (folder := str(shared / "rig")) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(module)


def rig_clips(shared: Path) -> list[Any]:
    """The paced synthesiser's voice, then the recorded people."""
    read = from_rig(shared, "voice_bench").Utterance.read
    with (shared / "rig" / "clips.tsv").open(encoding="utf-8") as table:
        return [read(shared / "rig" / path, text) for path, text in csv.reader(table, delimiter="\t")]


@contextlib.contextmanager
def controller_in(
    room: Any,
    settings: Mapping[str, object],
    data_dir: Path | None = None,
    program: Sequence[str] = (PROGRAM,),
) -> Iterator[tuple[PanelAddress, int]]:
    """A controller, once its parts are open: its panel and its process id."""
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        data_dir, config = data_dir or Path(folder, "data"), Path(folder, "egg.yaml")
        base = {"data_dir": str(data_dir), "panel": {"port": 0}, "camera_discovery": {"enabled": False}}
        config.write_text(json.dumps({**base, **settings}))
        with subprocess.Popen([*program, "--config", config, "serve"], env=room.env) as process:
            try:
                while not (panel := running_panel(data_dir)) or is_starting(panel):
                    if process.poll() is not None:
                        raise Fault("The controller stopped, as shown above", "mend that and run again")
                    time.sleep(0.2)
                yield panel, process.pid
            finally:
                process.terminate()


def is_starting(panel: PanelAddress) -> bool:
    components = client.call(panel, "GET", "/api/state")["components"]
    return any(component["state"] == "starting" for component in components.values())
