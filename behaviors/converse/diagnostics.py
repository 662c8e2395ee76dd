"""A fixed list of read-only checks. The model picks a name, and none of its text goes further."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any, Literal

from drivers import vitals

from ..blackboard import Blackboard, Service, TurnView
from .tools import Action


def _services(board: Blackboard) -> str:
    parts: dict[str, Service[Any]] = {"speech recognition": board.asr, "chat": board.chat, "voice": board.tts}
    if board.cameras:
        parts |= {"detector": board.detector, "vision model": board.lenses.vlm}
        parts |= {f"camera {name}": camera for name, camera in board.cameras.items()}
    working = [name for name, service in parts.items() if service.part]
    down = [name for name in parts if name not in working]
    return f"Working: {', '.join(working) or 'none'}. Down or switched off: {', '.join(down) or 'none'}."


_CHECKS: dict[str, Callable[[Blackboard], str]] = {
    "disk": lambda board: vitals.disk(board.settings.data_dir),
    "memory": lambda _: vitals.memory(),
    "temperature": lambda _: vitals.temperature(),
    "uptime": lambda _: vitals.uptime(),
    "network": lambda _: vitals.network(),
    "services": _services,
}


class Diagnose(Action):
    """Check your own disk, memory, temperature, uptime, network or services."""

    tool_name = "diagnose"
    has_side_effects = False
    seconds = 5
    calls_a_turn = len(_CHECKS)

    check: Literal["disk", "memory", "temperature", "uptime", "network", "services"]

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        return await asyncio.to_thread(_CHECKS[self.check], board)
