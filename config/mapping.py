"""The settings of the live 3D map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from .section import Section


@dataclass(frozen=True)
class Resolution:
    voxel_metres: float
    stride: int


# At the default range and `process_res`, neighbouring rays stay about half a voxel apart.
RESOLUTIONS = {
    "coarse": Resolution(0.2, 8),
    "medium": Resolution(0.1, 4),
    "fine": Resolution(0.05, 2),
    "finest": Resolution(0.025, 1),
}


class MapSettings(Section):
    enabled: bool = False
    """Keep a live [3D map](use.md#the-3d-map) of the room. Its depth model takes about 4 GB while it runs."""
    model: str = "da3metric-large"
    """`da3metric-large`, the lighter `da2metric-small`, or a folder with the files of either kind."""
    python: str | None = None
    """The `bin/python` of another virtual environment to run the model in."""
    resolution: Literal["coarse", "medium", "fine", "finest"] = "medium"
    """Voxels of 20, 10, 5 or 2.5 cm, from every 8th, 4th, 2nd or every pixel."""
    max_range_metres: float = Field(default=6, ge=1, le=12)
    """Nothing farther than this is mapped."""
    interval_seconds: float = Field(default=180, ge=1)
    """The time between two frames of one camera; up to five times this in a still, empty room."""
    max_input_width: int = Field(default=3840, ge=64, le=4096)
    """A wider frame is scaled down before it goes to the model."""
    process_res: int = Field(default=504, ge=56, le=4096)
    """The longer side of the picture that the model works on."""
    timeout_seconds: float = Field(default=90, gt=0, le=3600)
    """For one frame's depth, with loading the model."""
    min_free_megabytes: float | None = Field(default=None, ge=0)
    """Depth does not start with less memory free; 500 and three times the weights if left out."""
