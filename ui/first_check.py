"""The first visit: a walk through the microphone, the loudspeaker and the cameras."""

from __future__ import annotations

import math
from collections.abc import Callable

from nicegui import ui

from config.private_files import write_private
from controller.commands import Commands
from controller.snapshot import Snapshot

from . import cameras
from .abilities import Ability, abilities
from .inspector.rows import action
from .live import Live, card, telling_faults
from .settings.form import link_to
from .shapes import Turn

DONE_FILE = "panel.checked"
GREETING = "Say hello, so that I can check your loudspeaker."
METER_FRAMES = 15
QUIETEST_DB = -60
VOICED_FRAMES = 20
# Each step's ability, and what to try when the part is open but the person says that it does not work.
STEPS = {
    "Microphone": ("Hear", "audio", "If the bar stays still, name another input, or raise input_gain."),
    "Loudspeaker": ("Speak", "audio", "If you hear nothing, turn the volume up, or name another output."),
    "Cameras": ("See", "cameras", "If a picture lies on its side, set its rotation_degrees."),
}


def abilities_now(commands: Commands, snapshot: Snapshot) -> tuple[Ability, ...]:
    return abilities(snapshot, commands.controller.parts.line is not None)


class FirstCheck:
    """Shown until someone finishes or skips it, and again on request."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._done = commands.settings.data_dir / DONE_FILE
        self._box = ui.element().classes("wide")
        self._box.set_visibility(False)
        if not self._done.exists():
            self.begin()

    def begin(self) -> None:
        """Its updates have a timer of their own, which goes when the check is closed."""
        self._box.set_visibility(True)
        with self._box.clear(), card("Welcome. Three quick checks") as box:
            box.props("data-testid=first-check")
            self._live = Live(self._commands.controller)
            with (
                ui.stepper().props("flat header-nav active-icon=none").classes("first-check") as self._stepper
            ):
                self._step("Microphone", self._microphone)
                self._step("Loudspeaker", self._loudspeaker)
                self._step("Cameras", self._cameras)

    def _step(self, title: str, draw: Callable[[], None]) -> None:
        name, section, advice = STEPS[title]
        with ui.step(title).props(f"prefix={list(STEPS).index(title) + 1}"):
            draw()
            self._live.follow(
                lambda snapshot: next(
                    each.detail * (each.verdict != "yes")
                    for each in abilities_now(self._commands, snapshot)
                    if each.name == name
                ),
                ui.label().classes("reply").props("role=status").set_text,
            )
            with ui.row().classes("items-baseline gap-2"):
                ui.label(advice).classes("quiet")
                link_to(section, "Open those settings")
            with ui.row().classes("gap-2"):
                if title == list(STEPS)[-1]:
                    action("Finish", self._finish)
                else:
                    action("Next", self._stepper.next)
                    action("Skip the checks", self._finish, "grey")

    def _microphone(self) -> None:
        def show(level: float) -> None:
            meter.set_value(level)
            if sum(voiced for _, voiced in tuple(levels)) >= VOICED_FRAMES:
                heard.set_text("It hears a voice.")

        def loudness(_: Snapshot) -> float:
            peak = max((level for level, _ in tuple(levels)[-METER_FRAMES:]), default=0)
            return round(max(0, 1 - 20 * math.log10(peak + 1e-9) / QUIETEST_DB), 1)

        levels = self._commands.controller.hearing.levels
        heard = ui.label("Say a few words, from where you usually sit.").props("role=status")
        meter = ui.linear_progress(0, show_value=False, size="12px").props(
            'instant-feedback aria-label="Loudness"'
        )
        self._live.follow(loudness, show)

    def _loudspeaker(self) -> None:
        async def greet() -> None:
            here = not self._live.snapshot.has_loudspeaker
            result.set_text("Waiting for its answer…")
            with telling_faults():
                turn = Turn.answering(await self._commands.ask(GREETING, here), here)
                said = f"You should have heard: {turn.reply}"
                result.set_text(said if turn.reply else f"It said nothing: {turn.reason or turn.outcome}")
                if turn.audio:
                    with player.clear():
                        ui.audio(f"data:audio/wav;base64,{turn.audio}", autoplay=True)

        action("Ask it to say hello", greet)
        result = ui.label().props("role=status")
        player = ui.element()

    def _cameras(self) -> None:
        def show(live_cameras: list[str]) -> None:
            for camera in live_cameras:
                picture = ui.element("img").props(f'alt="Camera {camera}"')
                picture.props["src"] = f"/api/cameras/{camera}/frame.jpg"

        self._live.redraw(
            ui.element().classes("thumbnails flex-wrap"),
            lambda snapshot: [camera for camera in snapshot.cameras if cameras.is_live(snapshot, camera)],
            show,
        )

    def _finish(self) -> None:
        with telling_faults():
            write_private(self._done, "")
        self._box.clear().set_visibility(False)
