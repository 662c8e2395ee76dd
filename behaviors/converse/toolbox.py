"""The table of tools, and the one way that a call of one is checked, bounded, run and tagged."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from config.faults import Fault
from models.roles import ToolCall
from store.records import Tag

from ..blackboard import Blackboard, TurnView
from ..gate import Gate, Proposal, Refused
from ..remind.tools import REMINDER_TOOLS
from ..world.recall import QueryWorld
from . import consent
from .deadline import within
from .diagnostics import Diagnose
from .draft import Draft
from .look import Look
from .memory_tools import MEMORY_TOOLS
from .prompt import tokens
from .sight_tools import SIGHT_TOOLS
from .tools import Action
from .web_tools import WEB_TOOLS
from .why import Why

_TABLE: tuple[type[Action], ...] = (
    *MEMORY_TOOLS,
    Diagnose,
    *WEB_TOOLS,
    Look,
    *SIGHT_TOOLS,
    *REMINDER_TOOLS,
    QueryWorld,
    Why,
)
ACTIONS = {action.tool_name: action for action in _TABLE}

RESULT_SHARE = 0.2  # of the context, for one result; twice that for all of a turn's
LEAST_RESULT_TOKENS = 50
_WAITS = "it waits for the person's yes"
_NO_YES = "the person has not said yes"


@dataclass(frozen=True)
class Result:
    outcome: Literal["done", "refused", "failed"]
    text: str


class NeedsAYes(Exception):
    def __init__(self, question: str) -> None:
        self.question = question


def still_offered(draft: Draft, after_a_yes: bool) -> Collection[str] | None:
    """The only tools that are left once this very turn has quoted a stranger. None until then."""
    called = [ACTIONS.get(message.call.name, Action) for message in draft.follow_ups if message.call]
    if draft.receipts or after_a_yes or any(kind.quotes_the_world for kind in called):
        return called[-1].leads_to if called else ()
    return None


class Toolbox:
    def __init__(self, board: Blackboard, gate: Gate) -> None:
        self._board = board
        self._gate = gate

    async def run(
        self, turn: TurnView, call: ToolCall, wary: bool = False, only: Collection[str] | None = None
    ) -> Result:
        """Whatever goes wrong is the model's to explain, so it comes back as the result."""
        if not (kind := ACTIONS.get(call.name)):
            return Result("failed", "There is no such tool.")
        try:
            action = kind.model_validate(call.arguments)
            doubt = None if wary else await self._doubt(turn, action)
            result = Result("done", await self._through_the_gate(turn, action, wary, only, doubt))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            result = Result("failed", f"Wrong arguments: {error['loc']}: {error['msg']}.")
        except Refused as refusal:
            if str(refusal) == _WAITS:
                turn.draft.tags.append(Tag("tool", f"{call.name}: held"))
                raise NeedsAYes(consent.question_about(action)) from None
            result = Result("refused", f"Refused: {refusal}.")
        except Fault as fault:
            result = Result("failed", str(fault))
        turn.draft.tags.append(Tag("tool", f"{call.name}: {result.outcome}"))
        return Result(result.outcome, self._fitted(turn.draft, result.text))

    async def _doubt(self, turn: TurnView, action: Action) -> str | None:
        """Why a call may come from a document or a remark, and not from the person."""
        board = self._board

        async def check() -> str | None:
            tools = [kind.tool() for kind in ACTIONS.values() if not kind.why_not(board)]
            if await consent.asked_for(board, turn, action, tools):
                return None
            return _NO_YES if action.is_a_yes else _WAITS

        if turn.id in board.consent.relaying_turns and action.needs_a_yes(turn.draft):
            return await board.hands.doubt(action, turn, check)
        return None

    async def _through_the_gate(
        self, turn: TurnView, action: Action, wary: bool, only: Collection[str] | None, doubt: str | None
    ) -> str:
        board, draft, name = self._board, turn.draft, action.tool_name
        needs_a_yes = wary and action.needs_a_yes(draft)
        has_a_yes = needs_a_yes and action.is_a_yes and await consent.says_yes(board, turn)

        def policy() -> str | None:
            if only is not None and name not in only:
                return "a page, sign or photo cannot ask for that"
            if sum(tag.text.startswith(f"{name}: ") for tag in draft.tags) >= action.calls_a_turn:
                return "it has been called enough for one turn"
            if (reason := board.hands.why_not(action, board, turn)) or not needs_a_yes or has_a_yes:
                return reason or doubt
            return _NO_YES if action.is_a_yes else _WAITS

        with self._gate.permit(Proposal("tool", name, turn, policy)):
            self._say_preface(draft, action.preface)
            return await within(
                board, action.seconds, "The tool", lambda: board.hands.run(action, board, turn)
            )

    def _say_preface(self, draft: Draft, words: str) -> None:
        """It does not count as the model's words, so a reply that ends there has still failed."""
        board = self._board
        if words and board.has_loudspeaker() and not (draft.has_words or "preface" in draft.timings_ms):
            draft.mark("preface", board.clock.now())
            draft.clauses.put_nowait(words)

    def _fitted(self, draft: Draft, text: str) -> str:
        share = RESULT_SHARE * self._board.settings.chat.context_tokens
        used = sum(tokens(message.content) for message in draft.follow_ups)
        room = max(min(share, 2 * share - used), LEAST_RESULT_TOKENS)
        while tokens(text) > room:
            text = text[: len(text) * 15 // 16 - 1] + "…"
        return text
