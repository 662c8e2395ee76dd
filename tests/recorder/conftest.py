import pytest

from tests.eyes.room import Room
from tests.recorder.flights import record
from tests.voice.home import Home


@pytest.fixture
async def home(tmp_path):
    async with Home(tmp_path).running() as home:
        await record(home)
        yield home


@pytest.fixture
async def room(tmp_path):
    async with Room(tmp_path).running() as room:
        await record(room)
        yield room
