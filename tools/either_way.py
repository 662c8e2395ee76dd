"""Has work done by the controller that is running, or else by one that is started for it alone."""

from __future__ import annotations

import asyncio
import logging
import sys
import time
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Any

from config.settings import Settings
from controller import instance

if TYPE_CHECKING:
    from controller.commands import Commands
    from controller.loop import Controller

WAIT_SECONDS = 120  # for a controller that is starting, or another `ask` that has the directory


def either_way(
    settings: Settings,
    sent: Callable[[instance.PanelAddress], Any],
    alone: Callable[[Commands], Awaitable[Any]],
    unneeded: Collection[str],
) -> Any:
    deadline = time.monotonic() + WAIT_SECONDS
    while not (panel := instance.running_panel(settings.data_dir)):
        try:
            with instance.claim(settings.data_dir):
                return _run_alone(settings, alone, unneeded)
        except instance.AlreadyRunning:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    return sent(panel)


def _run_alone(
    settings: Settings, work: Callable[[Commands], Awaitable[Any]], unneeded: Collection[str]
) -> Any:
    """The microphone and unlisted cameras stay closed: nobody asked this command to watch or listen."""
    from config.preferences import Preferences
    from controller.commands import Commands
    from controller.loop import Controller
    from controller.sensors import SENSORS
    from drivers.clock import SystemClock
    from models import embeddings, weights

    from . import running

    unused = ["microphone", "respeaker", *SENSORS, "sounds", *unneeded]
    settings = running.without_learning(settings).model_copy(update={"vlm": settings.vlm})
    chosen = Preferences.load(settings.data_dir).over(settings)
    models = {
        "asr": weights.recogniser_models(chosen.asr),
        "chat": [weights.chat_model(chosen.chat)],
        "tts": [weights.voice_model(chosen.tts)],
        "embeddings": [embeddings.MODEL],
    }
    skipped = [name for part in unneeded for name in models.get(part, ())]
    running.fetch(name for name in running.models_for(settings) if name not in skipped)

    logging.getLogger("controller").setLevel(logging.ERROR)  # each fault is told once, below

    async def run() -> Any:
        controller = Controller(settings, SystemClock(), dict.fromkeys(unused))
        commands = Commands(controller)
        async with controller.started():
            await controller.run(until=lambda: _is_ready(controller))
            asking = asyncio.ensure_future(work(commands))
            asking.add_done_callback(lambda _: controller.wake())
            await controller.run(until=asking.done)
            result, told = asking.result(), [turn.reason for turn in controller.snapshot.history]
            for part in controller.snapshot.components:
                if part.fault and part.fault not in told:
                    print(part.fault, file=sys.stderr)
            return result

    return running.run_until_signalled(run())


def _is_ready(controller: Controller) -> bool:
    """Parts have opened or failed, and each live camera has been looked at."""
    board = controller.board
    unseen = [name for name, camera in board.cameras.items() if camera.part and name not in board.views]
    return not controller.parts.opening and not (board.detector.part and unseen)
