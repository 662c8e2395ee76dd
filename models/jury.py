"""The face models that vote on merges. Their process lives only while a dream has portraits to show it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from config.settings import Settings

from . import weights
from .lenses import FACE_FINDER, _Lens
from .roles import Image


@dataclass(frozen=True)
class Juror:
    name: str
    model: str  # a name from the manifest, or a folder
    threshold: float  # the least similarity at which it votes for a merge

    @property
    def key(self) -> str:
        """Vectors of different models cannot be compared."""
        return f"{self.name} {Path(self.model).name}"


def jurors(settings: Settings) -> list[Juror]:
    """Those that are downloaded. The others need the first two models to find and align a face."""
    identity, dreams = settings.identity, settings.dreams
    if not (identity.enabled and weights.is_present(FACE_FINDER) and weights.is_present(identity.face_model)):
        return []
    three = (
        Juror("adaface", dreams.adaface_model, 0.62),
        Juror("sface", identity.face_model, identity.match_threshold),
        Juror("mobilefacenet", dreams.mobilefacenet_model, 0.5),
    )
    return [juror for juror in three if weights.is_present(juror.model)]


class Jury(_Lens):
    engine, side = "jury_engine:Jury", 1024

    def __init__(self, members: Sequence[Juror]) -> None:
        super().__init__("jury")
        self._members = members

    def _arguments(self) -> Sequence[object]:
        return [
            weights.folder(FACE_FINDER),
            {each.name: weights.folder(each.model) for each in self._members},
        ]

    async def judge(self, portrait: Image) -> tuple[float, dict[str, bytes]]:
        """The face's quality, and a vector under each juror's key."""
        quality, vectors = await self._show("judge", portrait)
        return quality, {each.key: vectors.get(each.name, b"") for each in self._members}
