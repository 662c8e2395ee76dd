"""The eyes against their targets. The models are those of the user's settings, or of `EGG_CONFIG`."""

from __future__ import annotations

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from config.loading import find_settings, load_settings
from models import lenses

from .. import running
from . import vision_arrival, vision_cost, vision_quality
from .report import print_table

PARTS = (
    vision_quality.people,
    vision_arrival.noticing,
    vision_quality.bottles,
    vision_quality.faces,
    vision_quality.text,
    vision_cost.empty_room,
    vision_cost.voice,
    vision_cost.overhead,  # last, since it loads Ultralytics, which changes the environment
)


def run(shared: Path) -> list[dict[str, Any]]:
    settings = load_settings(find_settings(None))
    running.fetch(lenses.needed(settings))
    figures = []
    for part in PARTS:
        for figure in part(shared, settings):
            print(f"{figure.name}: {figure.value}", file=sys.stderr)
            figures.append(figure)
    rows = [[each.name, each.value, each.target, "" if each.met is None else each.met] for each in figures]
    print_table("Vision", ["Figure", "Value", "Target", "Met"], rows)
    return list(map(asdict, figures))
