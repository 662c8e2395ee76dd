"""Anyone can write a page, a sign or what a photo shows. With that in the prompt, acting takes a yes.

The model that has read such text neither words the question nor judges the answer.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import Field

from models.roles import ChatRequest, ToolCall
from store.language import words
from store.photo_schema import OBSERVED

from ..scene import Scene
from ..think.asking import Form, InvalidAnswer, ask
from .history import ForgetRequest
from .tools import Action

if TYPE_CHECKING:
    from ..blackboard import Blackboard, TurnView

CONFIRM_WITHIN_SECONDS = 120
ANSWER_CHARACTERS = 300
WHY_ASKING = "I have been reading a page, sign or photo, so I ask first."
_JUDGE = "A person was asked for permission to do something. You are given their answer."


@dataclass(frozen=True)
class HeldCall:
    call: ToolCall
    turn_id: str
    at: float


@dataclass
class Consent:
    quoting_turns: set[str] = field(default_factory=set)  # their replies may repeat a stranger's text
    held: HeldCall | None = None


class Agreement(Form):
    yes: bool = Field(description="Is the answer a clear yes?")


def quotes_strangers(
    board: Blackboard, turn: TurnView, request: ChatRequest, actions: Mapping[str, type[Action]]
) -> bool:
    """Whether such text is in this prompt, by any way. If so, it may be in the reply, and so in history."""
    draft, quoting = turn.draft, board.consent.quoting_turns
    quoting &= {*draft.history, *(live.id for live in board.conversation.turns)}
    if quotes := bool(
        draft.receipts
        or any(actions.get(each.call.name, Action).quotes_the_world for each in draft.follow_ups if each.call)
        or any(hit.kind == OBSERVED for hit in (*draft.evidence, *draft.found))
        or quoting.intersection(draft.history)
        or _shows_writing(draft.scene, request)
    ):
        quoting.add(turn.id)
    return quotes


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
    try:
        return (await ask(board, Agreement, _JUDGE, f"Their answer: {answer}\nIs that a yes?", 16)).yes
    except InvalidAnswer:
        return False


async def agreed_call(board: Blackboard, turn: TurnView) -> ToolCall | None:
    held = board.consent.held
    return held.call if held and not why_not_just_asked(board, held) and await says_yes(board, turn) else None
