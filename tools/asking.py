"""Runs a turn on the controller that is running, or else on one of its own."""

from __future__ import annotations

import asyncio
import base64
import logging
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from config.settings import Settings
from controller import instance
from controller.limits import MAX_RECORDING_SECONDS, checked_text

from . import client

if TYPE_CHECKING:
    from controller.loop import Controller
    from drivers.sound import Samples

WAIT_SECONDS = 120  # for a controller that is starting, or another `ask` that has the directory


def run_turn(settings: Settings, text: str | None, audio: Path | None, with_audio: bool) -> dict[str, Any]:
    """Bad input is refused before anything is loaded."""
    if audio:
        from drivers.sound import read_file

        said: str | Samples = read_file(audio, MAX_RECORDING_SECONDS)
    else:
        said = checked_text(text or "")
    deadline = time.monotonic() + WAIT_SECONDS
    while not (panel := instance.running_panel(settings.data_dir)):
        try:
            with instance.claim(settings.data_dir):
                return _run_alone(settings, said, with_audio)
        except instance.AlreadyRunning:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    return client.call(panel, "POST", "/api/turns", {**_body(said), "with_audio": with_audio})


def _body(said: str | Samples) -> dict[str, str]:
    if isinstance(said, str):
        return {"text": said}

    from drivers.sound import MICROPHONE_RATE, encode

    return {"audio": base64.b64encode(encode(said, MICROPHONE_RATE, "FLAC")).decode()}


def _run_alone(settings: Settings, said: str | Samples, with_audio: bool) -> dict[str, Any]:
    """The microphone and unlisted cameras stay closed: nobody asked this command to watch or listen."""
    from config.preferences import Preferences
    from controller.commands import Commands
    from controller.loop import Controller
    from drivers.clock import SystemClock
    from models import weights
    from ui.shapes import Turn

    from . import running

    unused = [
        "microphone",
        "respeaker",
        "serial direction",
        "sounds",
        *(["speech check", "asr"] if isinstance(said, str) else []),
    ]
    settings = running.without_learning(settings)
    chosen = Preferences.load(settings.data_dir).over(settings)
    unheard = weights.recogniser_models(chosen.asr) if "asr" in unused else []
    running.fetch(name for name in running.models_for(settings) if name not in unheard)

    logging.getLogger("controller").setLevel(logging.ERROR)  # each fault is told once, below

    async def run() -> Turn:
        controller = Controller(settings, SystemClock(), dict.fromkeys(unused))
        commands = Commands(controller)
        async with controller.started():
            await controller.run(until=lambda: _is_ready(controller))
            ask = (
                commands.ask(said, with_audio)
                if isinstance(said, str)
                else commands.ask_aloud(said, with_audio)
            )
            asking = asyncio.create_task(ask)
            asking.add_done_callback(lambda _: controller.wake())
            await controller.run(until=asking.done)
            turn = Turn.answering(asking.result(), with_audio)
            for part in controller.snapshot.components:
                if part.fault and part.fault != turn.reason:
                    print(part.fault, file=sys.stderr)
            return turn

    return running.run_until_signalled(run()).model_dump(mode="json")


def _is_ready(controller: Controller) -> bool:
    """Parts have opened or failed, and each live camera has been looked at."""
    board = controller.board
    unseen = [name for name, camera in board.cameras.items() if camera.part and name not in board.views]
    return not controller.parts.opening and not (board.detector.part and unseen)
