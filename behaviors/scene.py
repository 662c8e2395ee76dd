"""What the device perceives at one moment."""

from __future__ import annotations

from dataclasses import dataclass

from drivers.camera import Frame

from .sense.track import Track


@dataclass(frozen=True)
class View:
    camera: str
    frame: Frame
    tracks: tuple[Track, ...]
    analysed: Frame | None = None  # the one that the tracks are from; `frame` is the newest
    scenes: tuple[str, ...] = ()  # proposals


@dataclass(frozen=True)
class Scene:
    views: tuple[View, ...] = ()  # of the cameras that are live and analysed
    sounds: tuple[str, ...] = ()
    direction_degrees: float | None = None
    frames: tuple[tuple[str, Frame], ...] = ()  # each live camera's newest, analysed or not

    @property
    def tracks(self) -> tuple[Track, ...]:
        return tuple(track for view in self.views for track in view.tracks)

    @property
    def entities(self) -> tuple[str, ...]:
        return tuple(track.id for track in self.tracks if track.is_entity)
