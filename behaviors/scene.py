"""What the device perceives at one moment."""

from __future__ import annotations

from dataclasses import dataclass

from drivers.camera import Frame

from .sense.tracking import Track


@dataclass(frozen=True)
class View:
    camera: str
    frame: Frame
    tracks: tuple[Track, ...]


@dataclass(frozen=True)
class Scene:
    views: tuple[View, ...] = ()  # of the cameras that are live and analysed
    sounds: tuple[str, ...] = ()
    direction_degrees: float | None = None

    @property
    def entities(self) -> tuple[str, ...]:
        return tuple(track.id for view in self.views for track in view.tracks)
