"""Writes each input to the ring as it comes, and the ring to the store when someone asks."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from behaviors import events
from behaviors.blackboard import TurnView
from behaviors.gate import WHOEVER_HEARS
from behaviors.sense.discretion import LINGER_SECONDS
from behaviors.sense.watch import LOOKING
from config.faults import Fault
from drivers.camera import to_jpeg
from drivers.ear import SoundFrame
from drivers.sound import to_pcm
from models.roles import Detection
from store import recordings

from ..loop import Controller
from ..wiring import camera_component
from . import tape, tape_file
from .acts import Acts
from .ring import Ring
from .taps import MODELS, TappedHands, TappedService

PICTURE_WIDTH = 320
POINT_BYTES = 100  # of an outline


class FlightRecorder:
    """It costs nothing until it is started."""

    def __init__(self, controller: Controller) -> None:
        self.is_on = False
        self._controller, self._board, self._now = controller, controller.board, controller.clock.now
        self._ring = Ring()
        self._working: frozenset[str] = frozenset()
        self._played: tuple[tuple[TurnView, int], ...] = ()
        self._looking: dict[str, tape.Shown] = {}
        self._private_until = -math.inf
        self._era: object = None

    def start(self) -> None:
        controller, board = self._controller, self._board
        self.is_on = True
        self._acts = Acts(controller, self._ring.add)
        for name in MODELS:
            setattr(board, name, TappedService(name, getattr(board, name), self._answered, self._show))
        board.hands = TappedHands(self._answered, self._withheld)
        controller.hearing.on_frames = self._heard
        controller.listeners.append(self._hear_event)
        controller.after_tick.append(self._ticked)

    def sent(self, turn: TurnView) -> None:
        said = turn.draft.utterance
        measures = (len(said.samples), said.voiced_ms, said.voiced_rms) if said else ()
        self._ring.add(tape.Sent(self._now(), turn.draft.words, turn.wants_sound, *measures))

    def muted(self, muted: bool) -> None:
        self._ring.add(tape.Muted(self._now(), muted))

    def why_empty(self) -> str | None:
        if not self.is_on:
            return "The flight recorder is switched off"
        if reason := self._why_paused(self._now()):
            return f"Nothing is recorded while {reason}"
        return None if self._ring else "Nothing is recorded yet: a recording begins at a quiet moment"

    async def save(self) -> recordings.Saved:
        store = self._board.store
        forgotten = await store.query(recordings.times_forgotten)
        await store.notice_forgetting()
        self._controller.tick()
        if reason := self.why_empty():
            raise Fault(reason, "try again later" if self.is_on else "set recorder.enabled, and restart")
        minute, time = self._ring.tape(), self._controller.clock.wall()
        turns = self._acts.next_turn - minute.opening.next_turn
        content = await asyncio.to_thread(tape_file.encode, minute)
        summary = (
            f"{minute.seconds:.0f} s, {turns} turn{'s' * (turns != 1)}, {math.ceil(len(content) / 1000):,} kB"
        )
        return await store.commit(recordings.add, time, summary, content, forgotten)

    def _ticked(self, _: object) -> None:
        now, ring = self._now(), self._ring
        self._drop_what_may_not_be_kept(now)
        if (working := self._parts_working()) != self._working:
            self._working = working
            ring.add(tape.Working(now, working))
        self._note_progress(now)
        ring.add(tape.Tick(now))
        if ring.wants_an_opening(now) and not self._why_paused(now) and self._is_at_rest():
            ring.open(self._opening(now))
        ring.trim(now)

    def _drop_what_may_not_be_kept(self, now: float) -> None:
        board = self._board
        snapshot = self._controller.snapshot
        era = (snapshot.times_forgotten, board.zones.all, board.settings.identity.enabled)
        if any(track.private for view in board.views.values() for track in view.tracks):
            self._private_until = now + LINGER_SECONDS
        if era != self._era or self._why_paused(now):
            self._era = era
            self._ring.clear()
            self._looking.clear()

    def _why_paused(self, now: float) -> str | None:
        if now < self._private_until:
            return "someone is here who asked not to be remembered"
        if self._controller.snapshot.debug:
            return "debug mode is on"
        return "the cameras catch up after debug mode" if self._board.in_private else None

    def _parts_working(self) -> frozenset[str]:
        board = self._board
        parts = [name for name in MODELS if getattr(board, name).part]
        parts += [camera_component(name) for name, camera in board.cameras.items() if camera.part]
        return frozenset([*parts, "loudspeaker"] if board.has_loudspeaker() else parts)

    def _note_progress(self, now: float) -> None:
        """A turn that has just been put away is looked at once more."""
        before = dict(self._played)
        turns = {*before, *(turn for turn in self._controller.conversation.turns if turn.draft.aloud)}
        for turn in turns:
            if (heard := turn.draft.playback.heard) != before.get(turn, 0):
                self._ring.add(tape.Played(now, self._acts.number(turn), heard))
        self._played = tuple((turn, turn.draft.playback.heard) for turn in turns if not turn.is_over)

    def _is_at_rest(self) -> bool:
        board, hearing = self._board, self._controller.hearing
        return not (
            self._controller.conversation.turns
            or hearing.endpointer.is_open
            or (hearing.levels and hearing.levels[-1][1])
            or any(tracker.doubts_a_person for tracker in board.sight.trackers.values())
            or any(
                track.is_person and view.analysed and track.last_seen != view.analysed.at
                for view in board.views.values()
                for track in view.tracks
            )
        )

    def _opening(self, now: float) -> tape.Opening:
        board = self._board
        views = tuple(
            tape.InView(
                view.camera,
                view.analysed.at,
                tuple(Detection(t.label, t.confidence, t.box, t.outline) for t in view.tracks if t.is_person),
            )
            for view in board.views.values()
            if view.analysed
        )
        return tape.Opening(
            at=now,
            local_time=datetime.fromtimestamp(board.clock.wall()),
            next_turn=self._acts.next_turn,
            muted=self._controller.conversation.floor.mute_is_on,
            working=self._working,
            world=board.settings.world,
            zones=board.zones.all,
            views=views,
            looking=tuple(each for each in self._looking.values() if each.camera in board.views),
        )

    def _heard(self, frames: Sequence[SoundFrame]) -> None:
        if self._ring and frames:
            pcm = to_pcm(np.concatenate([frame.samples for frame in frames]))
            levels, voiced = zip(*[(frame.level, frame.voiced) for frame in frames], strict=True)
            self._ring.add(tape.Heard(self._now(), pcm, levels, voiced), len(pcm))

    def _show(self) -> None:
        looking = LOOKING.get()
        assert looking
        camera, frame = looking
        jpeg = b""
        if self._ring and self._board.settings.identity.enabled:  # or nothing of a person may be stored
            step = math.ceil(frame.image.shape[1] / PICTURE_WIDTH)  # far cheaper than a smooth resize
            jpeg = to_jpeg(np.ascontiguousarray(frame.image[::step, ::step]), PICTURE_WIDTH)
        movement = self._board.sight.movement[camera]
        shown = self._looking[camera] = tape.Shown(self._now(), camera, frame.at, jpeg, movement)
        self._ring.add(shown, len(jpeg))

    def _answered(self, part: str, who: TurnView | str, value: tape.Value, question: str = "") -> None:
        size = len(value) if isinstance(value, str) else 0
        if isinstance(value, tuple):
            size = sum(POINT_BYTES * (4 + len(each.outline) + len(each.joints)) for each in value)
        if isinstance(who, str):
            self._looking.pop(who, None)
        asker = who if isinstance(who, str) else self._acts.number(who)
        self._ring.add(tape.Answer(self._now(), part, asker, value, question), size)

    def _withheld(self, turn: TurnView, tool: str, reason: str) -> None:
        self._ring.add(tape.Withheld(self._now(), self._acts.number(turn), tool, reason))

    def _hear_event(self, event: events.Event) -> None:
        if isinstance(event, events.Volunteered):
            overture = event.overture
            needs_a_person = overture.audience != WHOEVER_HEARS
            self._ring.add(
                tape.Offered(self._now(), overture.purpose, needs_a_person, overture.playback.clauses)
            )
