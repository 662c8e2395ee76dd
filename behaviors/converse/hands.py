"""Where a tool call leaves the tree. The flight recorder listens here, and a replay runs no tool at all."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..blackboard import Blackboard, TurnView
    from .tools import Action

Check = Callable[[], Awaitable[str | None]]  # gives a reason to hold a call back


class Hands:
    def why_not(self, action: Action, board: Blackboard, turn: TurnView) -> str | None:
        return action.why_not(board)

    async def doubt(self, action: Action, turn: TurnView, check: Check) -> str | None:
        return await check()

    async def run(self, action: Action, board: Blackboard, turn: TurnView) -> str:
        return await action.run(board, turn)
