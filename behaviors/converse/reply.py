"""The leaf that asks the model: one streamed request, and one more after each round of tool calls."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection, Sequence
from dataclasses import asdict

from config.faults import Fault
from models.roles import ChatRequest, Message, ToolCall

from ..blackboard import Blackboard, TurnView
from ..gate import Gate
from . import consent
from .clauses import Clauses
from .compose import Stage, said_before
from .draft import Draft
from .examples import as_case
from .photos import with_descriptions
from .prompt import Situation, build_messages, tokens
from .toolbox import ACTIONS, NeedsAYes, Toolbox, still_offered
from .tools import STAY_SILENT, Action

REPLY_TOKENS = 320
MAX_REPLY_CHARACTERS = 20_000
MAX_TOOL_ROUNDS = 2
MAX_CALLS_A_ROUND = 3


class Reply(Stage):
    title = "Reply"

    def __init__(self, board: Blackboard, gate: Gate) -> None:
        super().__init__(board)
        self._tools = Toolbox(board, gate)

    async def run(self, turn: TurnView, draft: Draft) -> None:
        self._take_the_model_from_paused_reply(turn)
        if draft.written:  # this is that reply, resuming
            draft.follow_ups += [Message("assistant", draft.take_written()), Message("user", "Go on.")]
        if agreed := not draft.follow_ups and await consent.agreed_call(self.board, turn):
            await self._call(turn, [agreed], wary=False)
        for rounds_left in range(MAX_TOOL_ROUNDS, -1, -1):
            only = still_offered(draft, after_a_yes=bool(agreed)) if rounds_left else ()
            request = self._request(turn, draft, only)
            wary = consent.quotes_strangers(self.board, turn, request, ACTIONS)
            calls = await self._stream(draft, request)
            if not calls or not await self._call(turn, calls, wary, only):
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
                    self._queue(draft, clauses.feed(piece[: MAX_REPLY_CHARACTERS - length]))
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

    async def _call(
        self, turn: TurnView, calls: list[ToolCall], wary: bool, only: Collection[str] | None = None
    ) -> bool:
        """False if that ends the reply."""
        board, draft = self.board, turn.draft
        await board.work.stand_by(draft.accepted.wait())  # a draft has no side effects
        draft.verdict = "reply"
        for call in calls:
            try:
                result = await self._tools.run(turn, call, wary, only)
            except NeedsAYes as held:
                board.consent.held = consent.HeldCall(call, turn.id, board.clock.now())
                self._queue(draft, [consent.WHY_ASKING, held.question])
                return False
            said = Message("assistant", draft.take_written(), call)
            draft.follow_ups += [said, Message("tool", result.text, call)]
        return not draft.has_words or any(ACTIONS.get(call.name, Action).informs for call in calls)

    def _request(self, turn: TurnView, draft: Draft, only: Collection[str] | None) -> ChatRequest:
        board = self.board
        draft.consulted.update(board.mind.consulted(draft.scene))
        situation = Situation(
            words=with_descriptions(draft),
            wall_time=board.clock.wall(),
            scene=draft.scene,
            memories=draft.evidence,
            history=said_before(board, turn),
            over_reply=board.conversation.floor.playing not in (None, turn.id),
        )
        return chat_request(board, situation, turn.source == "voice", draft.follow_ups, only)


def chat_request(
    board: Blackboard,
    situation: Situation,
    by_voice: bool,
    follow_ups: Sequence[Message] = (),
    only: Collection[str] | None = None,
) -> ChatRequest:
    tools = [action.tool() for action in ACTIONS.values() if not action.why_not(board)]
    if by_voice:  # what is typed or sent is always meant for the device
        tools.append(STAY_SILENT)
    tools = [tool for tool in tools if only is None or tool.name in only]
    others = [*(json.dumps(asdict(tool)) for tool in tools), *(message.content for message in follow_ups)]
    situation = board.mind.advise(situation, board.clock.now())
    budget = board.settings.chat.context_tokens - REPLY_TOKENS - sum(map(tokens, others))
    case = None if follow_ups else as_case(situation, tools)
    return ChatRequest([*build_messages(situation, budget), *follow_ups], tools, REPLY_TOKENS, case=case)
