from __future__ import annotations

from collections.abc import Generator

import pytest

from config.faults import Fault
from config.loading import find_settings, load_settings
from config.settings import Settings


@pytest.fixture(scope="session")
def settings() -> Settings:
    return load_settings(find_settings(None))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """A device's fault is reported as its one sentence."""
    try:
        return (yield)
    except Fault as fault:
        raise pytest.fail.Exception(str(fault), pytrace=False) from None
