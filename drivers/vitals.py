"""How the machine is, in a sentence each. Nothing is run, changed or connected to."""

from __future__ import annotations

import socket
import time
from datetime import timedelta
from pathlib import Path

import psutil

from . import gauges


def disk(folder: Path) -> str:
    usage = psutil.disk_usage(str(folder))
    return f"The disk has {usage.free / 1e9:.1f} GB free of {usage.total / 1e9:.1f} GB."


def memory() -> str:
    usage = psutil.virtual_memory()
    return f"{usage.available / 1e9:.1f} GB of {usage.total / 1e9:.1f} GB of memory is available."


def temperature() -> str:
    if (degrees := gauges.hottest_celsius()) is None:
        return "The temperature is unknown: this machine shows no sensor."
    return f"The hottest sensor reads {degrees:.0f} degrees Celsius."


def uptime() -> str:
    up = timedelta(seconds=time.clock_gettime(time.CLOCK_BOOTTIME))
    hours, minutes = divmod(up.seconds // 60, 60)
    return f"The machine has been on for {up.days} days, {hours} hours and {minutes} minutes."


def network() -> str:
    states = psutil.net_if_stats()
    links = [
        f"{name} has the address {each.address}"
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == socket.AF_INET and name != "lo" and name in states and states[name].isup
    ]
    return f"{'; '.join(links)}. The internet was not tried." if links else "No network link is up."
