"""A query, taken apart: its words and where they occur, its meaning, and the people and time it names."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from . import identity, language
from .database import column
from .embedding import Embedder
from .index import Index, Positions, Scores
from .periods import Period, period_in

MOST_CHARACTERS = 2000
MOST_TERMS = 24
MOST_EMBEDDED_TERMS = 4
MOST_POSTINGS = 10_000  # a commoner word counts only in the newest items that hold it

# Embedding is most of a search, and someone is waiting for it.
_OTHER_CORE = ThreadPoolExecutor(1, "query embedding")


@dataclass(frozen=True)
class Term:
    holders: Positions  # ascending
    rarity: float  # BM25's inverse document frequency
    word: str


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[Term]  # the rarest first
    named: list[str]  # entities, with their aliases
    speakers: list[int]  # those of them who have spoken, as the index numbers them
    first_speaker: list[int]
    naming: Positions  # the items that hold a speaker's name
    period: Period | None
    vector: Scores | None
    term_vectors: Scores | None


def understand(
    index: Index, embedder: Embedder | None, text: str, now: float, present: Sequence[str] = ()
) -> Question:
    """Speakers' names and dates are taken out of the words, since an answer seldom holds them."""
    topic = text = text[:MOST_CHARACTERS].encode(errors="replace").decode()
    named, voices, naming = [], [], np.empty(0, np.intp)
    names = identity.named_in(text)
    for entity in sorted(names, key=lambda entity: text.lower().find(names[entity])):
        named += (members := identity.group(entity))
        if numbers := [index.speakers[member] for member in members if member in index.speakers]:
            voices.append(numbers)
            naming = np.concatenate([naming, _term(index, identity.key_of(names[entity])).holders])
            topic = _without(topic, names[entity])
    if not voices and language.traits(text) & language.Trait.OF_SELF:  # `my` is someone who is here
        voices = [[index.speakers[entity] for entity in present if entity in index.speakers]]
    if period := period_in(text, now):
        topic = _without(topic, period.words)
    if not language.content_words(topic):
        topic = text
    words = language.content_words(topic) or list(dict.fromkeys(language.words(text)))
    terms = sorted((_term(index, word) for word in words[:MOST_TERMS]), key=lambda term: -term.rarity)
    vector = term_vectors = None
    if embedder and terms:
        of_terms = _OTHER_CORE.submit(embedder.embed_words, [t.word for t in terms[:MOST_EMBEDDED_TERMS]])
        vector, term_vectors = embedder.embed([topic])[0], of_terms.result()
    speakers = [number for numbers in voices for number in numbers]
    return Question(
        text,
        terms,
        named,
        speakers,
        voices[0] if voices else [],
        np.sort(naming),
        period,
        vector,
        term_vectors,
    )


def _without(text: str, phrase: str) -> str:
    pattern = r"\W+".join(map(re.escape, language.words(phrase)))
    return re.sub(rf"\b{pattern}\b(\Ws\b)?", "", text, flags=re.IGNORECASE)


def _term(index: Index, word: str) -> Term:
    # One row of text crosses from SQLite many times faster than a row for each item.
    (listed,) = column(
        "SELECT group_concat(rowid)"
        " FROM (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)",
        " OR ".join(f'"{form}"' for form in language.forms(word)),
        MOST_POSTINGS,
    )
    holders = index.positions(np.sort(np.fromstring(listed or "", np.int64, sep=",")))
    among = index.size - holders[0] if len(holders) == MOST_POSTINGS else index.size
    return Term(holders, math.log(1 + (among - len(holders) + 0.5) / (len(holders) + 0.5)), word)
