"""Times that a person or a model types."""

import contextlib
from datetime import datetime

import pytest
from hypothesis import example, given

from behaviors.remind.wishes import parse_due
from config.faults import UsageFault
from store.world.moments import moment_in
from tests.fuzz.spoiling import made_of

NOW = datetime(2027, 3, 14, 12).timestamp()
TIMES = made_of(
    *"019:-.+ Teh²",
    *(
        "9999-12-31 23:59",
        "0001-01-01 00:00",
        "2027-03-14",
        "-23:00",
        "+23:00",
        "+99",
        "9" * 30,
        "inf",
        "nan",
    ),
    *("in ", " minutes", " weeks ago", "tomorrow", "yesterday ", "pm", "May"),
    most=6,
)


@pytest.mark.filterwarnings("ignore:tzname")
@given(TIMES)
@example("1:" + "9" * 30)
def test_a_reminder_is_not_in_the_past_or_is_refused(text):
    with contextlib.suppress(UsageFault):
        assert parse_due(text, NOW) >= NOW


@given(TIMES)
@example("9999-12-31 23:59-23:00")
def test_a_moment_is_on_the_calendar_or_refused(text):
    with contextlib.suppress(UsageFault):
        assert datetime.fromtimestamp(moment_in(text, NOW)).astimezone()
