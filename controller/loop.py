"""The control loop: deadlines, one tick of the tree, a snapshot. Nothing else changes control state."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping

from behaviors import events
from behaviors.sense.discretion import LINGER_SECONDS
from behaviors.tree import build_tree, watch_another
from config.settings import CameraSettings, Settings
from drivers.clock import Clock
from drivers.playback import Outlet
from drivers.respeaker import Pattern

from .component import Opener
from .conversation import Conversation
from .debugger import Debugger
from .explainer import Explainer
from .hearing import Hearing
from .observer import Observer
from .snapshot import ComponentState, Snapshot, TurnState
from .timeline import Tick, TurnMark
from .turn import Turn
from .wiring import Parts

TICK_SECONDS = 0.1
RESTING_TICK_SECONDS = 0.25  # with no turn and no camera, only watchdogs are waiting
SHUTDOWN_SECONDS = 1.8

_RING: dict[str, Pattern] = {
    "audio_detected": "listening",
    "barge_pending": "listening",
    "transcribing": "thinking",
    "processing": "thinking",
    "response_playing": "speaking",
}


class Controller:
    """Building one touches no device and no file. `openers` stand in for the usual parts, by name."""

    def __init__(self, settings: Settings, clock: Clock, openers: Mapping[str, Opener | None] | None = None):
        self.clock = clock
        self.listeners: list[Callable[[events.Event], None]] = []
        self.after_tick: list[Callable[[Tick], None]] = []
        self.ticked_at = clock.now()
        self._woken = asyncio.Event()
        self._last_turn: TurnState | None = None
        self._times_forgotten = 0
        self.outlet = Outlet()
        self.conversation = Conversation(clock, self.outlet)
        self.hearing = Hearing(self.conversation, clock, lambda: self.board.scene(), self.wake)
        self.parts = Parts(settings, clock, self.outlet, self.hearing.hear, self.wake, openers or {})
        self.board = self.parts.blackboard(self.conversation, self._report)
        self.tree = build_tree(self.board)
        self.observer = Observer(self.tree, self.board, self.conversation)
        self.timeline = self.observer.timeline
        self.debugger = Debugger(self.observer, self.parts)
        self._explainer = Explainer(self.board, self.conversation, self.observer)
        self.listeners.append(self._explainer.hear)
        self.after_tick.append(self._explainer.follow)
        self._component_rows: object = None
        self._components: tuple[ComponentState, ...] = ()
        self.snapshot = self._snapshot()

    def wake(self) -> None:
        self._woken.set()

    def add_camera(self, camera: CameraSettings) -> None:
        self.board.cameras[camera.id] = self.parts.add_camera(camera)
        watch_another(self.tree, self.board, camera.id)
        self.observer.reshape()
        self.snapshot = self._snapshot()
        self.wake()

    @contextlib.asynccontextmanager
    async def started(self) -> AsyncIterator[None]:
        """Inside, `run` or `settle` does the ticking. Leaving ends every turn and closes every part."""
        loop = asyncio.get_running_loop()

        def forget() -> None:
            loop.call_soon_threadsafe(self._forget)

        self.board.zones.load()
        self.board.store.on_forgotten = forget
        await self.parts.look_for_array()
        try:
            yield
        finally:
            await self._stop()

    async def run(self, until: Callable[[], object] = lambda: False) -> None:
        """An event wakes a tick at once; a slow timer covers deadlines."""
        while True:
            self.tick()
            if until():
                return
            busy = self.conversation.turns or self.board.cameras
            timer = asyncio.get_running_loop().call_later(
                TICK_SECONDS if busy else RESTING_TICK_SECONDS, self.wake
            )
            await self._woken.wait()
            timer.cancel()
            await asyncio.sleep(0)

    async def settle(self) -> None:
        """Tick until nothing is left to do before the clock moves, however long the models take."""
        while True:
            await asyncio.sleep(0)
            self.tick()
            if not (self._woken.is_set() or self.board.work.running or self.parts.opening):
                return
            await self._woken.wait()

    def tick(self) -> None:
        self.parts.tend(self.conversation.floor.mute_is_on, self.conversation.floor.free)
        self.hearing.check_deadline()
        if self.debugger.holds:
            self._put_off_deadlines()
        self.conversation.check_deadlines()
        self._allow_for_missed_arrivals()
        self._woken.clear()
        if self.debugger.state:
            self._tick_in_debug_mode()
        else:
            self.observer.tick_tree()
            self.observer.take_moves(self.parts.components)
            self.observer.record(thorough=False)
        floor = self.conversation.floor
        self.parts.show_on_ring("muted" if floor.mute_is_on else _RING.get(floor.state, "idle"))
        self.snapshot = self._snapshot()
        self.ticked_at = self.clock.now()
        for watcher in self.after_tick:
            watcher(self.observer.latest)

    def _tick_in_debug_mode(self) -> None:
        debugger, observer = self.debugger, self.observer
        debugger.check_moves(observer.take_moves(self.parts.components))  # before the tree can answer them
        debugger.tick_tree()
        debugger.check_moves(observer.take_moves(self.parts.components))
        observer.record(thorough=True)
        debugger.check_tick()

    def _put_off_deadlines(self) -> None:
        """Time spent at a breakpoint does not count against a turn."""
        now = self.clock.now()
        for turn in self.conversation.turns:
            turn.excused_seconds += now - max(self.ticked_at, turn.entered_at)

    def _allow_for_missed_arrivals(self) -> None:
        """Debug mode can stop the cameras, so nothing is kept until they have had time to look again."""
        discretion, now = self.board.sight.discretion, self.clock.now()
        if self.debugger.interferes and self.board.cameras:
            discretion.unsure_until = now + LINGER_SECONDS
        elif discretion.unsure_until and now >= discretion.unsure_until and not self.conversation.turns:
            discretion.unsure_until = None
            self.board.history.clear()  # or a later reply could quote it into the store

    def _report(self, event: events.Event) -> None:
        for listener in tuple(self.listeners):
            listener(event)
        if isinstance(event, events.Remembered):
            self._put_away(event)
        elif isinstance(event, events.Volunteered):
            self.conversation.volunteer(event.overture)
        elif isinstance(event, events.TurnEvent):
            self.conversation.apply(event)
        self.wake()

    def _put_away(self, event: events.Remembered) -> None:
        turn = next(turn for turn in self.conversation.turns if turn.id == event.record.id)
        kept = event.stored and event.record.addressed and not turn.draft.off_record
        words = event.record.heard if kept else ""
        self.timeline.mark(TurnMark(turn.id, turn.began_at, self.clock.now(), turn.source, turn.state, words))
        self.observer.put_away(turn)
        self._last_turn = _turn_state(turn)
        self.conversation.put_away(turn.id)

    def _forget(self) -> None:
        """Something was erased from the store, so the running conversation goes too."""
        self.board.history.clear()
        self.board.mind.clear()
        self._times_forgotten += 1
        self.board.witness.forgot(self.clock.now())
        self.board.sight.audits.clear()
        self.board.sight.labels_are_stale = True
        for track in self.board.tracks:
            self.board.note(track.id, description="", text=track.text and "")
        self._last_turn = self.conversation.last_admitted = None
        self.observer.forget()
        self._explainer.forget()
        self.wake()

    async def _stop(self) -> None:
        self.debugger.end()
        self.conversation.stop()
        while self.conversation.turns:
            self.tick()
        self.board.witness.close(self.board)
        for task in self.board.work.running:
            task.cancel()
        await self.parts.close(SHUTDOWN_SECONDS)

    def _snapshot(self) -> Snapshot:
        board, floor = self.board, self.conversation.floor
        return Snapshot(
            floor=floor.state,
            muted=floor.mute_is_on,
            refused_utterances=self.conversation.refused_utterances,
            has_loudspeaker=board.has_loudspeaker(),
            components=self._component_states(),
            shape=self.observer.shape,
            tick=self.observer.latest,
            state=self.timeline.state,
            turn_marks=self.timeline.turns,
            debug=self.debugger.state,
            live_turns=tuple(map(_turn_state, self.conversation.turns)),
            last_turn=self._last_turn,
            history=board.history.recent,
            noticed=board.mind.stimuli.ledger(self.clock.now()),
            times_forgotten=self._times_forgotten,
            cameras=tuple(board.cameras),
            dreams=board.dreams.dreams,
            waiting_audits=len(board.sight.audits),
            dropped_audits=board.sight.dropped_audits,
            views=tuple(board.views.values()),
            in_private=board.in_private,
            alertness=round(board.governor.alertness(self.clock.now()), 2),
            target=board.target,
            focused_camera=board.focused_camera,
        )

    def _component_states(self) -> tuple[ComponentState, ...]:
        rows = [
            (name, part.machine.state, part.fault_text, part.description)
            for name, part in self.parts.components.items()
        ]
        if rows != self._component_rows:  # comparing them costs a fraction of building them
            self._component_rows, self._components = rows, tuple(ComponentState(*row) for row in rows)
        return self._components


def _turn_state(turn: Turn) -> TurnState:
    # A draft's words are shown only once they are admitted.
    words = turn.draft.words if turn.revision else ""
    playback = turn.draft.playback
    reply = playback.text if turn.state == "speaking" and not turn.draft.aloud else playback.heard_text
    return TurnState(turn.id, turn.state, words or "", reply)
