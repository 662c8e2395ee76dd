"""Between turns, a slow model reads the part of the next prompt that is already known."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ..nodes import Job, Question
from .prompt import Situation
from .reply import chat_request


class PromptChanged(Question):
    title = "Prompt changed?"

    def why_not(self) -> str | None:
        board, model = self.board, self.board.chat.part
        if not (model and model.reads_ahead):
            return "this chat model has no need"
        unread = (model, board.history.for_prompt(board.clock.now())) != board.history.read_ahead
        return None if unread else "it has been read"


class Read(Job):
    title = "Read"

    async def start(self) -> None:
        board = self.board
        history = board.history.for_prompt(board.clock.now())
        situation = Situation("", board.clock.wall(), board.scene(), history=history)
        by_voice = not board.history.recent or board.history.recent[-1].source == "voice"
        request = replace(chat_request(board, situation, by_voice), max_tokens=1)
        async with board.chat.use() as model, contextlib.aclosing(model.stream(request)) as stream:
            async for _ in stream:
                pass
        board.history.read_ahead = (model, history)
