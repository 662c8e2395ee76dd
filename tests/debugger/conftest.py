from tests.voice.conftest import home  # noqa: F401
