"""Builds every part from the settings, each behind a recovery machine, and says which should be open."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from functools import partial
from typing import Any

from behaviors.blackboard import Blackboard, ConversationView
from behaviors.events import Event
from behaviors.notice.stimuli import Stimuli
from behaviors.sense.governor import Governor
from behaviors.sense.sight import Lenses
from behaviors.think.mind import Mind
from behaviors.work import Work
from behaviors.world.witness import Witness
from config.settings import CameraSettings, Settings
from config.zones import Zones
from drivers import respeaker
from drivers.camera import Camera
from drivers.clock import Clock
from drivers.playback import Outlet
from drivers.veil import veiled
from models import backends
from models.depth import DepthAnything
from models.detector import open_detector
from models.embeddings import open_embedder
from models.speech_check import open_speech_check
from models.web.web import Web
from store.store import Store

from .audio import Line, Listener, SoundCard
from .component import Component, Opener
from .eyes import LENSES, lens_table
from .loan import Loan
from .recovery import Patience
from .sensors import SENSORS

MICROPHONE = Patience(open_seconds=15, first_retry_seconds=0.25, longest_retry_seconds=5, fresh_seconds=1.5)
DEVICE = Patience(open_seconds=15, first_retry_seconds=0.5, longest_retry_seconds=10, fresh_seconds=2.5)
# A turn skips a model's backoff, so a long one costs nobody a wait.
MODEL = Patience(open_seconds=180, first_retry_seconds=5, longest_retry_seconds=60)
STORE = Patience(open_seconds=120, first_retry_seconds=0.5, longest_retry_seconds=5)


def camera_component(camera_id: str) -> str:
    return f"camera {camera_id}"


class Parts:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        outlet: Outlet,
        listener: Listener,
        wake: Callable[[], None],
        stand_ins: Mapping[str, Opener | None],
    ) -> None:
        self.settings = settings  # each opener reads it anew, so a restarted part takes up a new choice
        self.line: Line | None = None
        self.store = Store(settings.data_dir)
        self._zones = Zones(settings.data_dir)
        self.loan = Loan(clock)
        self._clock, self._wake = clock, wake
        self._card = SoundCard(lambda: self.settings.audio, outlet, listener)
        self._unused: set[str] = set()
        self._has_array = "respeaker" in stand_ins
        self._stand_ins = stand_ins
        self.components = {row[0]: self._component(*row) for row in self._table()}
        # These join the others with the first camera, so that they cost nothing without one.
        self._lenses = {
            name: self._component(name, how, MODEL, wanted) for name, how, wanted in lens_table(settings)
        }
        for camera in settings.cameras:
            self.add_camera(camera)

    def add_camera(self, camera: CameraSettings) -> Component[Any]:
        name = camera_component(camera.id)
        bare = self._stand_ins.get(name) or partial(Camera, camera, self._clock.now)
        opener = partial(veiled, bare, camera, self._zones, name not in self._stand_ins, self._live_cameras)
        added: Component[Any] = Component(name, opener, DEVICE, self._clock, self._wake)
        # A new table, since the panel's thread may be reading the old one.
        self.components = self.components | self._lenses | {name: added}
        if self._stand_ins.get("detector", True):
            self._unused.discard("detector")
        return added

    def _live_cameras(self) -> list[str]:
        prefix, live = camera_component(""), [name for name, each in self.components.items() if each.part]
        return [name.removeprefix(prefix) for name in live if name.startswith(prefix)]

    def add_vision_model(self) -> None:
        """For a photo, in a home that may have no camera."""
        self.components = self.components | {"vlm": self._lenses["vlm"]}

    def add(self, name: str, opener: Opener, patience: Patience) -> None:
        self.components = self.components | {name: self._component(name, opener, patience, True)}

    def reopen(self, names: Collection[str]) -> None:
        """As the settings now say."""
        if not names:
            return
        rows = [(name, opener, needed) for name, opener, _, needed in self._table()]
        for name, opener, needed in rows + lens_table(self.settings):
            if name in names:
                (self._lenses | self.components)[name].restart(self._opener(name, opener, needed))

    def _component(self, name: str, opener: Opener, patience: Patience, needed: object) -> Component[Any]:
        return Component(name, self._opener(name, opener, needed), patience, self._clock, self._wake)

    def _opener(self, name: str, opener: Opener, needed: object) -> Opener:
        stand_in = self._stand_ins.get(name, opener if needed else None)
        self._unused = self._unused - {name} if stand_in else self._unused | {name}
        return stand_in or opener

    def _table(self) -> list[tuple[str, Opener, Patience, object]]:
        """Each part's name, how to open it, how long to wait for it, and whether these settings need it."""
        settings, audio = self.settings, self.settings.audio
        classifies = backends.has_sound_classifier(settings.sounds)
        return [
            ("microphone", self._card.microphone, MICROPHONE, audio.input != "none"),
            ("loudspeaker", self._card.loudspeaker, DEVICE, audio.output != "none"),
            ("respeaker", partial(respeaker.ReSpeaker, audio.led_brightness), DEVICE, audio.input != "none"),
            *(
                (name, partial(sensor.driver, settings), DEVICE, sensor.is_wanted(settings))
                for name, sensor in SENSORS.items()
            ),
            ("speech check", open_speech_check, MODEL, True),
            ("asr", lambda: backends.open_recogniser(self.settings.asr), MODEL, True),
            ("chat", lambda: backends.open_chat(self.settings.chat), MODEL, True),
            ("tts", lambda: backends.open_synthesiser(self.settings.tts), MODEL, True),
            ("sounds", partial(backends.open_sound_classifier, settings.sounds), MODEL, classifies),
            ("store", self.store.connect, STORE, True),
            ("embeddings", self._embedder, MODEL, True),
            ("detector", partial(open_detector, settings.vision), MODEL, settings.cameras),
            ("map", lambda: DepthAnything(self.settings.map), MODEL, settings.map.enabled),
        ]

    def blackboard(self, conversation: ConversationView, report: Callable[[Event], None]) -> Blackboard:
        parts, activity = self.components, self.settings.activity
        array_points = self.settings.audio.doa_mode == "respeaker_usb"
        return Blackboard(
            settings=self.settings,
            clock=self._clock,
            work=Work(self._wake),
            report=report,
            conversation=conversation,
            has_loudspeaker=lambda: bool(self.line or parts["loudspeaker"].part),
            store=self.store,
            speech_check=parts["speech check"],
            asr=parts["asr"],
            chat=parts["chat"],
            tts=parts["tts"],
            sounds=parts["sounds"],
            detector=parts["detector"],
            depth=parts["map"],
            direction=parts["respeaker" if array_points else "serial direction"],
            cameras={camera.id: parts[camera_component(camera.id)] for camera in self.settings.cameras},
            sensors={name: parts[name] for name in SENSORS},
            lenses=Lenses(**{name.replace(" ", "_"): self._lenses[name] for name in LENSES}),
            web=Web(self.settings.web),
            governor=Governor(activity.idle_floor if activity.enabled else 1, activity.decay_seconds),
            mind=Mind(lambda: parts["store"].part, Stimuli(self.settings.noticing)),
            zones=self._zones,
            witness=Witness(),
        )

    @property
    def opening(self) -> bool:
        """Some part has yet to open or fail; retries after a fault do not count."""
        machines = (component.machine for component in self.components.values())
        return any(machine.state == "starting" and not machine.fault for machine in machines)

    async def look_for_array(self) -> None:
        if "respeaker" not in self._unused:
            self._has_array = self._has_array or await asyncio.to_thread(respeaker.is_plugged_in)

    def tend(self, muted: bool, floor_is_free: bool = True) -> None:
        """Switch each part on or off as things stand, and let its deadline fall."""
        self._card.floor_is_free = floor_is_free
        self._has_array |= self._card.hears_through_array
        resting = {
            "microphone": muted or self.line,
            "loudspeaker": self.line,
            "respeaker": not self._has_array,
        }
        for name, component in self.components.items():
            lent = self.loan.covers(name, muted)
            component.switch(name not in self._unused and not resting.get(name) and not lent)
            component.check_deadline()

    def show_on_ring(self, pattern: respeaker.Pattern) -> None:
        if array := self.components["respeaker"].part:
            array.show(pattern)

    async def close(self, seconds: float) -> None:
        closing = [asyncio.create_task(component.closed()) for component in self.components.values()]
        await asyncio.wait(closing, timeout=seconds)

    @contextlib.asynccontextmanager
    async def _embedder(self) -> AsyncIterator[object]:
        async with open_embedder() as embedder:
            self.store.embedder = embedder
            try:
                yield embedder
            finally:
                self.store.embedder = None
