import pytest

from tests.voice.home import Home


@pytest.fixture
async def home(tmp_path):
    async with Home(tmp_path).running() as home:
        yield home
