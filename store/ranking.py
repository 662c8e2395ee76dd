"""Puts the candidates in order: fitted weights, then a few rules that no data set was needed for."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from . import language
from .features import Candidates, Mask
from .index import NOTE, REPLY, Index, Positions
from .language import Trait
from .question import Question

# Log-odds for each feature. `python -m tools.bench.memory_recall SHARED` fits them again.
WEIGHTS = {
    "words": 3.4,
    "words, with the item before": 1.15,
    "words, two items around": 0.73,
    "words, five items back": 1.93,
    "words in the episode": 1.18,
    "words new to the episode": 0.2,
    "its rarest word": -1.69,
    "meaning": 1.78,
    "meaning, by rank": 0.34,
    "meaning of the next item": 0.61,
    "meaning of the question it answers": 2.0,
    "meaning of what it points back to": 0.84,
    "best meaning two items around": 4.58,
    "best meaning before it": 0.87,
    "echoes the item before": -0.8,
    "nearest single word": -2.03,
    "near the words it lacks": 3.64,
    "said by someone named": 0.63,
    "said by the first one named": 1.25,
    "said by them of themselves": 0.59,
    "length": -0.14,
    "asks": -0.51,
    "holds a name or number": 0.34,
    "holds the name asked for": 1.23,
    "holds a time": 0.2,
    "holds the time asked for": 2.02,
    "said in the period": 1.76,
    "said near the period": 3.14,
    "said near it, with a time": 0.94,
    "opens its episode": 0.26,
    "words and meaning at once": -3.13,
}
IDLE = -12  # its own replies, and questions put to it
NOTED = 1
PRESENT = 0.5
TOLD_DIRECTLY = 2.5  # `my` is more likely someone who talks to the device than someone in an import
WALKED = 1.5
SUPERSEDED = -6

RELATED_COSINE = 0.3
RELATED_SHARE = 0.5
RIVALS = 10
_OF_TALK = frozenset(
    {"discuss", "happen", "happened", "mention", "said", "say", "talk", "talked", "tell", "told"}
)


def weigh(found: Candidates, weights: Mapping[str, float]) -> NDArray[np.float64]:
    return sum((weights[name] * values for name, values in found.features.items()), np.zeros(len(found.idle)))


def priors(
    index: Index, question: Question, found: Candidates, present: list[int], walked: Positions
) -> NDArray[np.float64]:
    kind = index["kind"][found.positions]
    of_self = bool(language.traits(question.text) & Trait.OF_SELF) and not question.named
    return (
        IDLE * (found.idle | (kind == REPLY))
        + NOTED * (kind == NOTE)
        + PRESENT * np.isin(index["speaker"][found.positions], present)
        + TOLD_DIRECTLY * (index["live"][found.positions] & of_self)
        + WALKED * np.isin(found.positions, walked)
    )


def related(index: Index, question: Question, found: Candidates) -> Mask:
    """What people said that bears on the question by itself, or answers a question that does."""
    rarities = np.array([term.rarity for term in question.terms])
    share = rarities @ found.held / max(rarities.sum(), 1e-6)
    meaning = np.maximum(found.meaning, found.features["meaning of the question it answers"])
    bears = (share >= RELATED_SHARE) | (meaning >= RELATED_COSINE)
    if question.vector is None:
        bears |= found.held.any(axis=0)
    if any(term.word in _OF_TALK for term in question.terms):
        bears |= found.features["said in the period"]
    return bears & ~found.idle & (index["kind"][found.positions] != REPLY)


def latest_word(index: Index, question: Question, found: Candidates, order: Positions) -> int:
    """The candidate that should lead: the best, unless a later one says that the same matter has changed."""
    leader = latest = int(order[0])
    if question.period or language.asks_of_the_past(question.text):
        return leader
    at, named = found.positions, found.features["said by someone named"]
    traits, time, live = (index[name][at] for name in ("traits", "time", "live"))
    rivals = order[1:RIVALS]
    alike = np.ones(len(rivals))
    if question.vector is not None:
        vectors = index.vectors(at[order[:RIVALS]], len(question.vector))
        alike = np.where(vectors[1:].any(axis=1), vectors[1:] @ vectors[0], 0.5)
    for rival, likeness in sorted(zip(rivals, alike, strict=True)):
        same_words = (found.held[:, rival] >= found.held[:, leader]).all()
        changes = traits[rival] & Trait.CHANGE
        updates = same_words and changes and likeness >= 0.45
        restates = same_words and likeness >= 0.6 and found.meaning[rival] >= found.meaning[leader] - 0.08
        follows_on = changes and traits[rival] & Trait.POINTS_BACK and 0 < at[rival] - at[leader] <= 2
        states = not traits[rival] & Trait.ASKS and index["kind"][at[rival]] != REPLY
        # The order of arrival is surer than the wall clock, but says nothing of imports.
        by_arrival = (live[rival] and live[latest]) or time[rival] == time[latest]
        later = rival > latest if by_arrival else time[rival] > time[latest]
        if (updates or restates or follows_on) and states and later and named[rival] >= named[leader]:
            latest = int(rival)
    return latest
