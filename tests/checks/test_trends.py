import numpy as np
import pytest

from drivers import gauges
from tests.eyes.room import Room, person
from ui import trends
from ui.trend_charts import picture


async def test_rates_follow_the_controller_and_what_is_not_shown_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(gauges, "ROOT", tmp_path)
    async with Room(tmp_path / "data").running() as room:
        kept, began = trends.Trends(room.controller), room.clock.now()
        await room.visit(person())
        await room.type("Hello")
        kept.sample()
        seconds = room.clock.now() - began
        (gpu := tmp_path / "sys/devices/platform/gpu.0").mkdir(parents=True)
        (gpu / "load").write_text("375\n")
        kept.sample()

    def last_three(series):
        return kept.last(series, 3 * trends.SAMPLE_SECONDS, 3)

    np.testing.assert_array_equal(last_three(trends.GPU), [np.nan, np.nan, 37.5])
    assert np.isnan(last_three(trends.TEMPERATURE)).all()
    assert last_three(trends.TURNS)[1] == pytest.approx(60 / seconds) and last_three(trends.FRAMES)[1] > 0
    assert 0 < last_three(trends.MEMORY)[2] < 100 and last_three(trends.DISK)[2] > 0
    assert kept.last(trends.GPU, trends.KEPT_SECONDS, 2)[1] == 37.5  # the unknown is not averaged in


def test_the_line_breaks_where_nothing_is_known():
    assert 'd="M0,40.0h0L1,20.0M3,0.0h0"' in picture(np.array([0, 50, np.nan, 100]), 100)
