"""What people can ask of a running controller. Each command may be awaited from any thread's loop."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable, Collection, Coroutine, Sequence
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec, TypeVar

from behaviors.converse.draft import Draft, Source
from behaviors.converse.endpointing import Utterance
from behaviors.converse.why import explain
from behaviors.events import Event, Remembered
from behaviors.gate import Refused
from behaviors.remind import wishes
from behaviors.sense import actions
from config.faults import Fault
from config.preferences import Preferences
from config.schema import Key
from config.settings import Settings
from config.zones import Zone
from drivers.ear import Ear
from drivers.echo import EchoCanceller
from drivers.sound import Samples
from store.decisions import Decision
from store.recordings import Saved
from store.records import TurnRecord

from . import reconfiguring, zoning
from .audio import Line
from .capabilities import Capabilities, check_capabilities
from .debugger import Debugger
from .flight.recorder import FlightRecorder
from .limits import checked_text
from .loan import Kind, Terms
from .loop import Controller
from .timeline import Past
from .turn import Turn

STORED_WITHIN_SECONDS = 2

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Command = Callable[Concatenate["Commands", _Arguments], Coroutine[Any, Any, _Result]]


def _on_control_loop(command: _Command[_Arguments, _Result]) -> _Command[_Arguments, _Result]:
    @functools.wraps(command)
    async def sent(self: Commands, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        running = asyncio.run_coroutine_threadsafe(command(self, *args, **kwargs), self._loop)
        return await asyncio.wrap_future(running)

    return sent


@dataclass(frozen=True)
class Answer:
    record: TurnRecord
    stored: bool
    sound: Samples  # at `SPEAKER_RATE`
    private: bool = False  # it will never be stored


class Commands:
    """Made on the control loop, before the first tick, so that a saved mute never opens the microphone."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self._loop = asyncio.get_running_loop()
        self._configured = controller.parts.settings
        self._saving = asyncio.Lock()
        self.recorder = FlightRecorder(controller)
        self.photos_in_hand: set[str] = set()  # the ids of the requests that are being tried
        self._prefer(Preferences.load(self._configured.data_dir))

    @property
    def preferences(self) -> Preferences:
        return self._preferences

    @property
    def configured(self) -> Settings:
        """The settings under the choices."""
        return self._configured

    @property
    def settings(self) -> Settings:
        return self.controller.parts.settings

    @_on_control_loop
    async def ask(self, text: str, wants_sound: bool = False, photo_request: str | None = None) -> Answer:
        return await self._run("typed", wants_sound, photo_request, words=checked_text(text))

    @_on_control_loop
    async def ask_aloud(
        self, samples: Samples, wants_sound: bool = False, photo_request: str | None = None
    ) -> Answer:
        frames = await asyncio.to_thread(lambda: Ear(self.settings.audio.input_gain).hear(samples))
        return await self._run("recording", wants_sound, photo_request, utterance=Utterance.of(frames))

    @_on_control_loop
    async def open_vision_model(self) -> None:
        self.controller.parts.add_vision_model()

    @_on_control_loop
    async def capabilities(self, execute: bool) -> Capabilities:
        return await check_capabilities(self.controller.board, execute)

    @_on_control_loop
    async def set_muted(self, muted: bool) -> None:
        self._prefer(self._preferences.model_copy(update={"muted": muted}))
        await self._save()

    @_on_control_loop
    async def choose(self, section: str, key: str, value: str | float | None) -> None:
        preferences = self._preferences.choosing(self._configured, section, key, value)
        if missing := " ".join(reconfiguring.downloads(self.settings, preferences.over(self._configured))):
            raise Fault("That needs a download", f"first run `egg-controller models pull {missing}`")
        self._prefer(preferences)
        await self._save()

    @_on_control_loop
    async def reconfigure(self, saved: Settings, edited: Collection[Key]) -> None:
        """Take up what can change without a restart. An edited key overrules an earlier choice."""
        self._configured = reconfiguring.taken_up(self._configured, saved)
        self._prefer(self._preferences.yielding(edited, saved))
        await self._save()

    @_on_control_loop
    async def choices(self, role: str) -> Sequence[str]:
        backend = self.controller.parts.components[role].part
        return await backend.choices() if backend else ()

    @_on_control_loop
    async def connect_line(self, buffer_frames: int, echoes: bool) -> Line:
        """The line is the microphone and loudspeaker, in the sound card's place, until it is disconnected."""
        controller, gain = self.controller, self.settings.audio.input_gain
        ear = await asyncio.to_thread(lambda: Ear(gain, EchoCanceller() if echoes else None))
        if controller.conversation.floor.mute_is_on:
            raise Fault("The microphone is muted", "unmute it first")
        if controller.parts.line:
            raise Fault("Another browser is the microphone already", "stop it there first")
        controller.parts.line = Line(ear, controller.outlet, controller.hearing.hear, buffer_frames)
        controller.wake()
        return controller.parts.line

    @_on_control_loop
    async def disconnect_line(self) -> None:
        self.controller.parts.line = None
        self.controller.wake()

    @_on_control_loop
    async def lend(self, wanted: Sequence[Kind]) -> Terms:
        """Returns once the devices are closed. They open again unless it is asked again in time."""
        parts, floor = self.controller.parts, self.controller.conversation.floor
        parts.loan.renew(wanted, replying=floor.owes_reply or floor.has_playback)
        lent = [part for name, part in parts.components.items() if parts.loan.covers(name, floor.mute_is_on)]
        await asyncio.gather(*(part.closed() for part in lent))
        return Terms(tuple(parts.loan.kinds), floor.mute_is_on)

    @_on_control_loop
    async def focus_camera(self, camera: str) -> None:
        try:
            actions.focus_camera(self.controller.board, camera, asked=True)
        except Refused as refusal:
            raise Fault(f"It cannot focus there: {refusal}", "choose another camera") from None

    @_on_control_loop
    async def inspect_entity(self, track: str) -> None:
        """The tree does it once nobody is talking, and the description appears on the track."""
        if not self.controller.board.lenses.vlm.part:
            raise Fault("There is no vision model to ask", "see vlm in the overview")
        self.controller.board.sight.to_inspect = track

    @_on_control_loop
    async def stop_remembering(self, profile: str) -> None:
        await actions.stop_remembering(self.controller.board, profile)

    @_on_control_loop
    async def dream(self) -> None:
        self.controller.board.dreams.ask_for_one()
        self.controller.wake()

    @_on_control_loop
    async def refresh_labels(self) -> None:
        """After a rename, a merge or a split."""
        self.controller.board.sight.labels_are_stale = self.controller.board.mind.stale = True

    @_on_control_loop
    async def draw_zone(self, zone: Zone, was_called: str = "") -> None:
        async with self._saving:
            await zoning.draw(self.controller, zone, was_called)

    @_on_control_loop
    async def remove_zone(self, camera: str, name: str) -> None:
        async with self._saving:
            await zoning.remove(self.controller, camera, name)

    @_on_control_loop
    async def remind(self, text: str, time: str, person: str, place: str) -> str:
        return await wishes.set_by_hand(self.controller.board, text, time, person, place)

    @_on_control_loop
    async def cancel_reminder(self, reminder: str) -> None:
        await wishes.cancel_by_hand(self.controller.board, reminder)

    @_on_control_loop
    async def recollect(self) -> None:
        """After a document was edited or reverted."""
        self.controller.board.mind.stale = True
        self.controller.wake()

    @_on_control_loop
    async def past(self) -> Past:
        return self.controller.timeline.past()

    @_on_control_loop
    async def debug(self, owner: str, order: Callable[[Debugger], None]) -> None:
        self.controller.debugger.obey(owner, order)
        self.controller.wake()

    @_on_control_loop
    async def why(self, decision_id: str | None = None) -> Decision | None:
        return await explain(self.controller.board, decision_id)

    @_on_control_loop
    async def save_last_minute(self) -> Saved:
        return await self.recorder.save()

    def _prefer(self, preferences: Preferences) -> None:
        controller = self.controller
        reconfiguring.take_up(controller, preferences.over(self._configured))
        self._preferences = preferences
        self.recorder.muted(preferences.muted)
        controller.conversation.set_muted(preferences.muted)
        if preferences.muted:
            controller.hearing.discard()
        controller.wake()

    async def _save(self) -> None:
        async with self._saving:
            await asyncio.to_thread(self._preferences.save, self._configured.data_dir)

    async def _run(
        self,
        source: Source,
        wants_sound: bool,
        photo_request: str | None,
        words: str | None = None,
        utterance: Utterance | None = None,
    ) -> Answer:
        controller, clock = self.controller, self.controller.clock
        turn = Turn(
            clock,
            source,
            Draft(controller.board.scene(), clock.now(), utterance, words, photo_request),
            wants_sound,
        )
        ending: asyncio.Future[Remembered] = self._loop.create_future()

        def listen(event: Event) -> None:
            if isinstance(event, Remembered) and event.record.id == turn.id and not ending.done():
                ending.set_result(event)

        controller.listeners.append(listen)
        try:
            self.recorder.sent(turn)
            controller.conversation.submit(turn)
            controller.wake()
            ended = await ending
        finally:
            controller.listeners.remove(listen)
        record, private = replace(ended.record, audio=None), not ended.stored and turn.state != "rejected"
        return Answer(record, await _lands(ended), turn.draft.playback.samples, private)


async def _lands(ended: Remembered) -> bool:
    if ended.stored is None:
        return False
    try:
        await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(ended.stored)), STORED_WITHIN_SECONDS)
    except (Fault, asyncio.TimeoutError):
        return False
    return True
