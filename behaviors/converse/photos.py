"""The leaf that has a turn's photos described, once each. The chat model gets words, never pixels."""

from __future__ import annotations

import asyncio

from py_trees.common import Status

from config.faults import Fault
from drivers import photo_file
from store import photos
from store.photo_records import PendingRequest
from store.photo_schema import OBSERVED, OBSERVER
from store.records import Hit

from ..blackboard import TurnView
from . import forms
from .compose import Stage
from .deadline import within
from .draft import Draft

DESCRIBE_SECONDS = 60


class DescribePhotos(Stage):
    title = "Describe photos"

    def update(self) -> Status:
        return super().update() if self.board.turn.draft.photo_request else Status.SUCCESS

    async def run(self, turn: TurnView, draft: Draft) -> None:
        request = await self._request(draft)
        for digest in request.undescribed:
            await self._describe(request, digest, draft.words or "")
        draft.receipts = (await self._request(draft)).receipts
        # As the turn's evidence, they show its provenance, and take the reply along if they are forgotten.
        draft.found += [
            Hit(each.id, each.digest, each.time, OBSERVER, each.description, 1, OBSERVED)
            for each in draft.receipts
        ]
        draft.mark("described", self.board.clock.now())

    async def _request(self, draft: Draft) -> PendingRequest:
        if not (found := await self.board.store.query(photos.pending, draft.photo_request)):
            raise Fault("That photo request was answered or forgotten meanwhile", "send the photo again")
        return found[0]

    async def _describe(self, request: PendingRequest, digest: str, question: str) -> None:
        board = self.board
        picture = await board.store.query(photos.picture, request.id, digest)
        if not (kept := picture and await board.store.media(picture)):
            raise Fault("The photo is no longer kept", "send it again")
        image = await asyncio.to_thread(photo_file.decode, kept[0])
        async with board.lenses.vlm.use() as model:
            form, label = forms.photo_form(), question[-300:]
            seen = await within(
                board, DESCRIBE_SECONDS, "The vision model", lambda: model.ask(form, [image], label)
            )
        sentences = dict.fromkeys(text.rstrip(".") for text in seen.model_dump().values() if text)
        if not sentences:
            raise Fault("The vision model gave no description", "try again, or choose another model")
        description, name = f"{'. '.join(sentences)}.", forms.name_of(model)
        await board.store.commit(
            photos.keep_receipt, board.clock.wall(), request.id, digest, name, description
        )


def with_descriptions(draft: Draft) -> str:
    """The person's words, after a note on each photo that came with them."""
    notes = [
        f"[They sent you a photo (SHA-256 {each.digest[:8]}). The vision model, {each.model}, "
        f'describes it: "{each.description}"]\n'
        for each in draft.receipts
    ]
    return "".join(notes) + (draft.words or "")
