"""Everything that leaves can see. Machines appear as views; each tree has a blackboard of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from config.settings import Settings
from config.zones import Zones
from drivers.camera import Frame
from drivers.clock import Clock
from drivers.direction import Reading
from models.depth import DepthEstimator
from models.roles import ChatModel, Detector, Recogniser, SoundClassifier, Synthesiser
from models.speech_check import SpeechCheck
from models.web.web import Web
from store.decisions import Decision
from store.store import Store

from .converse.consent import Consent
from .converse.draft import Draft, Source
from .converse.hands import Hands
from .converse.history import History
from .dream.journal import Journal
from .events import Event
from .scene import Scene, View
from .sense.attention import Target
from .sense.governor import Governor
from .sense.sight import Lenses, Sight
from .sense.sounds import RecentSounds
from .sense.track import Track
from .think.mind import Mind
from .work import Work
from .world.calibration import Calibration

if TYPE_CHECKING:
    from .announce import Announcement
    from .world.witness import Witness

_Part = TypeVar("_Part", covariant=True)


class Service(Protocol[_Part]):
    """A device or model behind its recovery machine."""

    @property
    def part(self) -> _Part | None:
        """The part itself, while it is healthy."""

    def use(self) -> AbstractAsyncContextManager[_Part]:
        """Wait for it to open, or raise its fault. A failure inside the block is reported to its machine."""


class FrameSource(Protocol):
    def latest(self) -> Frame | None: ...


class DirectionSource(Protocol):
    @property
    def reading(self) -> Reading | None: ...


class TurnView(Protocol):
    id: str
    source: Source
    state: str
    wall_time: float
    revision: int
    wants_sound: bool
    reason: str
    draft: Draft

    @property
    def is_over(self) -> bool: ...


class FloorView(Protocol):
    state: str
    owed: str | None
    playing: str | None

    def why_not_clear(self, turn_id: str, revision: int) -> str | None: ...


class ConversationView(Protocol):
    @property
    def floor(self) -> FloorView: ...

    @property
    def turns(self) -> Sequence[TurnView]: ...

    @property
    def next_turn(self) -> TurnView | None: ...

    @property
    def last_admitted(self) -> TurnView | None: ...


@dataclass
class Blackboard:
    settings: Settings
    clock: Clock
    work: Work
    report: Callable[[Event], None]
    conversation: ConversationView
    has_loudspeaker: Callable[[], bool]
    store: Store
    speech_check: Service[SpeechCheck]
    asr: Service[Recogniser]
    chat: Service[ChatModel]
    tts: Service[Synthesiser]
    sounds: Service[SoundClassifier]
    detector: Service[Detector]
    depth: Service[DepthEstimator]
    direction: Service[DirectionSource]
    cameras: dict[str, Service[FrameSource]]
    sensors: dict[str, Service[Any]]
    lenses: Lenses
    governor: Governor
    mind: Mind
    zones: Zones
    witness: Witness
    web: Web

    # Written by leaves.
    turn: TurnView = field(init=False)  # the one that Converse works on during this tick
    history: History = field(default_factory=History)
    decisions: tuple[Decision, ...] = ()  # the latest, oldest first; the controller writes these
    hands: Hands = field(default_factory=Hands)
    consent: Consent = field(default_factory=Consent)
    views: dict[str, View] = field(default_factory=dict)
    target: Target | None = None
    focused_camera: str | None = None
    sight: Sight = field(default_factory=Sight)
    recent_sounds: RecentSounds = field(default_factory=RecentSounds)
    dreams: Journal = field(default_factory=Journal)
    announcements: list[Announcement] = field(default_factory=list)

    def scene(self) -> Scene:
        return Scene(
            views=tuple(sorted(self.views.values(), key=lambda view: view.camera != self.focused_camera)),
            sounds=self.recent_sounds.labels(self.clock.now()),
            direction_degrees=self.direction_degrees,
            frames=tuple(
                (name, frame)
                for name, camera in self.cameras.items()
                if (frame := camera.part and camera.part.latest())
            ),
        )

    @property
    def direction_degrees(self) -> float | None:
        reading = self.direction.part and self.direction.part.reading
        return reading.direction_degrees if reading else None

    @property
    def calibration(self) -> Calibration:
        return Calibration.of(self.settings, self.cameras)

    @property
    def tracks(self) -> list[Track]:
        return [track for view in self.views.values() for track in view.tracks]

    @property
    def in_private(self) -> bool:
        """Someone who asked not to be remembered is here, or may have come in unseen."""
        return self.sight.discretion.unsure_until is not None or any(track.private for track in self.tracks)

    def may_keep(self, turn: TurnView) -> bool:
        return not (self.in_private or any(track.private for track in turn.draft.scene.tracks))

    def track(self, track_id: str | None) -> Track | None:
        return next((track for track in self.tracks if track.id == track_id), None)

    def note(self, track_id: str, **known: Any) -> None:
        """Add to what is known of a track, if it is still in view."""
        for camera, view in self.views.items():
            if any(track.id == track_id for track in view.tracks):
                tracker = self.sight.trackers[camera]
                tracker.note(track_id, **known)
                self.views[camera] = replace(view, tracks=tracker.tracks)

    def is_due(self, last_at: float, interval: float) -> bool:
        """The interval stretches as alertness falls."""
        now = self.clock.now()
        return (now - last_at) * self.governor.alertness(now) >= interval - 1e-6

    @property
    def someone_waits(self) -> bool:
        """Models are working on a turn, and nothing else should compete with them."""
        return any(turn.state in ("drafting", "committed") for turn in self.conversation.turns)
