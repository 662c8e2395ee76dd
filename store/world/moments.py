"""A past moment, as a person or a model writes it."""

from __future__ import annotations

import contextlib
import re
from datetime import datetime, timedelta

from dateutil import parser

from config.faults import UsageFault

_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?|an?) ?(second|minute|hour|day|week)s? ago")
_CLOCK = re.compile(
    r"(yesterday,? |today,? )?(?:at )?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\d\d?(?= ?[ap]))( ?[ap]\.?m\.?)?"
)
_SLACK = timedelta(minutes=10)  # a replay's clock may have run ahead


def moment_in(text: str, now: float) -> float:
    """A time of day means the last time that it came."""
    said, present = " ".join(text.lower().split()), datetime.fromtimestamp(now)
    with contextlib.suppress(ValueError, OverflowError):
        if ago := _AGO.fullmatch(said):
            amount = 1 if ago[1].isalpha() else float(ago[1])
            return datetime.fromtimestamp(
                now - timedelta(**{f"{ago[2]}s": amount}).total_seconds()
            ).timestamp()
        if clock := _CLOCK.fullmatch(said):
            midnight = present.replace(hour=0, minute=0, second=0, microsecond=0)
            moment = parser.parse(clock[2] + (clock[3] or ""), default=midnight)
            earlier = said.startswith("yesterday") or (not clock[1] and moment > present + _SLACK)
            return (moment - timedelta(days=earlier)).timestamp()
        if re.match(r"\d{4}-", said):
            return parser.isoparse(said.upper()).astimezone().timestamp()
    raise UsageFault("That is not a time", "write it as 14:05, as 2024-05-08 14:05:30, or as 10 minutes ago")
