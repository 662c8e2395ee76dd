"""The eyes against their targets. The models are those of the user's settings, or of `EGG_CONFIG`."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from config.loading import find_settings, load_settings
from models import lenses

from .. import running
from . import vision_arrival, vision_cost, vision_faces, vision_quality
from .report import print_table
from .vision_quality import Figure

# What these find does not depend on the load, so they share their minutes with the empty room.
UNTIMED = (vision_quality.people, vision_quality.bottles, vision_faces.faces, vision_quality.text)
# Ultralytics changes the environment of the process that loads it, so `overhead` comes last.
TIMED = (vision_arrival.noticing, vision_cost.voice, vision_cost.overhead)


def run(shared: Path) -> list[dict[str, Any]]:
    settings = load_settings(find_settings(None))
    running.fetch(lenses.needed(settings))
    figures, began = [], time.monotonic()

    def note(found: Iterable[Figure]) -> None:
        for figure in found:
            print(f"{time.monotonic() - began:4.0f} s  {figure.name}: {figure.value}", file=sys.stderr)
            figures.append(figure)

    with vision_cost.empty_room(shared, settings) as at_rest:
        for part in UNTIMED:
            note(part(shared, settings))
        note([at_rest()])
    for part in TIMED:
        note(part(shared, settings))
    rows = [[each.name, each.value, each.target, "" if each.met is None else each.met] for each in figures]
    print_table("Vision", ["Figure", "Value", "Target", "Met"], rows)
    return list(map(asdict, figures))
