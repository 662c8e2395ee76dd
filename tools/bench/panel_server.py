"""The real `serve`, with each tick timed, and with the tree grown to a given size."""

from __future__ import annotations

import json
import random
import time
from pathlib import Path

from behaviors.blackboard import Blackboard
from behaviors.nodes import Independently, Question
from controller.loop import Controller

from .. import cli, serving

LEAVES_A_BRANCH = 9
MEAN_SECONDS_TO_FLIP = 5


class _Flips(Question):
    def __init__(self, board: Blackboard, number: int) -> None:
        self.title = f"Spare {number}"
        super().__init__(board)
        self._period = 2 * MEAN_SECONDS_TO_FLIP * random.Random(number).uniform(0.5, 1.5)

    def why_not(self) -> str | None:
        return "it is not its turn" if self.board.clock.now() % self._period < self._period / 2 else None


def serve(ticks_file: str, nodes: str, *arguments: str) -> None:
    ticks: list[tuple[float, float, float]] = []  # when, then ms by the clock and of its own thread

    class Timed(Controller):
        def tick(self) -> None:
            _grow(self, int(nodes))
            began, used = time.monotonic(), time.thread_time()
            super().tick()
            ticks.append((began, 1000 * (time.monotonic() - began), 1000 * (time.thread_time() - used)))

    vars(serving)["Controller"] = Timed
    cli.app(list(arguments), standalone_mode=False)
    Path(ticks_file).write_text(json.dumps(ticks))


def _grow(controller: Controller, nodes: int) -> None:
    if (missing := nodes - len(controller.observer.nodes)) > 0:
        branches = [
            Independently(f"Branch {n}", *(_Flips(controller.board, n + k) for k in range(LEAVES_A_BRANCH)))
            for n in range(0, missing, LEAVES_A_BRANCH + 1)
        ]
        assert isinstance(controller.tree, Independently)
        controller.tree.insert_child(Independently("Spare", *branches), 0)
        controller.observer.reshape()
