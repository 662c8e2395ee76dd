"""The pictures that go when a private zone is drawn, since they may show what it now hides."""

from __future__ import annotations

from . import lineage
from .database import column
from .ledger import Ledger
from .photo_schema import FRAME
from .recordings import RECORDING
from .schema import Kind
from .world.schema import SNAPSHOT

_OF_ANY_CAMERA = (FRAME, Kind.PROPOSAL, RECORDING)
_OF_ITS_SOURCES_CAMERA = (SNAPSHOT, Kind.CROP)


def erase_pictures(ledger: Ledger, camera: str) -> None:
    """Only raw media, which retention would take within days. A profile's own pictures stay with it."""
    doomed = column(
        f"SELECT id FROM evidence AS picture WHERE kind IN {_OF_ANY_CAMERA}"
        f" OR kind IN {_OF_ITS_SOURCES_CAMERA} AND EXISTS (SELECT 1 FROM derivation"
        " JOIN evidence AS source ON source.id = derivation.source_id"
        " WHERE evidence_id = picture.id AND source.label = ?)",
        camera,
    )
    lineage.erase(ledger, doomed)
