"""What a command does before it runs a controller of its own."""

from __future__ import annotations

import logging
import logging.handlers
import os
from collections.abc import Iterable
from pathlib import Path

from config.faults import Fault
from config.settings import Settings
from models import detector, embeddings, weights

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
    for package in ("controller", "tools"):
        logging.getLogger(package).setLevel(logging.INFO)


def models_for(settings: Settings) -> list[str]:
    return [*weights.needed(settings), embeddings.MODEL, *([detector.MODEL] if settings.cameras else [])]


def fetch(models: Iterable[str]) -> None:
    """A model that cannot be had becomes its component's fault, and the rest still runs."""
    for name in models:
        try:
            weights.pull(name)
        except Fault as fault:
            log.warning("%s", fault)
