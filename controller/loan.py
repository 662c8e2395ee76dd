"""Devices that `hwtest` has borrowed. A loan lapses unless it is renewed, so they always come back."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from drivers.clock import Clock

from .sensors import SENSORS

Kind = Literal["sound", "cameras", "detector"]

LAPSE_SECONDS = 5

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("microphone", "loudspeaker", "respeaker", *SENSORS), "sound"),
    **dict.fromkeys(("detector", "pose"), "detector"),  # there may be no memory for a second copy
}


@dataclass(frozen=True)
class Terms:
    lent: tuple[Kind, ...]  # closed by the controller, and free to open
    muted: bool


class Loan:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._kinds: frozenset[Kind] = frozenset()
        self._until = -math.inf

    @property
    def kinds(self) -> frozenset[Kind]:
        return self._kinds if self._clock.now() < self._until else frozenset()

    def renew(self, wanted: Collection[Kind], replying: bool) -> None:
        """A reply is heard out before the sound devices go."""
        withheld = {"sound"} - self.kinds if replying else set()
        self._kinds = frozenset(kind for kind in wanted if kind not in withheld)
        self._until = self._clock.now() + LAPSE_SECONDS

    def covers(self, component: str, muted: bool) -> bool:
        """While muted, the controller keeps the array, whose ring says so."""
        if not (kinds := self.kinds) or (muted and component == "respeaker"):
            return False
        return ("cameras" if component.startswith("camera ") else _KINDS.get(component)) in kinds
