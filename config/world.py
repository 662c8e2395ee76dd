"""Settings for the world model: how the device is built, and when it must keep quiet."""

from __future__ import annotations

import re

from pydantic import Field, field_validator

from .section import Section

_TIME = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?\s*([ap]m)?"
_HOURS = re.compile(rf"{_TIME}\s*(?:-|–|—|to)\s*{_TIME}", re.IGNORECASE)


class WorldSettings(Section):
    quiet_hours: str | None = None
    """Such as `22:00-07:00`, in local time. It then speaks only to answer."""
    camera_spacing_degrees: float = Field(default=60, ge=0, le=180)
    """Between neighbouring cameras that have no `yaw_degrees`. The first is rightmost."""
    field_of_view_degrees: float = Field(default=60, ge=10, le=170)
    """From the left edge of an upright picture to the right."""
    microphone_front_degrees: float = Field(default=0, ge=-360, le=360)
    """The direction of sound that is straight ahead of the device."""
    microphone_clockwise: bool = False
    """Whether directions of sound rise clockwise, seen from above."""

    @field_validator("quiet_hours")
    @classmethod
    def _a_range(cls, hours: str | None) -> str | None:
        if hours is not None and len(set(_minutes(hours))) < 2:
            raise ValueError("give two different times, such as 22:00-07:00")
        return hours

    def is_quiet_at(self, hour: int, minute: int) -> bool:
        if self.quiet_hours is None:
            return False
        start, end = _minutes(self.quiet_hours)
        return (60 * hour + minute - start) % 1440 < ((end - start) % 1440 or 1440)


def _minutes(hours: str) -> list[int]:
    """Of the day, at which they start and end; empty if they are not a range."""
    parts = found.groups("") if (found := _HOURS.fullmatch(hours.strip())) else ()
    return [
        60 * (int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)) + int(minute or 0)
        for hour, minute, half in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
