"""How one camera's view differs from what was expected: that everything stays as it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from models.roles import Image

from ..scene import View
from ..sense.track import Track

WEIGHTS = {"arrived": 0.7, "waved": 0.55, "appeared": 0.35, "scene": 0.35, "moved": 0.25, "left": 0.2}
SURPRISING = 0.5
RECOGNITION_SECONDS = 3  # an arrival waits this long for a name
FURNITURE_SECONDS = 10  # things that a camera finds this soon were there all along

# What the ledger says happened, and what a picture would show if that is so.
_WORDING = {
    "arrived": ("came into view", "a {} is in view"),
    "appeared": ("appeared", "a {} is in view"),
    "waved": ("waved", "a {} is waving"),
    "moved": ("moved unexpectedly", "a {} has moved"),
    "left": ("left the view", "a {} has gone"),
}


@dataclass(frozen=True)
class Change:
    kind: str
    camera: str
    what: str
    words: str
    claim: str  # for the vision model to check; it holds no name
    track: Track | None = None

    @property
    def habit(self) -> tuple[str, str]:
        """Changes that share this are the same event again."""
        return self.kind, self.what

    @classmethod
    def of(cls, kind: str, camera: str, track: Track) -> Change:
        happened, claim = _WORDING[kind]
        what = track.name or ("someone" if track.is_person else track.called)
        return cls(kind, camera, what, f"{what} {happened} ({camera})", claim.format(track.label), track)


def _awaits_a_name(track: Track, now: float) -> bool:
    return track.is_person and not track.name and now - track.first_seen < RECOGNITION_SECONDS


class Expectation:
    def __init__(self, now: float) -> None:
        self.picture: Image | None = None  # the last that was as expected
        self._began = now
        self._tracks: dict[str, Track] = {}
        self._scene = ""

    def compare(self, view: View, now: float) -> list[Change]:
        """What it sees now is what it expects next."""
        tracks = {
            track.id: track for track in view.tracks if not (track.private or _awaits_a_name(track, now))
        }
        changes = [Change.of(kind, view.camera, t) for kind, t in self._differences(tracks)]
        scene = view.scenes[0] if view.scenes else self._scene
        if self._scene not in ("", scene):
            words = f"the scene now looks like {scene} ({view.camera})"
            changes.append(Change("scene", view.camera, scene, words, f"this is {scene}"))
        if view.analysed and not changes and len(tracks) == len(view.tracks):
            self.picture = view.analysed.image
        self._tracks, self._scene = tracks, scene
        return changes

    def _differences(self, tracks: dict[str, Track]) -> Iterator[tuple[str, Track]]:
        for track in tracks.values():
            if (before := self._tracks.get(track.id)) is None:
                if track.is_person or track.first_seen - self._began >= FURNITURE_SECONDS:
                    yield "arrived" if track.is_person else "appeared", track
            elif track.bearing.waving and not before.bearing.waving:
                yield "waved", track
            elif track.surprise >= SURPRISING > before.surprise:
                yield "moved", track
        yield from (("left", track) for track in self._tracks.values() if track.id not in tracks)
