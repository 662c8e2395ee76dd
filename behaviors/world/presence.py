"""Who is where at this tick. It needs no disk."""

from __future__ import annotations

from dataclasses import dataclass

from config.zones import Zone

from ..blackboard import Blackboard
from ..sense.track import Track


@dataclass(frozen=True)
class Presence:
    track: Track
    camera: str
    zones: tuple[Zone, ...]

    def is_in(self, zone_name: str) -> bool:
        return any(zone.is_called(zone_name) for zone in self.zones)

    def is_person(self, entity: str) -> bool:
        return bool(entity) and entity in (self.track.id, self.track.profile)


def people(board: Blackboard) -> list[Presence]:
    return [
        Presence(track, view.camera, board.zones.around(view.camera, track.box))
        for view in board.views.values()
        for track in view.tracks
        if track.is_person
    ]
