"""What the tree, the model and the panel can all do with the eyes. Each goes through the gate."""

from __future__ import annotations

from pydantic import BaseModel, Field

from ..blackboard import Blackboard
from ..gate import Gate, Proposal
from .track import Track

HOLD_SECONDS = 30


_DESCRIBE = "Describe the {label} in one short sentence."


class Description(BaseModel):
    description: str = Field(max_length=300, title=_DESCRIBE, description=_DESCRIBE)


def focus_camera(board: Blackboard, camera: str, asked: bool = False) -> None:
    """The focused camera comes first in the prompt. When someone asked for it, the tree leaves it a while."""
    with Gate(board).permit(Proposal("focus_camera", camera)):
        board.focused_camera = camera
        if asked:
            board.sight.focus_held_until = board.clock.now() + HOLD_SECONDS


async def inspect_entity(board: Blackboard, track: Track) -> str:
    """The description lasts as long as the track does, and is not stored."""
    with Gate(board).permit(Proposal("inspect_entity", track.id)):
        async with board.lenses.vlm.use() as model:
            answer = await model.ask(Description, [track.cut_out()], track.noun or track.label)
    board.note(track.id, description=answer.description)
    return answer.description


async def stop_remembering(board: Blackboard, profile: str) -> None:
    """Nothing more is kept of them: at once for their tracks, and later by their face."""
    for track in board.tracks:
        if profile in (track.id, track.profile):
            board.note(track.id, private=True, presumed=False, name="")
    board.sight.audits.clear()
    await board.store.opt_out(profile)
