"""Everything that is done to the home."""

from __future__ import annotations

import contextlib
import errno
import itertools
import signal
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from config.faults import Fault
from store.database import FILE_NAME

from .faults_home import VOICE_SERVERS, Home

ENGINES = {"detector": "Detr", "faces": "Faces", "instances": "Dino", "ocr": "Ocr"}
VOICE = ("microphone", "loudspeaker", *VOICE_SERVERS)
CLOCK = "clock"
LEAP_SECONDS = 400 * 86_400  # beyond every period of retention


@dataclass(frozen=True)
class Mishap:
    kind: str
    part: str
    lasting: Callable[[], AbstractContextManager[object]]

    @property
    def title(self) -> str:
        return f"{self.kind} ({self.part})"

    @property
    def is_mended(self) -> bool:
        """Whether the cause is taken away again. A worker is the controller's own to replace."""
        return self.part not in ENGINES


def every_mishap(home: Home) -> list[Mishap]:
    """Dealt out, so that even a short run meets many kinds."""
    found = [
        Mishap("store locked", "store", partial(_locked, home)),
        Mishap("disk full", "store", partial(_filled, home)),
        Mishap("clock back to 1970", CLOCK, lambda: _jumped(home, 86_400 - time.time())),
        Mishap("clock 400 days ahead", CLOCK, partial(_jumped, home, LEAP_SECONDS)),
    ]
    for part, plug in home.plugs.items():
        found.append(Mishap(f"{part} unplugged", part, partial(_between, plug.unplug, plug.plug_in)))
        hang, wake = partial(plug.suspend, True), partial(plug.suspend, False)
        found.append(Mishap(f"{part} hung", part, partial(_between, hang, wake)))
    for what, gone, servers in (("camera", "unplugged", home.cameras), ("server", "killed", home.servers)):
        for part, server in servers.items():
            found.append(Mishap(f"{what} {gone}", part, partial(_between, server.kill, server.start)))
            hang, wake = partial(server.send, signal.SIGSTOP), partial(server.send, signal.SIGCONT)
            found.append(Mishap(f"{what} hung", part, partial(_between, hang, wake)))
    for part in ENGINES:
        found.append(Mishap("worker killed", part, partial(_signalled, home, part, signal.SIGKILL)))
        found.append(Mishap("worker hung", part, partial(_signalled, home, part, signal.SIGSTOP)))
    kinds = dict.fromkeys(mishap.kind for mishap in found)
    hands = [deque(mishap for mishap in found if mishap.kind == kind) for kind in kinds]
    for hand in hands[1::2]:  # or a part would be hung straight after it was killed
        hand.rotate(2)
    return [mishap for deal in itertools.zip_longest(*hands) for mishap in deal if mishap]


@contextlib.contextmanager
def _between(strike: Callable[[], object], mend: Callable[[], object]) -> Iterator[None]:
    strike()
    try:
        yield
    finally:
        mend()


@contextlib.contextmanager
def _signalled(home: Home, part: str, number: signal.Signals) -> Iterator[None]:
    children = [(child, child.as_dict(["cmdline"], ad_value=[])) for child in home.controller.children()]
    workers = [child for child, found in children if ENGINES[part] in found["cmdline"]]
    if len(workers) != 1:
        raise Fault(f"The {part} has {len(workers)} processes", "see the controller's log")
    workers[0].send_signal(number)
    yield


@contextlib.contextmanager
def _locked(home: Home) -> Iterator[None]:
    with contextlib.closing(sqlite3.connect(home.data_dir / FILE_NAME, 30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def _filled(home: Home) -> Iterator[None]:
    ballast = home.data_dir.parent / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        yield
    finally:
        ballast.unlink()


def _jumped(home: Home, seconds: float) -> AbstractContextManager[None]:
    def set_ahead(ahead: float) -> None:
        home.clock_file.write_text(str(ahead))
        home.controller.send_signal(signal.SIGUSR1)

    return _between(partial(set_ahead, seconds), partial(set_ahead, 0))
