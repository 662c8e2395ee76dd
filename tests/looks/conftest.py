import pytest

from tests.looks.internet import Internet
from tests.looks.server import SeeingServer
from tests.running import Egg


@pytest.fixture
async def internet():
    async with Internet().serving() as internet:
        yield internet


@pytest.fixture
def stopped_egg(tmp_path):
    egg = Egg(tmp_path, SeeingServer())
    yield egg
    egg.stop()
    egg.models.close()
