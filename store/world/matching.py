"""Which of the world's people, things and zones some words are about."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import identity
from ..database import column, rows
from ..embedding import Embedder
from ..language import STOPWORDS, content_words, words
from .schema import PRESENCE

SAME_MEANING = 0.62  # for MiniLM, `mugs` and `cup` are at 0.63, and `keys` and `keyboard` at 0.56
MOST_EMBEDDED_WORDS = 3  # each costs a millisecond, in any turn
CACHED_PHRASES = 8192
_DETERMINERS = ("a", "an", "the", "my", "our", "your", "his", "her", "their", "that", "any", "many", "s")


@dataclass(frozen=True)
class Topics:
    entities: list[str]
    kinds: dict[str, str]  # each with the word that was said for it, if that was another
    zones: list[str]


class Meanings:
    """Finds a kind by another word for it. It keeps each kind's vector."""

    def __init__(self, embedder: Callable[[], Embedder | None]) -> None:
        self._embedder = embedder
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def learn(self, known: Iterable[str]) -> None:
        if (embedder := self._embedder()) and (new := [kind for kind in known if kind not in self._vectors]):
            self._vectors.update(zip(new, embedder.embed(new), strict=True))

    def nearest(self, said: Sequence[str], known: Sequence[str]) -> dict[str, str]:
        """One kind and the word for it, or none."""
        self.learn(known)
        embedded = [kind for kind in known if kind in self._vectors]
        if not ((embedder := self._embedder()) and said and embedded):
            return {}
        alike = np.inner(embedder.embed_words(said), [self._vectors[kind] for kind in embedded])
        word, kind = divmod(int(alike.argmax()), len(embedded))
        return {embedded[kind]: said[word]} if alike[word, kind] >= SAME_MEANING else {}


def topics(text: str, zones: Iterable[str], meanings: Meanings) -> Topics:
    said = {form for word in words(text) for form in _singulars(word)}
    known, names = kinds(), _names_of_things()
    things = [entity for name in _best(said, names) for entity in names[name]]
    meant, places = dict.fromkeys(_best(said, known), ""), _best(said, zones)
    if not (meant or things):
        others = [word for word in _nouns(text) if not any(word in _parts(zone) for zone in places)]
        meant = meanings.nearest(others[:MOST_EMBEDDED_WORDS], known)
    return Topics([*dict.fromkeys([*things, *identity.named_in(text)])], meant, places)


def kinds() -> list[str]:
    """Steps from one to the next in the index, and so does not read every subject."""
    return column(
        f"WITH RECURSIVE step(name) AS (SELECT min(kind) FROM standing WHERE {PRESENCE} UNION ALL SELECT"
        f" (SELECT min(kind) FROM standing WHERE {PRESENCE} AND kind > name) FROM step WHERE name NOT NULL)"
        " SELECT name FROM step WHERE name NOT NULL"
    )


def _nouns(text: str) -> list[str]:
    """The words that may name a thing: those after `my` or `the`, or all of a bare phrase."""
    said = words(text)
    found, in_a_phrase = [], STOPWORDS.isdisjoint(said)
    for word in said:
        if word in _DETERMINERS or word in STOPWORDS:
            in_a_phrase = word in _DETERMINERS
        elif in_a_phrase:
            found.append(word)
    return found


def _best(said: set[str], phrases: Iterable[str]) -> list[str]:
    """Those whose last word was said; of `amber mug` and `blue mug`, the one that was said more fully."""
    fits = {phrase: parts for phrase in phrases if (parts := _parts(phrase)) and parts[-1] in said}
    scores = {
        phrase: (len(said.intersection(parts)), said.issuperset(parts)) for phrase, parts in fits.items()
    }
    return [
        phrase
        for phrase, parts in fits.items()
        if scores[phrase] == max(scores[rival] for rival in fits if fits[rival][-1] == parts[-1])
    ]


@functools.lru_cache(CACHED_PHRASES)
def _parts(phrase: str) -> list[str]:
    return content_words(phrase)


def _singulars(word: str) -> tuple[str, ...]:
    return word, word.removesuffix("s"), word.removesuffix("es")


def _names_of_things() -> dict[str, list[str]]:
    """The most recently seen first."""
    names: dict[str, list[str]] = {}
    for name, entity in rows(
        "SELECT value, subject_id FROM claim CROSS JOIN entity ON entity.id = subject_id"
        " WHERE key >= '' AND kind NOT IN (?, ?) ORDER BY last_seen DESC",
        *(identity.PERSON, identity.THING),  # a `THING` was only ever spoken of
    ):
        names.setdefault(name, []).append(entity)
    return names
