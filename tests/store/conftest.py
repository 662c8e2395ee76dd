import pytest

from models import embeddings, weights
from store.store import Store
from tests.store.helpers import FakeClock


@pytest.fixture(scope="session")
def embedder():
    weights.pull(embeddings.MODEL)
    return embeddings.MiniLM()


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
async def store(data_dir, clock):
    async with Store(data_dir, clock=clock).connect() as opened:
        yield opened
