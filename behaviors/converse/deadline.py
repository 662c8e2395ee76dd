"""A time limit on the injected clock, for a coroutine that a leaf awaits."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from config.faults import Fault

from ..blackboard import Blackboard

_Result = TypeVar("_Result")

CHECK_SECONDS = 0.1


async def within(
    board: Blackboard, seconds: float, who: str, work: Callable[[], Awaitable[_Result]]
) -> _Result:
    due, results = board.clock.now() + seconds, []

    async def run() -> None:
        results.append(await work())

    task = board.work.start(run())
    try:
        while not task.done():
            if board.clock.now() >= due:
                raise Fault(f"{who} took more than {seconds:g} s", "try again")
            await board.work.stand_by(asyncio.wait([task], timeout=CHECK_SECONDS))
    finally:
        task.cancel()
    task.result()
    return results[0]
