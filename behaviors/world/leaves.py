"""Leaves that keep the world model up to date."""

from __future__ import annotations

from py_trees.common import Status

from ..nodes import Job, Leaf


class RecordChanges(Leaf):
    title = "Record changes"

    def update(self) -> Status:
        changed = self.board.witness.report(self.board)
        return self.because("" if changed else "nothing has changed", Status.SUCCESS)


class EmbedKinds(Job):
    """So that `mug` finds a cup without a reply waiting for the word `cup` to be embedded."""

    title = "Embed new kinds"
    _embedded: object = None

    def update(self) -> Status:
        if self.status != Status.RUNNING:
            wanted = (self.board.store.embedder, len(self.board.witness.kinds))
            if wanted == self._embedded or not self.board.store.embedder:
                return self.because("there are none", Status.SUCCESS)
            self._embedded = wanted
        return super().update()

    async def start(self) -> None:
        await self.board.store.world.embed_kinds(tuple(self.board.witness.kinds))
