import contextlib
import time

import pytest

from tests.dreams.night import Night


@pytest.fixture
def zone():
    with pytest.MonkeyPatch.context() as patch:

        def zone(name):
            patch.setenv("TZ", name)
            time.tzset()

        zone("UTC")
        yield zone
    time.tzset()


@pytest.fixture
async def begin(tmp_path, zone):
    async with contextlib.AsyncExitStack() as stack:

        async def begin(*lines, with_line=False, **settings):
            night = await stack.enter_async_context(Night(tmp_path / "data", **settings).running(with_line))
            await night.store.import_lines(lines)
            return night

        yield begin
