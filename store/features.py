"""Chooses the candidates for a question, and measures each in the ways that `ranking` weighs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import language
from .index import REPLY, Index, Positions, Scores
from .language import Trait
from .question import Question

Mask = NDArray[np.bool_]

SEEDS = 100
WEEK = 7 * 86_400
# The neighbours that are looked at, as rows of an array with a column for each candidate.
OFFSETS = np.arange(-6, 3)
SELF = 6
BEFORE, AFTER = SELF - 1, SELF + 1
COSINE_OF_A_FULL_MATCH = 0.6  # stands in for items that have no vector yet


@dataclass(frozen=True)
class Candidates:
    positions: Positions
    features: dict[str, NDArray]
    held: Mask  # which terms each holds; a row for each term
    meaning: Scores
    idle: Mask  # a question that no person answered, or a statement by the device


def top(scores: NDArray, count: int) -> Positions:
    """The places of the highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    # The best of a sample is a floor that spares most items the partition.
    floor = np.sort(scores[:: len(scores) // (count * 50) + 1])[-count]
    above = np.flatnonzero(scores >= floor)
    return above[np.argpartition(scores[above], -count)[-count:]]


def measure(index: Index, question: Question, also: Positions, seeds: int = SEEDS) -> Candidates:
    """One pass over every item finds the seeds; they and their neighbours are then measured closely."""
    shares = _shares([term.rarity for term in question.terms])
    cover = np.zeros(index.size, np.float32)
    for term, share in zip(question.terms, shares, strict=True):
        cover[term.holders] += share
    meaning = np.zeros_like(cover) if question.vector is None else index.similarities(question.vector)
    unembedded = np.flatnonzero(meaning == 0)
    meaning[unembedded] = COSINE_OF_A_FULL_MATCH * cover[unembedded]
    idle = _idle(index)

    rough = cover + 2 * meaning
    rough *= 1 - np.float32(0.6) * idle
    if question.speakers:
        rough += np.float32(0.3) * np.isin(index["speaker"], question.speakers)
    if period := question.period:
        rough += np.float32(0.6) * ((index["time"] >= period.start) & (index["time"] < period.end + WEEK))
    best = top(rough, seeds)
    nearby = np.clip(best[rough[best] > 0, None] + np.arange(-2, 3), 0, index.size - 1)
    at = np.union1d(nearby, also)

    places = np.clip(at + OFFSETS[:, None], 0, index.size - 1)
    together = (places == at + OFFSETS[:, None]) & (index["episode"][places] == index["episode"][at])
    context = together & ~idle[places]
    context[SELF] = True
    held = np.array([_among(places, term.holders) & context for term in question.terms], bool)
    held = held.reshape(len(shares), *places.shape)
    asked = index["traits"][places[BEFORE]] & Trait.ASKS > 0
    features = {
        **_of_words(index, question, at, shares, held),
        **_of_meaning(index, at, np.where(context, meaning[places], meaning[at]), asked & context[BEFORE]),
        **_of_vectors(index, question, at, context[BEFORE], held[:, SELF]),
        **_of_form(index, question, at, index["speaker"][places] * together),
        **_of_time(index, question, at),
        "opens its episode": ~together[SELF - 3],
    }
    features["words and meaning at once"] = features["words"] * features["meaning"]  # either will do
    return Candidates(at, features, held[:, SELF], meaning[at], idle[at])


def _idle(index: Index) -> Mask:
    """These lend nothing to their neighbours, or asking twice would make whatever came next look relevant."""
    reply, traits = index["kind"] == REPLY, index["traits"]
    idle = reply & (traits & Trait.ASKS == 0)
    asking = np.flatnonzero(~reply & (traits & Trait.ONLY_ASKS > 0))
    after = np.minimum(asking + 1, index.size - 1)
    speaker, episode = index["speaker"], index["episode"]
    idle[asking] = reply[after] | (speaker[after] == speaker[asking]) | (episode[after] != episode[asking])
    return idle


def _among(places: Positions, ascending: Positions) -> Mask:
    if not len(ascending):
        return np.zeros(places.shape, bool)
    return ascending[np.minimum(np.searchsorted(ascending, places), len(ascending) - 1)] == places


def _shares(rarities: list[float]) -> Scores:
    """Each term's part of the question. One that occurs nowhere counts too, so meaning then decides."""
    return np.array(rarities, np.float32) / np.float32(max(sum(rarities), 1e-6))


def _of_words(
    index: Index, question: Question, at: Positions, shares: Scores, held: Mask
) -> dict[str, NDArray]:
    episode = index["episode"]
    in_episode, first_in_episode = np.zeros((2, len(shares), len(at)), bool)
    rarities = []
    for row, term in enumerate(question.terms):
        episodes, firsts = np.unique(episode[term.holders], return_index=True)
        in_episode[row] = _among(episode[at], episodes)
        first_in_episode[row] = _among(at, np.sort(term.holders[firsts]))
        rarities.append(np.log(1 + (index.episodes + 0.5) / (len(episodes) + 0.5)))
    own = shares @ held[:, SELF]
    return {
        "words": own,
        "words, with the item before": shares @ held[:, BEFORE:AFTER].any(axis=1),
        "words, two items around": shares @ held[:, SELF - 2 :].any(axis=1),
        "words, five items back": shares @ held[:, SELF - 5 :].any(axis=1),
        "words in the episode": _shares(rarities) @ in_episode,
        "words new to the episode": shares @ first_in_episode,
        "its rarest word": (shares[:, None] * held[:, SELF]).max(axis=0, initial=0),
    }


def _of_meaning(index: Index, at: Positions, meaning: Scores, asked: Mask) -> dict[str, NDArray]:
    own = meaning[SELF]
    points_back = index["traits"][at] & Trait.POINTS_BACK > 0
    return {
        "meaning": own,
        "meaning, by rank": -np.log(1 + np.searchsorted(np.sort(-own), -own, side="right")),
        "meaning of the next item": meaning[AFTER],
        "meaning of the question it answers": asked * meaning[BEFORE],
        "meaning of what it points back to": points_back * meaning[SELF - 2 : SELF].max(axis=0),
        "best meaning two items around": meaning[SELF - 2 :].max(axis=0),
        "best meaning before it": meaning[:SELF].max(axis=0),
    }


def _of_vectors(
    index: Index, question: Question, at: Positions, follows: Mask, held: Mask
) -> dict[str, NDArray]:
    echo, nearest, missing = np.zeros((3, len(at)), np.float32)
    if question.term_vectors is not None:
        width = question.term_vectors.shape[1]
        vectors = index.vectors(at, width)
        echo = np.einsum("ij,ij->i", vectors, index.vectors(np.maximum(at - 1, 0), width)) * follows
        closeness = np.einsum("ij,kj->ik", question.term_vectors, vectors - index.centre(width))
        rarities = np.array([term.rarity for term in question.terms[: len(closeness)]])
        nearest = closeness.max(axis=0)
        missing = rarities / rarities.sum() @ (closeness * ~held[: len(closeness)])
    return {
        "echoes the item before": echo,
        "nearest single word": nearest,
        "near the words it lacks": missing,
    }


def _of_form(index: Index, question: Question, at: Positions, voices: NDArray) -> dict[str, NDArray]:
    has = {trait: index["traits"][at] & trait > 0 for trait in Trait}
    # What others say of someone who is not there counts as their own word, and so may an unknown voice.
    for_them = _among(at, question.naming) & ~np.isin(voices, question.speakers).any(axis=0)
    for_them |= (voices[SELF] == 0) & bool(question.speakers)
    by_named = np.isin(voices[SELF], question.speakers) | for_them
    return {
        "said by someone named": by_named,
        "said by the first one named": np.isin(voices[SELF], question.first_speaker) | for_them,
        "said by them of themselves": by_named & has[Trait.OF_SELF],
        "length": np.log(np.clip(index["length"][at], 10, 400)),
        "asks": has[Trait.ASKS],
        "holds a name or number": has[Trait.NAMES],
        "holds the name asked for": has[Trait.NAMES] & language.asks_for_a_name(question.text),
        "holds a time": has[Trait.DATED],
        "holds the time asked for": has[Trait.DATED] & language.asks_when(question.text),
    }


def _of_time(index: Index, question: Question, at: Positions) -> dict[str, NDArray]:
    time = index["time"][at]
    away = np.full(len(at), np.inf)
    if period := question.period:
        away = np.maximum(np.maximum(time - period.end, period.start - time), 0)
    near = np.exp(-away / WEEK)
    return {
        "said in the period": away == 0,
        "said near the period": near,
        "said near it, with a time": near * (index["traits"][at] & Trait.DATED > 0),
    }
