"""Programs from conda-forge; a test that cannot have one is skipped."""

import pytest

from config.faults import Fault
from tools.bench.programs import from_conda


def conda_program(program, *packages):
    try:
        return from_conda(program, *packages)
    except Fault as fault:
        pytest.skip(str(fault))
