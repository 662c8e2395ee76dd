"""One table for every device, model and the store: opening, a watchdog on fresh data, and retries."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass

from config.faults import Fault
from drivers.clock import Clock

from .machine import Row, StateMachine

STEADY_SECONDS = 30  # healthy for this long, a component's next retry is quick again
CLOSE_SECONDS = 5


@dataclass(frozen=True)
class Patience:
    open_seconds: float
    first_retry_seconds: float
    longest_retry_seconds: float
    fresh_seconds: float = math.inf  # the longest gap in its data; a part with no stream has no watchdog


class Recovery(StateMachine):
    STATES = ("disabled", "starting", "healthy", "stalled", "backoff")
    TABLE = (
        Row("enable", "disabled", "starting"),
        Row("ready", "starting", "healthy"),
        Row("overdue", "starting healthy", "stalled"),
        Row("fail", "starting healthy", "backoff"),
        Row("closed", "stalled", "backoff"),
        Row("retry", "backoff", "starting"),
        Row("disable", "starting healthy stalled backoff", "disabled"),
    )

    def __init__(self, clock: Clock, name: str, patience: Patience) -> None:
        self.name = name
        self.fault: Fault | None = None
        self._patience = patience
        self._retry_seconds = patience.first_retry_seconds
        self._deadline = math.inf
        super().__init__(clock, "disabled")

    def enable(self) -> None:
        if self._fire("enable"):
            self._allow(self._patience.open_seconds)

    def disable(self) -> None:
        if self._fire("disable"):
            self.fault = None
            self._allow(math.inf)

    def opened(self) -> None:
        """A stream is healthy only once it delivers: many cameras open and never give a frame."""
        if self._patience.fresh_seconds == math.inf:
            self.fresh()
        elif self.state == "starting":
            self._allow(self._patience.fresh_seconds)

    def fresh(self) -> None:
        self._fire("ready")
        if self.state == "healthy":
            self.fault = None
            self._allow(self._patience.fresh_seconds)

    def fail(self, fault: Fault) -> None:
        self._forgive_if_steady()
        if self._fire("fail"):
            self.fault = fault
            self._back_off()

    def closed(self) -> None:
        if self._fire("closed"):
            self._back_off()

    def retry(self) -> None:
        if self._fire("retry"):
            self._allow(self._patience.open_seconds)

    def check_deadline(self) -> None:
        if self._clock.now() < self._deadline:
            return
        self._forgive_if_steady()
        if self._fire("overdue"):
            self.fault = Fault(f"The {self.name} is not responding", "check its cable or its server")
            self._allow(CLOSE_SECONDS)
        elif self.state == "stalled":
            self.closed()
        else:
            self.retry()

    def _forgive_if_steady(self) -> None:
        if self.state == "healthy" and self.seconds_in_state >= STEADY_SECONDS:
            self._retry_seconds = self._patience.first_retry_seconds

    def _back_off(self) -> None:
        self._allow(self._retry_seconds * random.uniform(0.8, 1))
        self._retry_seconds = min(2 * self._retry_seconds, self._patience.longest_retry_seconds)

    def _allow(self, seconds: float) -> None:
        self._deadline = self._clock.now() + seconds
