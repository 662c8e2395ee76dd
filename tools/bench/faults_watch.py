"""Following each mishap from outside, until the controller is over it."""

from __future__ import annotations

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx

from .faults_home import Home
from .faults_mishaps import CLOCK, Mishap

POLL_SECONDS = 0.2
RIGHT_WITHIN_SECONDS = 60


@dataclass
class Incident:
    mishap: Mishap
    struck: float
    noticed: float | None = None
    mended: float | None = None
    cleared: float | None = None

    @property
    def recovery_seconds(self) -> float | None:
        return None if self.cleared is None or self.mended is None else self.cleared - self.mended

    def observe(self, well: bool, asked_at: float) -> None:
        """An answer that was asked for before the mending clears nothing."""
        if self.cleared is not None or asked_at < self.struck:
            return
        if not well:
            self.noticed = self.noticed or asked_at
        elif self.mended is not None and asked_at >= self.mended and (self.noticed or self.mishap.is_mended):
            self.cleared = asked_at


class Watch:
    def __init__(self, home: Home) -> None:
        self.incidents: list[Incident] = []
        self.well: set[str] = set()
        self.target = ""  # the part that this round is about
        self.unprovoked: Counter[str] = Counter()  # parts that failed with nothing done to them
        self.longest_silence = 0.0  # without /health saying that the loop ticks
        self._home = home

    @property
    def open(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.cleared is None]

    @contextlib.contextmanager
    def running(self) -> Iterator[Watch]:
        stop = threading.Event()
        thread = threading.Thread(target=self._follow, args=(stop,))
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()

    def _follow(self, stop: threading.Event) -> None:
        alive_at = time.monotonic()
        while not stop.wait(POLL_SECONDS):
            asked_at, well = time.monotonic(), None
            with contextlib.suppress(httpx.HTTPError):
                well = self._look()
            self.longest_silence = max(self.longest_silence, time.monotonic() - alive_at)
            if well is None:
                continue
            alive_at, struck = time.monotonic(), self.open
            self.unprovoked.update(self.well - well - {self.target, *(each.mishap.part for each in struck)})
            self.well = well
            for incident in struck:
                incident.observe(incident.mishap.part in well, asked_at)

    def _look(self) -> set[str]:
        home = self._home
        its_time = parsedate_to_datetime(home.api.get("/health").raise_for_status().headers["date"])
        well = {name for name, part in home.state()["components"].items() if part["state"] == "healthy"}
        return well | {CLOCK} if abs(its_time.timestamp() - time.time()) < RIGHT_WITHIN_SECONDS else well
