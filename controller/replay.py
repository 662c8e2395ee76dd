"""The real controller, fed from recordings on their own clock."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from behaviors import events
from behaviors.converse.endpointing import LATE_DRAFTS_AFTER_MS, Endpointer
from config.faults import Fault
from config.settings import CameraSettings, Settings
from drivers.camera import Frame
from drivers.clock import RecordingClock
from drivers.sound import MICROPHONE_RATE, Samples
from drivers.video_file import VideoFile

from .commands import Commands
from .component import Opener
from .loop import Controller
from .sensors import SENSORS
from .wiring import camera_component

AUDIO_STEP_SECONDS = 0.02
VIDEO_STEP_SECONDS = 0.1


class RecordedCamera:
    description = "a recording"

    def __init__(self, latest: Callable[[], Frame | None]) -> None:
        self.latest = latest
        self.fresh: Callable[[], None] = lambda: None

    async def watch(self, fresh: Callable[[], None]) -> None:
        self.fresh = fresh
        fresh()
        await asyncio.Future()


class Commentary:
    """Tells a replay's events. `emit` gets each one's time, type and other keys."""

    def __init__(self, controller: Controller, emit: Callable[..., None]) -> None:
        self.failure: str | None = None
        self._controller, self._emit = controller, emit
        self._began = controller.clock.now()
        self._passes = self._turns = 0
        self._last_heard: object = None
        controller.listeners.append(self._on_event)
        controller.after_tick.append(lambda _: self._note_heard())

    def emit(self, kind: str, at: float | None = None, **keys: object) -> None:
        at = self._controller.clock.now() if at is None else at
        self._emit(t=round(at - self._began, 2), type=kind, **keys)

    def sum_up(self, frames: int, **more: Any) -> None:
        self.emit("summary", frames=frames, detector_passes=self._passes, turns=self._turns, **more)

    def _note_heard(self) -> None:
        turn = self._controller.conversation.last_admitted
        if turn and turn is not self._last_heard:
            self._last_heard = turn
            self._turns += 1
            self.emit("heard", text=turn.draft.words)

    def _on_event(self, event: events.Event) -> None:
        self._note_heard()
        match event:
            case events.Seen(camera, labels):
                self._passes += 1
                self.emit("seen", camera=camera, counts=Counter(labels))
            case events.Sighted(camera, entity, "person", entered):
                self.emit("person_entered" if entered else "person_left", camera=camera, entity=entity)
            case events.Remembered(record):
                if record.reply:
                    proactive = record.source == "unasked"
                    self.emit("spoke", text=record.reply, proactive=proactive, outcome=record.outcome)
                if record.outcome == "failed":
                    self.failure = record.reason
                    self.emit("failed", reason=record.reason)


class Replay:
    """Sound and film through the real models. With no `speed`, the clock waits for the models."""

    def __init__(
        self,
        settings: Settings,
        audio: Samples | None,
        videos: Mapping[str, VideoFile],
        emit: Callable[..., None],
        stand_ins: Mapping[str, Opener | None] | None = None,
    ) -> None:
        self._audio, self._videos = audio, videos
        self._clock = RecordingClock(time.time())
        self._cameras = {name: RecordedCamera(video.latest) for name, video in videos.items()}
        unused = ["microphone", "loudspeaker", "respeaker", *SENSORS]
        unused += ["speech check", "asr", "chat", "tts", "sounds"] if audio is None else []
        openers: dict[str, Opener | None] = dict.fromkeys(unused)
        for name, camera in self._cameras.items():
            openers[camera_component(name)] = partial(contextlib.nullcontext, camera)
        listed = tuple(CameraSettings(id=name, source=name) for name in videos)
        self.controller = Controller(
            settings.model_copy(update={"cameras": listed}), self._clock, openers | dict(stand_ins or {})
        )
        self.commentary = Commentary(self.controller, emit)

    async def run(self, speed: float | None) -> None:
        controller = self.controller
        commands = Commands(controller)
        controller.conversation.set_muted(False)  # a recording is not the room's microphone
        if speed is None:
            # The clock stands still while a draft is made, so the earliest drafts would gain nothing.
            controller.hearing.endpointer = Endpointer(LATE_DRAFTS_AFTER_MS)
        async with controller.started():
            if self._audio is not None:
                await commands.connect_line(buffer_frames=0, echoes=False)
            await controller.settle()
            self._require_parts()
            await self._play(speed)
        self.commentary.sum_up(sum(video.frames for video in self._videos.values()))

    def _require_parts(self) -> None:
        for name, component in self.controller.parts.components.items():
            if component.machine.fault and name in ("asr", "chat", "tts", "detector", "store"):
                raise Fault(*component.machine.fault.args)

    async def _play(self, speed: float | None) -> None:
        controller, began = self.controller, time.monotonic()
        step = VIDEO_STEP_SECONDS if self._audio is None else AUDIO_STEP_SECONDS
        audio_seconds = 0 if self._audio is None else len(self._audio) / MICROPHONE_RATE
        steps = 0
        while (
            self._clock.seconds < audio_seconds
            or not all(video.ended for video in self._videos.values())
            or controller.conversation.turns
        ):
            steps += 1
            self._advance(steps * step)
            if speed is None:
                await controller.settle()
            else:
                await asyncio.sleep(max(0, began + self._clock.seconds / speed - time.monotonic()))
                controller.tick()
        await controller.settle()

    def _advance(self, to: float) -> None:
        start, end = (round(seconds * MICROPHONE_RATE) for seconds in (self._clock.seconds, to))
        self._clock.seconds = to
        for name, video in self._videos.items():
            video.advance_to(to)
            self._cameras[name].fresh()
        if self._audio is not None and (line := self.controller.parts.line):
            part = self._audio[start:end]
            line.exchange(np.pad(part, (0, end - start - len(part))))
