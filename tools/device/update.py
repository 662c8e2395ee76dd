"""`update`: what on this machine is updated unattended, and what the running controller says about it."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from config.faults import Fault
from config.preferences import Preferences
from config.settings import Settings
from controller import instance

from .. import client
from .machine import Machine
from .omnius_update import OmniusUpdate
from .ornith_update import OrnithUpdate
from .updating import Busy, Updatable, Updater


async def update(
    machine: Machine,
    settings: Settings,
    dry_run: bool = False,
    undo: bool = False,
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
) -> bool:
    """Whether all went well. One part's failure does not hold up the other."""
    parts = list(_parts(machine, Preferences.load(settings.data_dir).over(settings)))
    if not parts:
        print("There is no Omnius service here, and vlm names no Ollama model: nothing to update.")
    went_well = True
    for make in parts:
        try:
            updater = Updater(make(), partial(floor_is_idle, settings.data_dir), sleep)
            if dry_run:
                (updater.show_undo if undo else updater.show_update)()
                continue
            with FileLock(machine.state / "update.lock", blocking=False):
                print(await (updater.undo() if undo else updater.update()), flush=True)
        except Timeout:
            raise Fault("Another update is running", "wait for it") from None
        except Busy:
            print("Egg is in use, so this waits for the next run.")
            break
        except Fault as fault:
            print(fault, file=sys.stderr)
            went_well = False
    return went_well


def _parts(machine: Machine, settings: Settings) -> Iterator[Callable[[], Updatable]]:
    """Torch and the Whisper container are not among them: each is matched to JetPack."""
    if OmniusUpdate.is_here(machine):
        yield partial(OmniusUpdate, machine, settings, partial(check_controller, settings.data_dir))
    if OrnithUpdate.is_here(machine, settings.vlm):
        yield partial(OrnithUpdate, machine, settings.vlm)


def floor_is_idle(data_dir: Path) -> bool:
    """A controller that does not answer may be in use."""
    if not (panel := instance.running_panel(data_dir)):
        return not instance.is_running(data_dir)
    try:
        return client.call(panel, "GET", "/api/state")["floor"] in ("listening", "muted")
    except Fault:
        return False


def check_controller(data_dir: Path) -> None:
    if panel := instance.running_panel(data_dir):
        components = client.call(panel, "GET", "/api/state")["components"]
        for name in ("chat", "tts"):
            if (state := components[name]["state"]) != "healthy":
                raise Fault(f"The controller's {name} is in {state}", "run `egg-controller audit`")
