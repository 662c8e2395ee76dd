from __future__ import annotations

import math
from collections.abc import Mapping

from config.faults import Fault
from drivers import respeaker
from drivers.xvf3000 import Parameter, Xvf3000

from .rig import Rig

TOLERANCE = 0.02  # a float is written as IEEE and read as a mantissa and an exponent

# Each differs from the tuned value and is within its range, so that a write which is ignored shows.
TRIAL = {
    Parameter.AGCONOFF: 0,
    Parameter.AGCMAXGAIN: 31.6,
    Parameter.AGCDESIREDLEVEL: 0.005,
    Parameter.HPFONOFF: 1,
    Parameter.STATNOISEONOFF_SR: 0,
    Parameter.NONSTATNOISEONOFF_SR: 0,
    Parameter.GAMMAVAD_SR: 1.5,
}


def _not_kept(chip: Xvf3000, values: Mapping[Parameter, float]) -> list[str]:
    for parameter, value in values.items():
        chip.write(parameter, value)
    return [p.name for p, value in values.items() if not math.isclose(chip.read(p), value, rel_tol=TOLERANCE)]


def test_write_and_read_back(rig: Rig) -> None:
    async def exercise() -> list[str]:
        with respeaker.control_link() as chip:
            return _not_kept(chip, TRIAL) + _not_kept(chip, respeaker.DSP_SETTINGS)

    rig.borrow_array()
    if lost := dict.fromkeys(rig.unless_muted(exercise())):
        raise Fault(f"The array does not keep {', '.join(lost)}", "replug it, and check its firmware")
    rig.reporter.note(f"{len(TRIAL)} parameters, with two values each")
