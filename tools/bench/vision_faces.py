"""Whether strangers are ever taken for one person, when labelled faces arrive in any order."""

from __future__ import annotations

import asyncio
import itertools
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from behaviors.sense import matching
from config.settings import IdentitySettings, Settings
from models import lenses, weights
from models.sight import Vector
from store.galleries import Exemplar

from .vision_quality import Figure, photo, table
from .vision_stand_ins import DlibFaces

ORDERS = 100
_Faces = list[tuple[str, Vector]]  # whose, and its vector


def faces(shared: Path, settings: Settings) -> Iterator[Figure]:
    """Without the face models, dlib's stands in. The limits in the settings do not suit its scale."""
    truth = {
        shared / "data/faces" / row["file"]: row["identity"]
        for row in table(shared / "data/faces/labels.tsv")
    }
    limits, people = settings.identity, set(truth.values())

    async def find(finder: lenses.Faces | DlibFaces) -> _Faces:
        return [
            (who, face.vector)
            for path, who in truth.items()
            for face in await finder.faces(photo(path))
            if face.quality >= matching.GOOD_FACE
        ]

    async def find_with_ours() -> _Faces:
        async with lenses.Faces(limits.face_model) as finder:
            return await find(finder)

    if all(map(weights.is_present, (lenses.FACE_FINDER, limits.face_model))):
        value, met = _score(asyncio.run(find_with_ours()), dict.fromkeys(people, limits))
        yield Figure(f"Faces, by {limits.face_model}", value, "no false merge", met)
        return
    found = asyncio.run(find(DlibFaces()))
    value, met = _score(found, {who: _learnt([each for each in found if each[0] != who]) for who in people})
    yield Figure("Faces, by dlib, with limits from the other people", value, "no false merge", met)
    published = IdentitySettings(match_threshold=DlibFaces.published_threshold, match_margin=0)
    yield Figure(
        "The same, at dlib's published threshold", _score(found, dict.fromkeys(people, published))[0]
    )


def _learnt(found: _Faces) -> IdentitySettings:
    """The threshold is midway between the likest strangers and one person's least alike faces."""
    pairs = [(a == b, float(one @ other)) for (a, one), (b, other) in itertools.combinations(found, 2)]
    strangers = max(similarity for same, similarity in pairs if not same)
    themselves = min(similarity for same, similarity in pairs if same)
    margin = abs(themselves - strangers) / 2
    return IdentitySettings(match_threshold=strangers + margin, match_margin=margin)


def _score(found: _Faces, limits: Mapping[str, IdentitySettings]) -> tuple[str, bool]:
    """The mean outcomes of an order. Never recognising anyone does not count as meeting the target."""
    orders = (random.Random(seed).sample(found, len(found)) for seed in range(ORDERS))
    outcomes = Counter(outcome for order in orders for outcome in _meetings(order, limits))
    means = ", ".join(f"{kind} {outcomes[kind] / ORDERS:g}" for kind in ("new", "known", "unsure", "false"))
    return f"{len(found)} faces: {means}", bool(outcomes["known"]) and not outcomes["false"]


def _meetings(found: _Faces, limits: Mapping[str, IdentitySettings]) -> Iterator[str]:
    """Each face meets the gallery that the earlier ones have made."""
    gallery: list[Exemplar] = []
    owners: dict[str | None, str] = {}
    for number, (who, vector) in enumerate(found):
        met = matching.recognise(vector, gallery, limits[who])
        profile = met.nearest.exemplar.profile if met.nearest else str(number)
        yield "false" if met.kind == "known" and owners[profile] != who else met.kind
        if met.kind != "unsure":
            owners.setdefault(profile, who)
            gallery.append(Exemplar("", str(number), profile, False, vector.tobytes()))
