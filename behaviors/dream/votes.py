"""Which profiles are one person, by the votes of up to three face models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.jury import Juror
from models.sight import Vector, unit
from store import portraits
from store.portraits import Profile

VOTES_TO_MERGE = 2
MOST_PAIRS = 50


@dataclass(frozen=True)
class Pair:
    into: Profile  # the one with the fuller name, or else the one known longer
    other: Profile
    similarities: tuple[tuple[str, float], ...]  # by model
    votes: int
    contested: bool = False  # one of them is as like a third, who cannot be the other

    @property
    def is_certain(self) -> bool:
        return self.votes >= VOTES_TO_MERGE and not self.contested

    @property
    def reason(self) -> str:
        each = ", ".join(f"{name} {similarity:.2f}" for name, similarity in self.similarities)
        return f"{self.votes} of {len(self.similarities)} voted for it ({each})"


def template(samples: Sequence[tuple[float, bytes]]) -> Vector:
    """The mean of a profile's faces, each weighted by its quality."""
    return unit(np.sum([quality * np.frombuffer(vector, np.float32) for quality, vector in samples], axis=0))


def pairs(jurors: Sequence[Juror]) -> list[Pair]:
    """A read of the store: the pairs that may be one person and were not outvoted, likeliest first."""
    profiles = [each for each in portraits.profiles() if all(juror.key in each.samples for juror in jurors)]
    if not (jurors and profiles):
        return []
    templates = [np.array([template(each.samples[juror.key]) for each in profiles]) for juror in jurors]
    similarity = np.array([matrix @ matrix.T for matrix in templates])
    votes = np.triu((similarity >= np.reshape([juror.threshold for juror in jurors], (-1, 1, 1))).sum(0), 1)
    strength = votes + similarity.mean(0) / 2
    found = []
    for first, second in sorted(np.argwhere(2 * votes >= len(jurors)), key=lambda at: -strength[tuple(at)]):
        into, other = sorted((profiles[first], profiles[second]), key=lambda each: -len(each.name))
        if not portraits.are_apart(into.id, other.id):
            scores = zip((juror.name for juror in jurors), similarity[:, first, second].tolist(), strict=True)
            found.append(Pair(into, other, tuple(scores), int(votes[first, second])))
        if len(found) == MOST_PAIRS:
            break
    return [replace(pair, contested=_is_contested(pair, found)) for pair in found]


def _is_contested(pair: Pair, found: Sequence[Pair]) -> bool:
    ends = {pair.into.id, pair.other.id}
    rivals = (ends ^ {each.into.id, each.other.id} for each in found if each.votes >= VOTES_TO_MERGE)
    return any(len(rival) == 2 and portraits.are_apart(*rival) for rival in rivals)
