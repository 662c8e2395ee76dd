"""The leaf that asks the model: one streamed request, and one more after each round of tool calls."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Sequence
from dataclasses import asdict

from pydantic import ValidationError

from config.faults import Fault
from models.roles import ChatRequest, Message, ToolCall
from store.records import Tag

from ..blackboard import Blackboard, TurnView
from ..gate import Gate, Proposal, Refused
from ..world.recall import QueryWorld
from .clauses import Clauses
from .compose import Stage, said_before
from .draft import Draft
from .memory_tools import MEMORY_TOOLS
from .prompt import Situation, build_messages, tokens
from .sight_tools import SIGHT_TOOLS
from .tools import STAY_SILENT, Action

ACTIONS: dict[str, type[Action]] = {
    action.tool_name: action for action in (*MEMORY_TOOLS, *SIGHT_TOOLS, QueryWorld)
}

REPLY_TOKENS = 320
MAX_REPLY_CHARACTERS = 20_000
MAX_TOOL_ROUNDS = 2
MAX_CALLS_A_ROUND = 3


class Reply(Stage):
    title = "Reply"

    def __init__(self, board: Blackboard, gate: Gate) -> None:
        super().__init__(board)
        self._gate = gate

    async def run(self, turn: TurnView, draft: Draft) -> None:
        self._take_the_model_from_paused_reply(turn)
        if draft.written:  # this is that reply, resuming
            draft.follow_ups += [Message("assistant", draft.take_written()), Message("user", "Go on.")]
        for rounds_left in range(MAX_TOOL_ROUNDS, -1, -1):
            quoted = any(
                ACTIONS.get(m.call.name, Action).quotes_the_world for m in draft.follow_ups if m.call
            )
            calls = await self._stream(draft, self._request(turn, draft, rounds_left > 0 and not quoted))
            if not calls:
                break
            # A draft has no side effects.
            await self.board.work.stand_by(draft.accepted.wait())
            draft.verdict = "reply"
            for call in calls:
                outcome = await self._act(turn, call)
                said = Message("assistant", draft.take_written(), call)
                draft.follow_ups += [said, Message("tool", outcome, call)]
            if draft.has_words and not any(ACTIONS.get(call.name, Action).informs for call in calls):
                break
        if draft.verdict != "silence" and not draft.has_words:
            raise Fault(
                "The chat model gave no words that can be spoken", "ask again, or choose another model"
            )
        draft.clauses.put_nowait(None)

    def _take_the_model_from_paused_reply(self, turn: TurnView) -> None:
        """A model serves one request at a time, and a barge-in cannot wait for the end of a story."""
        for other in self.board.conversation.turns:
            writing = other.draft.tasks.get(self.name)
            if other is not turn and other.state == "speaking" and writing and not writing.done():
                other.draft.tasks.pop(self.name).cancel()

    async def _stream(self, draft: Draft, request: ChatRequest) -> list[ToolCall]:
        """Queue each clause as it is written, and return the tools that were called."""
        clauses, length = Clauses(), 0
        calls: list[ToolCall] = []
        async with self.board.chat.use() as model, contextlib.aclosing(model.stream(request)) as stream:
            async for piece in stream:
                draft.mark("first_token", self.board.clock.now())
                if not isinstance(piece, ToolCall):
                    self._queue(draft, clauses.feed(piece))
                    if (length := length + len(piece)) > MAX_REPLY_CHARACTERS:
                        break
                elif piece.name != STAY_SILENT.name:
                    calls.append(piece)
                elif not draft.verdict:
                    draft.verdict = "silence"
                    draft.reason = str(piece.arguments.get("reason") or "not meant for the device")[:200]
                    return []
        self._queue(draft, clauses.finish())
        return calls[:MAX_CALLS_A_ROUND] if request.tools else []

    def _queue(self, draft: Draft, clauses: list[str]) -> None:
        for clause in clauses:
            draft.verdict = "reply"
            draft.mark("first_clause", self.board.clock.now())
            draft.clauses.put_nowait(clause)
            draft.written.append(clause)
            self.board.work.wake()

    async def _act(self, turn: TurnView, call: ToolCall) -> str:
        """Whatever goes wrong is the model's to explain, so it comes back as the result."""
        if call.name not in ACTIONS:
            return "There is no such tool."
        kind, outcome = ACTIONS[call.name], "failed"
        try:
            with self._gate.permit(Proposal("tool", call.name, turn, lambda: kind.why_not(self.board))):
                result, outcome = await kind.model_validate(call.arguments).run(self.board, turn), "done"
        except ValidationError as invalid:
            result = f"Wrong arguments: {invalid.errors()[0]['loc']}: {invalid.errors()[0]['msg']}."
        except Refused as refusal:
            result, outcome = f"Refused: {refusal}.", "refused"
        except Fault as fault:
            result = str(fault)
        turn.draft.tags.append(Tag("tool", f"{call.name}: {outcome}"))
        return result

    def _request(self, turn: TurnView, draft: Draft, with_tools: bool) -> ChatRequest:
        board = self.board
        situation = Situation(
            words=draft.words or "",
            wall_time=board.clock.wall(),
            scene=draft.scene,
            memories=draft.evidence,
            history=said_before(board, turn),
            over_reply=board.conversation.floor.playing not in (None, turn.id),
        )
        return chat_request(board, situation, turn.source == "voice", draft.follow_ups, with_tools)


def chat_request(
    board: Blackboard,
    situation: Situation,
    by_voice: bool,
    follow_ups: Sequence[Message] = (),
    with_tools: bool = True,
) -> ChatRequest:
    tools = [action.tool() for action in ACTIONS.values() if not action.why_not(board)]
    if by_voice:  # what is typed or sent is always meant for the device
        tools.append(STAY_SILENT)
    tools = tools if with_tools else []
    others = [*(json.dumps(asdict(tool)) for tool in tools), *(message.content for message in follow_ups)]
    budget = board.settings.chat.context_tokens - REPLY_TOKENS - sum(map(tokens, others))
    return ChatRequest([*build_messages(situation, budget), *follow_ups], tools, REPLY_TOKENS)
