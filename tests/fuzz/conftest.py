"""Seeded and quick. For a long run with new seeds: `pytest tests/fuzz --hypothesis-profile long`."""

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "long", max_examples=3000, derandomize=False, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Written again for each example."""
    return tmp_path_factory.mktemp("fuzz") / "given"
