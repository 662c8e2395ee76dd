"""Gives a tape's inputs to a real controller, in their order and on their clock."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from behaviors.converse.draft import Draft
from behaviors.converse.endpointing import Utterance
from behaviors.converse.overture import Overture
from behaviors.gate import ANYONE, WHOEVER_HEARS
from behaviors.scene import View
from behaviors.sense.tracking import CONFIRMING_SIGHTINGS
from config.settings import CameraSettings, Settings
from drivers import photo_file
from drivers.camera import Frame
from drivers.clock import RecordingClock
from drivers.ear import SoundFrame
from drivers.sound import MICROPHONE_FRAME, from_pcm, silence

from ..component import Opener
from ..conversation import Overloaded
from ..eyes import LENSES
from ..loop import Controller
from ..replay import Commentary, RecordedCamera
from ..turn import Turn
from ..wiring import camera_component
from . import tape as on_tape
from .acts import Acts
from .differences import NOTHING, Difference, differences
from .stand_ins import Call, Calls, PlayedHands, PlayedModel, PlayedService
from .tape import Tape
from .taps import MODELS

CALM_ROUNDS = 4  # of the event loop, for one task to hand over to the next
SPARE_TICKS = 8
_BLANK = np.zeros((18, 32, 3), np.uint8)
# These think about the whole memory, which a recording does not hold. What they chose to say is an input.
_SWITCHED_OFF = ("activity", "ocr", "object_learning", "noticing", "social", "map", "dreams", "web")


def _settings(tape: Tape, data_dir: Path) -> Settings:
    settings = Settings.model_validate({name: {"enabled": False} for name in _SWITCHED_OFF})
    every_frame = settings.vision.model_copy(update={"analysis_fps": float("inf")})  # each one was due
    cameras = tuple(CameraSettings.model_construct(id=name, source=name) for name in tape.cameras)
    return settings.model_copy(
        update={"data_dir": data_dir, "world": tape.opening.world, "vision": every_frame, "cameras": cameras}
    )


class Player:
    """`emit` gets the same events as in any replay, and then a `difference` if there is one."""

    def __init__(self, tape: Tape, data_dir: Path, emit: Callable[..., None]) -> None:
        opening = tape.opening
        self._tape, self._working = tape, opening.working
        self._clock = RecordingClock(opening.local_time.timestamp() - opening.at)
        self._clock.seconds = opening.at
        self._frames: dict[str, Frame] = {}
        self._cameras = {name: RecordedCamera(partial(self._frames.get, name)) for name in tape.cameras}
        settings = _settings(tape, data_dir)
        every_part = (*Controller(settings, self._clock).parts.components, *LENSES)
        openers: dict[str, Opener | None] = {name: None for name in every_part if name != "store"}
        for name, camera in self._cameras.items():
            openers[camera_component(name)] = partial(contextlib.nullcontext, camera)
        self.controller = Controller(settings, self._clock, openers)
        self.commentary = Commentary(self.controller, emit)
        self.difference: Difference | None = None
        self._replayed: list[on_tape.Act] = []
        self._found: list[Difference] = []
        self._acts = Acts(self.controller, self._replayed.append, opening.next_turn)
        self._calls = Calls(self._acts.number)
        self._stand_in()

    async def run(self, speed: float | None = None) -> None:
        tape, began = self._tape, time.monotonic()
        async with self.controller.started():
            await self._open()
            for entry in tape.entries:
                if not isinstance(entry, on_tape.Act | on_tape.Withheld):
                    if speed:
                        await asyncio.sleep(began + (entry.at - tape.opening.at) / speed - time.monotonic())
                    self._clock.seconds = max(self._clock.seconds, entry.at)
                    await self._give(entry)
                    await self._calm()
            await self._tick_until(lambda: False)
            found = [*self._found, *differences(tape, self._replayed)]
            first = self.difference = min(found, key=lambda difference: difference.at, default=None)
        if first:
            keys = {"who": first.who, "recorded": first.recorded, "replayed": first.replayed}
            self.commentary.emit("difference", at=first.at, **keys)
        shown = sum(isinstance(entry, on_tape.Shown) for entry in tape.entries)
        acts = sum(isinstance(entry, on_tape.Act) for entry in tape.entries)
        self.commentary.sum_up(shown, acts=acts, identical=first is None)

    def _stand_in(self) -> None:
        board, entries = self.controller.board, self._tape.entries

        def is_working(name: str) -> Callable[[], bool]:
            return lambda: name in self._working

        for name in MODELS:
            setattr(board, name, PlayedService(PlayedModel(name, self._calls), is_working(name)))
        for name, camera in self._cameras.items():
            board.cameras[name] = PlayedService(camera, is_working(camera_component(name)))
        board.has_loudspeaker = is_working("loudspeaker")
        withheld = {(e.turn, e.tool): e.reason for e in entries if isinstance(e, on_tape.Withheld)}
        board.hands = PlayedHands(self._calls, withheld)

    async def _open(self) -> None:
        controller, board, opening = self.controller, self.controller.board, self._tape.opening
        board.zones.all = opening.zones
        controller.conversation.set_muted(opening.muted)
        for view in opening.views:
            tracker, frame = board.sight.trackers[view.camera], Frame(_BLANK, view.seen_at)
            for _ in range(CONFIRMING_SIGHTINGS):
                tracker.update(view.people, frame.at, frame.image)
            board.views[view.camera] = View(view.camera, frame, tracker.tracks, frame)
        await controller.settle()
        self._replayed.clear()
        for shown in opening.looking:
            await self._give(shown)

    async def _give(self, entry: on_tape.Entry) -> None:
        controller, conversation = self.controller, self.controller.conversation
        match entry:
            case on_tape.Tick():
                self._tick()
            case on_tape.Heard(_, pcm, levels, voiced):
                blocks = from_pcm(pcm).reshape(-1, MICROPHONE_FRAME)
                controller.hearing.hear(list(map(SoundFrame, blocks, levels, voiced)))
            case on_tape.Shown(_, camera, taken_at, jpeg, movement):
                self._frames[camera] = Frame(photo_file.decode(jpeg) if jpeg else _BLANK, taken_at)
                controller.board.sight.detector_rests_until = float("-inf")
                await self._tick_until(lambda: self._calls.find("detector", camera))
                controller.board.sight.movement[camera] = movement
            case on_tape.Answer():
                await self._answer(entry)
            case on_tape.Sent():
                with contextlib.suppress(Overloaded):
                    conversation.submit(self._turn(entry))
            case on_tape.Offered():
                conversation.volunteer(self._overture(entry))
            case on_tape.Played(_, number, samples):
                for turn in conversation.turns:
                    if self._acts.number(turn) == number:
                        turn.draft.playback.heard = min(samples, len(turn.draft.playback.samples))
            case on_tape.Muted(_, muted):
                conversation.set_muted(muted)
                if muted:
                    controller.hearing.discard()
            case on_tape.Working(_, parts):
                self._working = parts

    async def _answer(self, answer: on_tape.Answer) -> None:
        waiting: Callable[[], Call | None] = partial(self._calls.find, answer.part, answer.asker)
        await self._tick_until(waiting)
        if call := waiting():
            call.answers.put_nowait(answer.value)
        if isinstance(answer.asker, str) or isinstance(answer.value, on_tape.Failure):
            return
        if not call or call.question != answer.question:
            recorded = _asked(answer.part, answer.question)
            replayed = _asked(answer.part, call.question) if call else NOTHING
            self._found.append(Difference(answer.at, f"turn {answer.asker}", recorded, replayed))

    def _turn(self, sent: on_tape.Sent) -> Turn:
        typed = sent.words is not None
        said = None if typed else Utterance(silence(sent.samples), sent.voiced_ms, sent.voiced_rms)
        draft = Draft(self.controller.board.scene(), sent.at, said, sent.words)
        return Turn(self._clock, "typed" if typed else "recording", draft, sent.wants_sound)

    def _overture(self, offered: on_tape.Offered) -> Overture:
        scene, audience = self.controller.board.scene(), ANYONE if offered.needs_a_person else WHOEVER_HEARS
        overture = Overture(scene, offered.at, purpose=offered.purpose, audience=audience, verdict="reply")
        for text, samples in offered.clauses:
            overture.playback.add(text, silence(samples))
        overture.playback.complete = True
        return overture

    def _tick(self) -> None:
        for camera in self._cameras.values():
            camera.fresh()
        self.controller.tick()

    async def _tick_until(self, condition: Callable[[], object]) -> None:
        """So that a tree which takes a tick more than the recorded one did is no difference."""
        for _ in range(SPARE_TICKS):
            if condition():
                return
            self._tick()
            await self._calm()

    async def _calm(self) -> None:
        """Until every task has ended or waits for the tape. Reading the store takes no time on its clock."""
        work, calm, busy = self.controller.board.work, 0, 0
        while calm < CALM_ROUNDS:
            await asyncio.sleep(0.001 if busy > CALM_ROUNDS else 0)
            calm, busy = (0, busy + 1) if work.running - self._calls.idle_tasks else (calm + 1, 0)


def _asked(part: str, question: str) -> str:
    return f"asked {part.replace('_', ' ')}" + (f" for {question!r}" if question else "")
