"""Giving items their vectors, behind the writes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .database import rows
from .index import quantise
from .ledger import Ledger


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text. It blocks, and may be called from several threads at once."""

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The same for a few single words, sooner and less exactly."""


def waiting(limit: int) -> dict[int, str]:
    """The newest first, so that a fresh turn does not wait behind an import."""
    sql = "SELECT id, text FROM unembedded JOIN evidence ON id = evidence_id ORDER BY evidence_id DESC"
    return dict(rows(f"{sql} LIMIT ?", limit))


async def embed_in_halves(embedder: Embedder, texts: Sequence[str]) -> NDArray[np.float32]:
    middle = len(texts) // 2
    halves = [asyncio.to_thread(embedder.embed, half) for half in (texts[:middle], texts[middle:]) if half]
    return np.concatenate(await asyncio.gather(*halves))


def keep(ledger: Ledger, ids: Sequence[int], vectors: NDArray[np.float32]) -> None:
    """Skips what was forgotten, or embedded by another process, meanwhile."""
    with ledger.transaction():
        for evidence, vector in reversed(list(zip(ids, quantise(vectors), strict=True))):
            rows(
                "INSERT INTO embedding (evidence_id, vector)"
                " SELECT evidence_id, ? FROM unembedded WHERE evidence_id = ?",
                *(vector.tobytes(), evidence),
            )
            rows("DELETE FROM unembedded WHERE evidence_id = ?", evidence)
