"""The stage that finds the people who are known twice."""

from __future__ import annotations

from collections.abc import Sequence

from models import jury
from store import portraits

from ..sense.pictures import stored_picture
from . import votes
from .sleep import Stage

PORTRAITS_A_DREAM = 200
MERGES_A_DREAM = 20


class MergeIdentities(Stage):
    title = "Merge identities"

    async def dream(self) -> None:
        board, journal = self.board, self.board.dreams
        if not (jurors := jury.jurors(board.settings)):
            return
        await self._show_new_portraits(jurors)
        while journal.last.merged < MERGES_A_DREAM:  # each merge changes a template, so they vote again
            pair = next(
                (each for each in await board.store.query(votes.pairs, jurors) if each.is_certain), None
            )
            if pair is None:
                return
            merge = (board.clock.wall(), pair.other.id, pair.into.id, pair.reason)
            if await board.store.commit(portraits.join, *merge):
                journal.note(merged=journal.last.merged + 1)
                board.sight.labels_are_stale = board.mind.stale = True

    async def _show_new_portraits(self, jurors: Sequence[jury.Juror]) -> None:
        store = self.board.store
        if unseen := await store.query(portraits.unseen_by, [each.key for each in jurors], PORTRAITS_A_DREAM):
            async with jury.Jury(jurors) as models:
                for evidence_id in unseen:
                    if (picture := await stored_picture(self.board, evidence_id)) is not None:
                        await store.commit(portraits.keep, evidence_id, *await models.judge(picture))
