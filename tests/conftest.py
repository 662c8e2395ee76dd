import logging
import shutil
import sys
from logging.handlers import BufferingHandler

import pytest
from hypothesis import settings

from tests.fakes.model_server import ModelServer
from tests.running import Egg
from tests.shared import shared

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def leaf_defects():
    """The tree outlives a leaf that raises, but a test must not."""
    handler, logger = BufferingHandler(1000), logging.getLogger("behaviors.nodes")
    logger.addHandler(handler)
    yield handler.buffer
    logger.removeHandler(handler)
    assert [record.getMessage() for record in handler.buffer] == []


@pytest.fixture
def stopped_egg(tmp_path):
    """Set up with scripted model servers, and not started."""
    egg = Egg(tmp_path, ModelServer())
    yield egg
    egg.stop()
    egg.models.close()


@pytest.fixture
def egg(stopped_egg):
    return stopped_egg.start()


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(shared("rig"))
    if not shutil.which("pulseaudio"):
        pytest.skip("needs PulseAudio")
    return __import__("voice_bench")


@pytest.fixture
def room(rig):
    """Real ALSA devices with no sound card."""
    with rig.Room() as room:
        yield room
