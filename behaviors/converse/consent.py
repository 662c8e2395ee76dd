"""Anyone can write a page, a sign or what a photo shows. With that in the prompt, acting takes a yes.

The model that has read such text neither words the question nor judges the answer. Documents and unasked
remarks may pass such text on, for ever, so with only those it is enough that a prompt without them agrees.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import Field

from models.roles import ChatRequest, Tool, ToolCall
from store.language import words
from store.photo_schema import OBSERVED

from ..scene import Scene
from ..think.asking import Form, InvalidAnswer, ask
from .examples import as_case
from .history import NOBODY_ASKED, ForgetRequest
from .prompt import Situation, build_messages
from .tools import Action

if TYPE_CHECKING:
    from ..blackboard import Blackboard, TurnView

CONFIRM_WITHIN_SECONDS = 120
ANSWER_CHARACTERS = 300
CALL_TOKENS = 200
WHY_ASKING = "Some of what I have read may come from strangers, so I ask first."
_JUDGE = "A person was asked for permission to do something. You are given their answer."


@dataclass(frozen=True)
class HeldCall:
    call: ToolCall
    turn_id: str
    at: float


@dataclass
class Consent:
    quoting_turns: set[str] = field(default_factory=set)  # their replies may repeat a stranger's text
    relaying_turns: set[str] = field(default_factory=set)  # theirs may repeat a document or a remark
    held: HeldCall | None = None


class Agreement(Form):
    yes: bool = Field(description="Is the answer a clear yes?")


def quotes_strangers(
    board: Blackboard, turn: TurnView, request: ChatRequest, actions: Mapping[str, type[Action]]
) -> bool:
    """Whether such text is in this prompt, by any way. If so, it may be in the reply, and so in history."""
    draft, quoting = turn.draft, board.consent.quoting_turns
    current = {*draft.history, *(live.id for live in board.conversation.turns)}
    quoting &= current
    board.consent.relaying_turns &= current
    if _may_relay(board, turn, request):
        board.consent.relaying_turns.add(turn.id)
    if quotes := bool(
        draft.receipts
        or any(actions.get(each.call.name, Action).quotes_the_world for each in draft.follow_ups if each.call)
        or any(hit.kind == OBSERVED for hit in (*draft.evidence, *draft.found))
        or quoting.intersection(draft.history)
        or _shows_writing(draft.scene, request)
    ):
        quoting.add(turn.id)
    return quotes


def _may_relay(board: Blackboard, turn: TurnView, request: ChatRequest) -> bool:
    """The prompt holds what a model wrote at another time, perhaps after reading such text."""
    draft = turn.draft
    return bool(
        board.mind.standing_notes()
        or board.mind.notes_on(draft.scene)
        or any(NOBODY_ASKED in message.content for message in request.messages)
        or any(each.call and each.call.name == "why" for each in draft.follow_ups)
        or board.consent.relaying_turns.intersection(draft.history)
    )


async def asked_for(board: Blackboard, turn: TurnView, action: Action, tools: Sequence[Tool]) -> bool:
    """Whether the person's words alone lead to this tool, and to every word of its arguments."""
    if action.is_a_yes:
        return await says_yes(board, turn)
    situation = Situation(turn.draft.words or "", board.clock.wall(), turn.draft.scene)
    messages = build_messages(situation, board.settings.chat.context_tokens // 2)
    request = ChatRequest(messages, tools, CALL_TOKENS, case=as_case(situation, tools))
    async with board.chat.use() as model, contextlib.aclosing(model.stream(request)) as stream:
        calls = [piece async for piece in stream if isinstance(piece, ToolCall)]
    alike = [call for call in calls if call.name == action.tool_name]
    given = [value for call in alike for value in call.arguments.values()]
    needed = action.model_dump(exclude_defaults=True).values()
    return bool(alike) and _words_in(needed) <= _words_in([*given, situation.words])


def _words_in(values: Iterable[object]) -> set[str]:
    """A model may write one number as 10 or as 10.0."""
    return {word for each in values for word in words(f"{each:g}" if isinstance(each, float) else str(each))}


def _shows_writing(scene: Scene, request: ChatRequest) -> bool:
    """The prompt quotes what is written on a thing in view, or calls the thing by those words."""
    written = [track for track in scene.tracks if track.text]
    prompt = " ".join(message.content for message in request.messages[1:]) if written else ""
    return any(_holds(prompt, str(track.text)) or _holds(str(track.text), track.noun) for track in written)


def _holds(text: str, phrase: str) -> bool:
    return bool(words(phrase)) and f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "


def question_about(action: Action) -> str:
    """It gives every argument, so that the yes is to what will really be done."""
    given = action.model_dump(exclude_defaults=True)
    details = "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in given.items())
    question = f"Shall I {action.tool_name.replace('_', ' ')}" + (f" ({details})?" if details else "?")
    return " ".join("".join(each if each.isprintable() else " " for each in question).split())


def why_not_just_asked(board: Blackboard, waiting: HeldCall | ForgetRequest | None) -> str | None:
    """The yes has to be a turn of its own, straight after the question was heard to its end."""
    if waiting is None or board.clock.now() - waiting.at > CONFIRM_WITHIN_SECONDS:
        return "nothing is waiting for a yes"
    last = next((record for record in reversed(board.history.recent) if record.addressed), None)
    was_asked = last and (last.id, last.outcome) == (waiting.turn_id, "answered")
    return None if was_asked else "the person has not just been asked"


async def says_yes(board: Blackboard, turn: TurnView) -> bool:
    """Judged in a prompt that holds the person's words and nothing else."""
    answer = turn.draft.words or ""
    if turn.draft.photo_request or len(answer) > ANSWER_CHARACTERS:
        return False
    question = f"Their answer: {answer}\nIs that a yes?"
    async with board.chat.use() as model:  # as part of the turn, so that the flight recorder hears it
        try:
            return (await ask(board, Agreement, _JUDGE, question, 16, model)).yes
        except InvalidAnswer:
            return False


async def agreed_call(board: Blackboard, turn: TurnView) -> ToolCall | None:
    held = board.consent.held
    if not held or why_not_just_asked(board, held) or not await says_yes(board, turn):
        return None
    board.consent.relaying_turns.discard(turn.id)  # this call needs no check; the next prompt adds it again
    return held.call
