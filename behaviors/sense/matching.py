"""Whether a face or a thing is a known one. In doubt it is not: a false merge is the worst error."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from config.settings import IdentitySettings
from models.sight import Face, Vector, unit
from store.galleries import Exemplar

GOOD_FACE = 0.75
ENROLLING_FACES = 3
CONSISTENT = 0.65


@dataclass(frozen=True)
class Nearest:
    exemplar: Exemplar
    similarity: float


@dataclass(frozen=True)
class Recognition:
    kind: Literal["new", "known", "unsure", "private"]
    nearest: Nearest | None = None


def ranked(vector: Vector, gallery: Iterable[Exemplar]) -> list[Nearest]:
    """Each profile's closest sample, best first."""
    scored = [Nearest(each, float(np.frombuffer(each.vector, np.float32) @ vector)) for each in gallery]
    best: dict[str | None, Nearest] = {}
    for each in sorted(scored, key=lambda each: -each.similarity):
        best.setdefault(each.exemplar.profile, each)
    return list(best.values())


def settled_face(faces: Sequence[Face]) -> Vector | None:
    """The mean of several looks, if they all agree."""
    if len(faces) < ENROLLING_FACES:
        return None
    agree = all(one.vector @ other.vector >= CONSISTENT for one, other in itertools.combinations(faces, 2))
    return unit(np.mean([face.vector for face in faces], axis=0)) if agree else None


def recognise(
    vector: Vector, gallery: Iterable[Exemplar], limits: IdentitySettings, elsewhere: Collection[str] = ()
) -> Recognition:
    """`elsewhere` are the profiles that this person cannot be, because both are in view."""
    near = ranked(vector, gallery)
    if any(each.exemplar.profile is None and each.similarity >= limits.match_threshold for each in near):
        return Recognition("private")
    if not near or near[0].similarity < limits.match_threshold - limits.match_margin:
        return Recognition("new")
    best, runner_up = near[0], near[1].similarity if near[1:] else -1
    sure = best.similarity >= max(limits.match_threshold, runner_up + limits.match_margin)
    return Recognition("known" if sure and best.exemplar.profile not in elsewhere else "unsure", best)


def lookalike(
    vector: Vector, gallery: Sequence[Exemplar], threshold: float, elsewhere: Collection[str] = ()
) -> Nearest | None:
    """The thing that this may be. Where identical things are known to exist, looks cannot say which it is."""
    alike = [each for each in ranked(vector, gallery) if each.similarity >= threshold]
    ruled_out = {
        each.profile
        for each in gallery
        if each.has_twin or each.entity in elsewhere or each.profile in elsewhere
    }
    return alike[0] if alike and not any(each.exemplar.profile in ruled_out for each in alike) else None
