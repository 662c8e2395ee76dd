import pytest

from tests.mind.week import Household


@pytest.fixture
async def home(tmp_path):
    async with Household(tmp_path / "data").running() as home:
        yield home
