import pytest

from tests.looks.internet import Internet


@pytest.fixture
async def internet():
    async with Internet().serving() as internet:
        yield internet
