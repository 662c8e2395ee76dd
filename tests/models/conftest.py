import pytest

from tests.models.servers import KEY


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.delenv("EGG_OMNIUS_TOKEN", raising=False)
