"""Finding the record of a decision, and the tool that lets the model answer from it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Literal

from config.faults import Fault
from store.decisions import NOTICE_PREFIX, Decision
from store.mind_schema import NOTICE, UNASKED
from store.records import Hit

from ..blackboard import Blackboard, TurnView
from .prompt import memory_line
from .tools import Action

QUOTED_CHARACTERS = 200


async def explain(
    board: Blackboard, decision_id: str | None = None, spoke: bool | None = None
) -> Decision | None:
    """By id, or else the latest. Those that are not stored, or not yet, come from the blackboard."""
    recent = next((each for each in reversed(board.decisions) if _fits(each, decision_id, spoke)), None)
    if recent is None:
        return await board.store.decision(decision_id, spoke)
    with contextlib.suppress(Fault):
        if stored := await board.store.decision(recent.id):
            return replace(stored, trail=recent.trail)
    return recent


def _fits(decision: Decision, decision_id: str | None, spoke: bool | None) -> bool:
    if decision_id:
        return decision.id == decision_id
    was_heard = bool(decision.reply) or decision.outcome in ("answered", "interrupted")
    return decision.outcome != "rejected" and spoke in (None, was_heard)  # a cough is no decision


class Why(Action):
    """Read your record of why you last said something, or stayed quiet."""

    tool_name = "why"
    has_side_effects = False
    seconds = 5

    about: Literal["reply", "silence"] = "reply"

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        if not (decision := await explain(board, spoke=self.about == "reply")):
            return f"There is no record of a {self.about}."
        _cite(turn, decision)
        return "\n".join(_account(decision))


def _cite(turn: TurnView, decision: Decision) -> None:
    """So that the answer is forgotten with what it quotes."""
    draft, cited = turn.draft, list(decision.evidence)
    if decision.source != NOTICE:
        draft.history = tuple(dict.fromkeys([*draft.history, decision.id]))
    elif (notice_id := decision.id.removeprefix(NOTICE_PREFIX)).isdigit():
        cited.append(Hit(notice_id, None, decision.time, "Egg", decision.heard, 1, NOTICE))
    known = {hit.id for hit in (*draft.evidence, *draft.found)}
    draft.found += [hit for hit in cited if hit.id not in known]


def _account(decision: Decision) -> Iterator[str]:
    """Without the reply itself, which may repeat a page, sign or photo that the prompt no longer marks."""
    when = f"At {datetime.fromtimestamp(decision.time):%-I:%M %p on %B %-d}"
    heard = decision.heard[:QUOTED_CHARACTERS]
    if decision.source == NOTICE:
        yield f"{when} you noticed that {heard or 'something changed'}, and said nothing."
    elif decision.source == UNASKED:
        yield f"{when} you spoke up although nobody had asked."
    elif decision.outcome == "silent":  # side talk is not to be repeated into the memory
        yield f"{when} you heard words that you judged were not meant for you, and said nothing."
    else:
        yield f'{when} you heard: "{heard}"' if heard else f"{when} someone spoke to you."
    if decision.reason:
        yield f"The outcome was {decision.outcome}, because: {decision.reason}"
    for verdict in decision.trail.gate:
        if verdict.kind == "tool" or verdict.outcome != "done":
            yield f"Your record has {verdict}."
    yield "It rested on these memories:" if decision.evidence else "No memory went into it."
    yield from map(memory_line, decision.evidence)
