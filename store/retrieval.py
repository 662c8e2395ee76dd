"""The one retriever."""

from __future__ import annotations

import json
from dataclasses import dataclass

import numpy as np

from . import history, language
from .database import column
from .embedding import Embedder
from .index import Index
from .records import Hit
from .schema import SEARCHABLE, Kind


@dataclass(frozen=True)
class Query:
    text: str
    limit: int
    now: float
    present: tuple[str, ...] = ()
    exclude_turns: tuple[str, ...] = ()
    relevant_only: bool = False


def search(index: Index, embedder: Embedder | None, query: Query) -> list[Hit]:
    if not index.size:
        return []
    matched = np.zeros(index.size, np.float32)
    terms = language.content_words(query.text)
    for term in terms:
        found = index.positions(column("SELECT rowid FROM words WHERE words MATCH ?", f'"{term}"'))
        matched[found] += 1 / len(terms)
    meaning = index.similarities(embedder.embed([query.text])[0]) if embedder else 0 * matched
    weak = (index["kind"] == SEARCHABLE.index(Kind.REPLY)) | (index["traits"] & language.Trait.ONLY_ASKS > 0)
    scores = matched + 2 * meaning - 2 * weak
    allowed = (matched > 0) | (meaning > (0.3 if query.relevant_only else 0))
    if query.relevant_only:
        allowed &= ~weak
    sql = "SELECT id FROM evidence WHERE turn IN (SELECT value FROM json_each(?))"
    allowed[index.positions(column(sql, json.dumps(query.exclude_turns)))] = False
    best = [place for place in np.argsort(-scores) if allowed[place]][: query.limit]
    return history.hits({int(index["id"][place]): float(scores[place]) for place in best})
