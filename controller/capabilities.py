"""Whether the chat model picks the right tool, or none. No turn is kept."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from behaviors.blackboard import Blackboard
from behaviors.converse.draft import Draft
from behaviors.converse.prompt import Situation
from behaviors.converse.reply import chat_request
from behaviors.converse.toolbox import ACTIONS, Toolbox
from behaviors.gate import Gate
from behaviors.scene import Scene, View
from behaviors.sense.track import Track
from drivers.camera import Frame
from models.roles import ToolCall

from .turn import Turn

# Each request, and the tool that it calls for.
REQUESTS = {
    "Look at me. What colour is the shirt that I am wearing?": "look",
    "Search the web for today's weather in Lisbon.": "search_web",
    "How much free space is left on your disk?": "diagnose",
    "Search your memory for what I told you about my dentist.": "search_memory",
    "Good morning!": None,
    "What is seven times eight?": None,
}
_PERSON = Track("person", "person", (0.3, 0.1, 0.7, 1), 1, 0, 0)
_ROOM = Scene((View("room", Frame(np.zeros((1, 1, 3), np.uint8), 0), (_PERSON,)),))


@dataclass(frozen=True)
class Trial:
    request: str
    expected: str | None
    chosen: str | None
    passed: bool
    reply: str
    execution: str | None = None  # done, failed, or refused where this home lacks the tool
    result: str = ""


@dataclass(frozen=True)
class Capabilities:
    model: str
    trials: tuple[Trial, ...]


async def check_capabilities(board: Blackboard, execute: bool) -> Capabilities:
    async with board.chat.use() as model:
        description = model.description
    trials = [await _trial(board, words, expected, execute) for words, expected in REQUESTS.items()]
    board.history.read_ahead = None  # the model's cache now holds another prompt
    return Capabilities(description, tuple(trials))


async def _trial(board: Blackboard, words: str, expected: str | None, execute: bool) -> Trial:
    reply, call = await _choice(board, words)
    chosen = call.name if call else None
    trial = Trial(words, expected, chosen, chosen == expected and bool(call or reply), reply)
    if not (execute and call and trial.passed):  # a wrong choice might keep or erase something
        return trial
    turn = Turn(board.clock, "typed", Draft(board.scene(), board.clock.now(), words=words))
    turn.draft.accepted.set()
    result = await Toolbox(board, Gate(board)).run(turn, call)
    return replace(trial, passed=result.outcome != "failed", execution=result.outcome, result=result.text)


async def _choice(board: Blackboard, words: str) -> tuple[str, ToolCall | None]:
    """As in a home that has a camera and the web, whatever this one has."""
    request = chat_request(board, Situation(words, board.clock.wall(), _ROOM), by_voice=False)
    offered = {tool.name for tool in request.tools}.union(REQUESTS.values())
    tools = [action.tool() for name, action in ACTIONS.items() if name in offered]
    text = ""
    async with (
        board.chat.use() as model,
        contextlib.aclosing(model.stream(replace(request, tools=tools, max_tokens=64))) as stream,
    ):
        async for piece in stream:
            if isinstance(piece, ToolCall):
                return text.strip(), piece
            text += piece
    return text.strip(), None
