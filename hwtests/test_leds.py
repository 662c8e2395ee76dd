from __future__ import annotations

import pytest

from config.faults import Fault
from drivers import respeaker
from drivers.xvf3000 import Ring

from .rig import MUTED, Rig

BRIGHTNESS = 16
COLOURS = {"red": (255, 0, 0, 0), "green": (0, 255, 0, 0), "blue": (0, 0, 255, 0)}


def test_colours(rig: Rig) -> None:
    """The ring cannot be read back, so a person looks."""
    rig.borrow_array()
    with respeaker.control_link() as chip:
        for name, colour in COLOURS.items():
            if rig.borrower.muted:  # the ring is red for that, and stays so
                pytest.skip(MUTED)
            chip.light(Ring.BRIGHTNESS, (BRIGHTNESS,))
            chip.light(Ring.COLOUR, colour)
            try:
                seen = rig.reporter.confirms(f"Are all twelve lights {name}?")
            finally:
                if not rig.borrower.muted:
                    chip.light(Ring.COLOUR, (0, 0, 0, 0))
            if not seen:
                raise Fault(f"The ring does not show {name}", "replug the array; if that fails, replace it")
    rig.reporter.note(f"Seen: {', '.join(COLOURS)}")
