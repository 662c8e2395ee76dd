"""Photos that people send. A request is on the disk before it is queued, and stays until it is answered."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from config.faults import Fault, UsageFault
from drivers import photo_file
from drivers.sound import Samples
from store import photos
from store.forgetting import Items
from store.photo_records import PendingRequest, Photo

from .commands import Answer, Commands
from .limits import PLAIN_QUESTION, check_photos, checked_text


async def ask(
    commands: Commands, said: str | Samples, contents: Sequence[bytes], wants_sound: bool = False
) -> Answer:
    board = commands.controller.board
    check_photos(commands.settings, len(contents))
    question = checked_text(said.strip() or PLAIN_QUESTION) if isinstance(said, str) else ""
    checked = []
    for number, content in enumerate(contents, 1):
        name = f"Photo {number}" if contents[1:] else "The photo"
        checked.append(Photo(content, await asyncio.to_thread(photo_file.checked_type, content, name)))
    if commands.controller.snapshot.in_private:
        raise Fault(
            "Someone in view may have asked that nothing be kept", "send the photo once they have left"
        )
    request = await board.store.commit(photos.queue, board.clock.wall(), question, checked)
    return await _attempt(commands, request, question or said, wants_sound)


async def pending(commands: Commands) -> list[PendingRequest]:
    """Those that wait for a retry, oldest first."""
    in_hand = set(commands.photos_in_hand)
    found = await commands.controller.board.store.query(photos.pending)
    return [request for request in found if request.id not in in_hand | commands.photos_in_hand]


async def retry(commands: Commands, request_id: str, wants_sound: bool = False) -> Answer:
    request = await _find(commands, request_id)
    return await _attempt(commands, request, request.question or PLAIN_QUESTION, wants_sound)


async def discard(commands: Commands, request_id: str) -> None:
    """Forget the request, its photos, their descriptions and its failed turns."""
    await commands.controller.board.store.forget(Items(((await _find(commands, request_id)).id,)))


async def _find(commands: Commands, request_id: str) -> PendingRequest:
    if not (found := await commands.controller.board.store.query(photos.pending, request_id)):
        raise UsageFault("No such photo request is pending", "`egg-controller ask --pending` lists them")
    return found[0]


async def _attempt(
    commands: Commands, request: PendingRequest, said: str | Samples, wants_sound: bool
) -> Answer:
    if request.id in commands.photos_in_hand:
        raise Fault("That photo is being looked at already", "wait for the answer")
    commands.photos_in_hand.add(request.id)
    try:
        if request.undescribed:
            await commands.open_vision_model()
        if isinstance(said, str):
            return await commands.ask(said, wants_sound, request.id)
        return await commands.ask_aloud(said, wants_sound, request.id)
    finally:
        commands.photos_in_hand.remove(request.id)
