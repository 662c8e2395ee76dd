from dataclasses import replace

import pytest

from tools.bench.month import LEVEL, Day, Plan, judge, live

DISK = "Disk at its fullest, MB"
STEADY = Day(250, 150_000, 10, 24, 0.3, 5, 15, 15, 7, 20, 0, 50, 1, 2, 0)


def missed(plan, days):
    return [verdict.figure for verdict in judge(plan, days) if not verdict.met]


def test_a_few_days_leave_nothing_behind():
    """Durations are not judged here, nor memory while it is still settling."""
    plan = Plan(days=3, visits=3, passers_by=0, quota_megabytes=10, raw_media_hours=30, unnamed_days=0.5)
    days = list(live(plan))
    unjudged = {LEVEL[name][0] for name in ("resident_mb", "reply_ms", "cpu_seconds")}
    assert len(days) == 3 and set(missed(plan, days)) <= unjudged, days


@pytest.mark.parametrize("name", LEVEL)
def test_a_figure_that_grows_by_a_fiftieth_a_day_is_not_level(name):
    days = [replace(STEADY, **{name: getattr(STEADY, name) * (1 + day / 50)}) for day in range(30)]
    assert missed(Plan(), days) == [LEVEL[name][0]]


def test_a_month_in_which_nothing_bites_or_the_disk_overflows_does_not_pass():
    assert missed(Plan(), [replace(STEADY, over_quota=0)] * 30) == ["Removed for room"]
    assert missed(Plan(), [STEADY] * 29 + [replace(STEADY, disk_mb=99)]) == [DISK]
