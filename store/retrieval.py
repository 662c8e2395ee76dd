"""The one retriever: words, meaning, time, people, neighbouring items and a short walk of the graph."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from . import features, graph, history, identity, language, ranking
from .database import rows
from .embedding import Embedder
from .index import Index
from .question import understand
from .records import Hit


@dataclass(frozen=True)
class Query:
    text: str
    limit: int
    now: float
    present: tuple[str, ...] = ()
    relevant_only: bool = False


def search(
    index: Index, embedder: Embedder | None, query: Query, weights: Mapping[str, float] = ranking.WEIGHTS
) -> list[Hit]:
    if not index.size or query.limit < 1:
        return []
    present = [member for entity in query.present for member in identity.group(entity)]
    question = understand(index, embedder, query.text, query.now, present)
    walked = index.positions(graph.claims_near(question.named or present))
    found = features.measure(index, question, walked, seeds=max(features.SEEDS, query.limit))

    voices = [index.speakers[entity] for entity in present if entity in index.speakers]
    scores = ranking.weigh(found, weights) + ranking.priors(index, question, found, voices, walked)
    order = np.lexsort((-found.positions, -scores))
    if query.relevant_only:
        order = order[ranking.related(index, question, found)[order]]
    if not len(order):
        return []
    leader = ranking.latest_word(index, question, found, order)
    scores[leader] = scores[order[0]] + 0.01 * (leader != order[0])
    ids = index["id"][found.positions[order]]
    ranked = _with_corrections(dict(zip(ids.tolist(), scores[order].tolist(), strict=True)))
    best = sorted(ranked, key=lambda id: -ranked[id])[: query.limit * (3 if query.relevant_only else 1)]
    hits = history.hits({id: round(ranked[id], 3) for id in best})
    if query.relevant_only:
        hits = _distinct([hit for hit in hits if not hit.superseded])[: query.limit]
    return hits


def _with_corrections(scores: dict[int, float]) -> dict[int, float]:
    """A correction takes the place of what it corrects, even if it shares no word with the question."""
    revisions = rows(
        "WITH RECURSIVE chain(old, new) AS ("
        " SELECT old_id, evidence_id FROM revision WHERE old_id IN (SELECT value FROM json_each(?))"
        " UNION SELECT old_id, evidence_id FROM revision JOIN chain ON old_id = chain.new"
        ") SELECT old, new FROM chain ORDER BY old",
        json.dumps(list(scores)),
    )
    for old, new in revisions:
        scores[new] = max(scores[old], scores.get(new, scores[old]))
        scores[old] += ranking.SUPERSEDED
    return scores


def _distinct(hits: list[Hit]) -> list[Hit]:
    firsts: dict[tuple[str, ...], Hit] = {}
    for hit in hits:
        firsts.setdefault((hit.speaker, *language.words(hit.text)), hit)
    return list(firsts.values())
