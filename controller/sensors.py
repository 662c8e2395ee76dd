"""Devices that leaves only read, as `board.sensors[name]`. A replay or a lone `ask` opens none of them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from config.settings import Settings
from drivers.serial_direction import SerialDirection


@dataclass(frozen=True)
class Sensor:
    driver: Callable[[Settings], AbstractAsyncContextManager[Any]]  # a new one for each attempt to open it
    is_wanted: Callable[[Settings], bool] = lambda _: True


SENSORS = {
    "serial direction": Sensor(
        lambda settings: SerialDirection(settings.audio.doa_serial_device or ""),
        lambda settings: settings.audio.doa_mode == "serial",
    ),
}
