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
    vector: Vector, gallery: Sequence[Exemplar], limits: IdentitySettings, elsewhere: Collection[str] = ()
) -> Recognition:
    """`elsewhere` are the entities that this person cannot be, because both were in view."""
    near = ranked(vector, gallery)
    # Doubt favours privacy, but someone who is clearly known is not erased for a passing resemblance.
    private_from = max(limits.match_threshold, near[0].similarity - limits.match_margin if near else 0)
    if any(each.exemplar.profile is None and each.similarity >= private_from for each in near):
        return Recognition("private")
    if not near or near[0].similarity < limits.match_threshold - limits.match_margin:
        return Recognition("new")
    best, runner_up = near[0], near[1].similarity if near[1:] else -1
    sure = best.similarity >= max(limits.match_threshold, runner_up + limits.match_margin)
    free = best.exemplar.profile not in _profiles_of(elsewhere, gallery)
    return Recognition("known" if sure and free else "unsure", best)


def lookalike(
    vector: Vector, gallery: Sequence[Exemplar], threshold: float, elsewhere: Collection[str] = ()
) -> Nearest | None:
    """The thing that this may be. Where identical things are known to exist, looks cannot say which it is."""
    alike = [each for each in ranked(vector, gallery) if each.similarity >= threshold]
    ruled_out = _profiles_of(elsewhere, gallery) | {each.profile for each in gallery if each.has_twin}
    return alike[0] if alike and not any(each.exemplar.profile in ruled_out for each in alike) else None


def _profiles_of(entities: Collection[str], gallery: Iterable[Exemplar]) -> set[str | None]:
    return {each.profile for each in gallery if each.entity in entities or each.profile in entities}
