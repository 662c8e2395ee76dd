"""One controller to a data directory, and how commands find it."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from config.faults import Fault
from config.private_files import write_private

LOCK_FILE = "controller.lock"
PANEL_FILE = "panel.json"
TOKEN_FILE = "panel.token"


class AlreadyRunning(Fault):
    pass


@dataclass(frozen=True)
class PanelAddress:
    url: str
    token: str

    @property
    def sign_in_link(self) -> str:
        return f"{self.url}/?token={self.token}"


@contextlib.contextmanager
def claim(data_dir: Path) -> Iterator[None]:
    """Hold the directory. The kernel lets go of the lock however the process ends."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(data_dir / LOCK_FILE, os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise Fault(
            f"Cannot use {data_dir} ({error.strerror})", "set data_dir to a folder of yours"
        ) from None
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            cause = f"A controller is already running on {data_dir}"
            raise AlreadyRunning(cause, "use `egg-controller open` to reach it, or stop it first") from None
        (data_dir / PANEL_FILE).unlink(missing_ok=True)  # left by a crash: its port may be another's by now
        yield
    finally:
        os.close(lock)


def is_running(data_dir: Path) -> bool:
    try:
        with (data_dir / LOCK_FILE).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextlib.contextmanager
def announce(data_dir: Path, address: PanelAddress) -> Iterator[None]:
    write_private(data_dir / PANEL_FILE, json.dumps(asdict(address)))
    try:
        yield
    finally:
        (data_dir / PANEL_FILE).unlink(missing_ok=True)


def running_panel(data_dir: Path) -> PanelAddress | None:
    with contextlib.suppress(FileNotFoundError):
        if is_running(data_dir):
            return PanelAddress(**json.loads((data_dir / PANEL_FILE).read_bytes()))
    return None


def token(data_dir: Path) -> str:
    """Made once, so that a browser stays signed in across restarts. Deleting the file signs everyone out."""
    path = data_dir / TOKEN_FILE
    if not path.exists() or not path.stat().st_size:
        write_private(path, secrets.token_urlsafe(32))
    return path.read_text().strip()
