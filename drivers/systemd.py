"""Telling systemd that the controller is ready, alive or stopping, as sd_notify(3) describes."""

from __future__ import annotations

import contextlib
import math
import os
import socket

from .clock import Clock

FEEDS_A_DEADLINE = 4


class ServiceManager:
    """Says nothing unless systemd started this process."""

    def __init__(self, clock: Clock) -> None:
        # Taken out of the environment, so that no child speaks for the controller.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        deadline = float(os.environ.pop("WATCHDOG_USEC", math.inf)) / 1e6
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._clock = clock
        self._feed_seconds = deadline / FEEDS_A_DEADLINE
        self._fed_at = clock.now()

    @property
    def is_present(self) -> bool:
        return bool(self._address)

    def ready(self) -> None:
        self._send("READY=1")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def feed_watchdog(self) -> None:
        if (now := self._clock.now()) - self._fed_at >= self._feed_seconds:
            self._fed_at = now
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if self._address:
            # A tick never waits: if systemd's queue is full, the next feed will do.
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
                link.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)
