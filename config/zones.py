"""The zones that a person drew. Their file is apart from the store, whose faults must not lift one."""

from __future__ import annotations

import asyncio
import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, field_validator

from .faults import Fault
from .json_file import read_json
from .private_files import write_private
from .section import Section

FILE = "zones.json"
MOST_ZONES = 64
MOST_NAME_CHARACTERS = 40
SMALLEST_SIDE = 0.01

_Share = Annotated[float, Field(ge=0, le=1)]
Box = tuple[_Share, _Share, _Share, _Share]


class Framing(Section):
    """A box covers the same part of the room only while these stay the same."""

    width: int
    height: int
    rotation_degrees: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height} at {self.rotation_degrees} degrees"


class Zone(Section):
    camera: str = Field(max_length=64)
    name: str = Field(max_length=MOST_NAME_CHARACTERS)
    box: Box
    """Left, top, right and bottom, as shares of the upright picture."""
    private: bool = False
    """It is blacked out of every frame."""
    no_speech: bool = False
    """While somebody is in it, the device speaks only to answer."""
    drawn_on: Framing | None = None
    """The camera's picture at the time. The controller fills it in."""
    beside: tuple[str, ...] = ()
    """Cameras that were live together with this one, and so are not it under another id. Likewise."""

    @field_validator("name")
    @classmethod
    def _one_line(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if not name or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise ValueError("a zone needs a name in plain text")
        return name

    @field_validator("box")
    @classmethod
    def _has_an_area(cls, box: Box) -> Box:
        if min(box[2] - box[0], box[3] - box[1]) < SMALLEST_SIDE:
            raise ValueError("a zone must be at least a hundredth of the picture wide and high")
        return box

    def is_called(self, name: str) -> bool:
        return self.name.casefold() == unicodedata.normalize("NFC", " ".join(name.split())).casefold()


_ZONES = TypeAdapter[tuple[Zone, ...]](Annotated[tuple[Zone, ...], Field(max_length=MOST_ZONES)])


class Zones:
    """`all` is replaced and never changed, so any thread may read it."""

    def __init__(self, data_dir: Path) -> None:
        self.all: tuple[Zone, ...] = ()
        self._path = data_dir / FILE
        self._changing = asyncio.Lock()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple({zone.name.casefold(): zone.name for zone in self.all}.values())

    def private(self, camera: str) -> tuple[Box, ...]:
        return tuple(zone.box for zone in self.all if zone.private and zone.camera == camera)

    def around(self, camera: str, box: Box) -> tuple[Zone, ...]:
        """Those that hold the middle of the box, the smallest first."""
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        holding = [
            zone
            for zone in self.all
            if zone.camera == camera and zone.box[0] <= x <= zone.box[2] and zone.box[1] <= y <= zone.box[3]
        ]
        return tuple(
            sorted(holding, key=lambda zone: (zone.box[2] - zone.box[0]) * (zone.box[3] - zone.box[1]))
        )

    def hide(self, camera: str, box: Box) -> bool:
        return any(zone.private for zone in self.around(camera, box))

    def without(self, camera: str, *names: str) -> tuple[Zone, ...]:
        return tuple(
            zone for zone in self.all if zone.camera != camera or not any(map(zone.is_called, names))
        )

    def misfit(self, camera: str, framing: Framing) -> Fault | None:
        """Why a private zone may no longer cover what it was drawn on."""
        for zone in self.all:
            if zone.private and zone.camera == camera and zone.drawn_on != framing:
                return Fault(
                    f"Camera {camera} is kept shut: its picture is {framing}, but the private zone "
                    f"{zone.name} was drawn on {zone.drawn_on or 'another'}",
                    "put the setting back, or remove the zone on the vision page and draw it again",
                )
        return None

    async def admit(self, camera: str, live: Collection[str]) -> None:
        """Refuses a camera that may be a missing one, with a private zone, under another id."""

        def is_new_to(zone: Zone) -> bool:
            return zone.private and camera not in (zone.camera, *zone.beside)

        def met(zone: Zone) -> Zone:
            is_beside = is_new_to(zone) and zone.camera in live
            return zone.model_copy(update={"beside": (*zone.beside, camera)}) if is_beside else zone

        await self.change(lambda: tuple(map(met, self.all)))
        if zone := next(filter(is_new_to, self.all), None):
            raise Fault(
                f"Camera {camera} is kept shut: it may be {zone.camera}, which is missing and has the "
                f"private zone {zone.name}",
                "bring that one back, or remove the zone on the vision page and draw it again",
            )

    def load(self) -> None:
        """Starting without them would uncover the private ones, so a damaged file stops the start."""
        remedy = "mend it, or delete it and draw the zones again"
        self.all = read_json(self._path, _ZONES, remedy) if self._path.exists() else ()

    async def change(self, changed: Callable[[], tuple[Zone, ...]]) -> None:
        """One at a time, and saved first, so that nobody trusts a private zone that a restart would lift."""
        async with self._changing:
            if (zones := changed()) != self.all:
                await asyncio.to_thread(write_private, self._path, _ZONES.dump_json(zones, indent=1).decode())
                self.all = zones
