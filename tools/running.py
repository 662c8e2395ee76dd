"""What a command does before it runs a controller of its own."""

from __future__ import annotations

import asyncio
import logging
import logging.handlers
import os
import signal
from collections.abc import Coroutine, Iterable
from pathlib import Path
from typing import Any, TypeVar

from config.faults import Fault
from config.preferences import Preferences
from config.settings import Settings
from models import depth, embeddings, lenses, weights

from . import progress

_Result = TypeVar("_Result")

LOG_FILE = "egg.log"
LOG_BYTES = 1 << 20

log = logging.getLogger(__name__)


def start_logging(data_dir: Path) -> None:
    """To standard error and to a file of bounded size. Logs hold no speech and no names."""
    os.umask(0o077)
    file = logging.handlers.RotatingFileHandler(data_dir / LOG_FILE, maxBytes=LOG_BYTES, backupCount=1)
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.raiseExceptions = False  # a full disk is the store's fault to report
    logging.basicConfig(format="%(message)s", handlers=[logging.StreamHandler(), file])
    for package in ("controller", "tools", "ui"):
        logging.getLogger(package).setLevel(logging.INFO)


def models_for(settings: Settings) -> list[str]:
    """With the choices made in the panel."""
    chosen = Preferences.load(settings.data_dir).over(settings)
    seeing = [*lenses.needed(settings), *depth.needed(settings.map)] if settings.cameras else []
    return [*weights.needed(chosen), embeddings.MODEL, *seeing]


def run_until_signalled(main: Coroutine[Any, Any, _Result]) -> _Result:
    """A signal cancels `main`, so that it stores its turns, and then interrupts the caller."""

    async def run() -> _Result:
        task = asyncio.create_task(main)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(run())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def without_learning(settings: Settings) -> Settings:
    """For a run that is too short, or kept too briefly, to be worth loading the models that learn."""
    off = {"ocr": {"enabled": False}, "object_learning": {"enabled": False}, "vlm": {"backend": "none"}}
    off["dreams"] = off["map"] = {"enabled": False}
    return settings.model_copy(
        update={name: getattr(settings, name).model_copy(update=change) for name, change in off.items()}
    )


def fetch(models: Iterable[str]) -> None:
    """A model that cannot be had becomes its component's fault, and the rest still runs."""
    for name in models:
        try:
            with progress.aside():  # a download draws its own bars
                weights.pull(name)
        except Fault as fault:
            log.warning("%s", fault)
