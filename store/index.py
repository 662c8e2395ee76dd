"""What ranking needs of every searchable item, in arrays: about 430 bytes an item, and no text."""

from __future__ import annotations

import numpy as np
import simsimd
from numpy.typing import NDArray

from .database import column, db
from .schema import SEARCHABLE, Kind

Positions = NDArray[np.intp]
Scores = NDArray[np.float32]

ITEM = np.dtype(
    [
        ("id", "i8"),
        ("time", "f8"),
        ("episode", "i4"),
        ("speaker", "i4"),
        ("length", "i4"),
        ("traits", "i2"),
        ("kind", "i1"),
        ("live", "?"),
    ]
)
NOTE, REPLY = SEARCHABLE.index(Kind.NOTE), SEARCHABLE.index(Kind.REPLY)
BLOCK = 1 << 15  # vectors are kept in blocks, so that growing never copies them
_SCALE = 400  # no part of a MiniLM unit vector comes near 127 / 400
_CHUNK = 4096


def quantise(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.clip(np.rint(vectors * _SCALE), -127, 127).astype(np.int8)


class Index:
    """Follows the database, whichever process writes to it. An item's position is its rank by id."""

    def __init__(self) -> None:
        self._clear(forgets=-1)

    def _clear(self, forgets: int) -> None:
        self._forgets = forgets
        self._columns = {name: np.empty(0, ITEM[name]) for name in ITEM.names or ()}
        self._blocks: list[NDArray[np.int8]] = []
        self._last_item = self._last_embedding = self.size = self.episodes = 0
        self._centre: Scores | None = None
        self.speakers: dict[str | None, int] = {None: 0}

    def __getitem__(self, name: str) -> NDArray:
        return self._columns[name][: self.size]

    def refresh(self) -> None:
        if (forgets := column("SELECT forgets FROM state")[0]) != self._forgets:
            self._clear(forgets)
        self._load_items()
        self._load_vectors()

    def positions(self, ids: NDArray[np.int64] | list[int]) -> Positions:
        """Of those ids that are searchable."""
        ids = np.asarray(ids, np.int64)
        places = np.minimum(np.searchsorted(self["id"], ids), self.size - 1)
        return places[self["id"][places] == ids]

    def similarities(self, vector: NDArray[np.floating]) -> Scores:
        """The cosine with every item; 0 where there is no embedding yet."""
        found = np.zeros(self.size, np.float32)
        query = quantise(vector)[None]
        for start, block in zip(range(0, self.size, BLOCK), self._blocks, strict=False):
            used = block[: self.size - start]
            found[start : start + len(used)] = np.asarray(simsimd.cdist(query, used, metric="dot"))[0]
        found /= _SCALE**2
        return found

    def vectors(self, positions: Positions, width: int) -> Scores:
        found = np.zeros((len(positions), width), np.float32)
        for number, block in enumerate(self._blocks):
            here = positions // BLOCK == number
            found[here] = block[positions[here] % BLOCK]
        found /= _SCALE
        return found

    def centre(self, width: int) -> Scores:
        """The mean of an even sample of the vectors: what all talk here has in common."""
        if self._centre is None:
            sample = np.linspace(0, self.size - 1, min(self.size, 256)).astype(np.intp)
            self._centre = self.vectors(sample, width).mean(axis=0)
        return self._centre

    def _load_items(self) -> None:
        cursor = db.execute_sql(
            "SELECT id, time, coalesce(episode_id, -id), speaker_id, length(text), traits, kind,"
            " fingerprint IS NULL FROM evidence WHERE id > ? AND traits IS NOT NULL ORDER BY id",
            (self._last_item,),
        )
        speakers = self.speakers
        while chunk := cursor.fetchmany(_CHUNK):
            ids, times, episodes, who, lengths, traits, kinds, live = zip(*chunk, strict=True)
            numbers = [speakers.setdefault(speaker, len(speakers)) for speaker in who]
            fresh = (ids, times, episodes, numbers, lengths, traits, list(map(SEARCHABLE.index, kinds)), live)
            end = self.size + len(chunk)
            for (name, values), more in zip(self._columns.items(), fresh, strict=True):
                if end > len(values):
                    values = self._columns[name] = np.resize(values, end + end // 2)
                values[self.size : end] = more
            changes = np.diff(self._columns["episode"][max(self.size - 1, 0) : end])
            self.episodes += int(np.count_nonzero(changes))
            self.size, self._last_item = end, ids[-1]

    def _load_vectors(self) -> None:
        sql = "SELECT id, evidence_id, vector FROM embedding WHERE id > ? ORDER BY id"
        cursor = db.execute_sql(sql, (self._last_embedding,))
        while chunk := cursor.fetchmany(_CHUNK):
            numbers, ids, blobs = zip(*chunk, strict=True)
            vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(chunk), -1)
            blocks, places = np.divmod(self.positions(list(ids)), BLOCK)
            while len(self._blocks) <= blocks.max():
                self._blocks.append(np.zeros((BLOCK, vectors.shape[1]), np.int8))
            for number in np.unique(blocks):
                self._blocks[number][places[blocks == number]] = vectors[blocks == number]
            self._last_embedding, self._centre = numbers[-1], None
