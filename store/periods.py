"""The stretch of time that a question names, in local time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "last": 1, "this": 0}
_DAY = r"\d{1,2}(?!\d)"
_ORDINAL = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"

_ISO = re.compile(rf"\b(?P<year>{_YEAR})-(?P<month>\d\d)-(?P<day>\d\d)\b")
_WRITTEN = re.compile(
    rf"\b(?:(?P<day>{_DAY}){_ORDINAL} (?:of )?|(?P<lead>in |of |during ))?(?P<month>{_MONTH})\b"
    rf"(?: (?P<day_after>{_DAY}){_ORDINAL})?(?:,? ?(?P<year>{_YEAR}))?"
)
_WHOLE_YEAR = re.compile(rf"\b(?:in|of|during|summer|winter|spring|autumn|fall) ({_YEAR})\b")
_AGO = re.compile(
    r"\b(?:(\d{1,2}|a|one|two|three|four|five|six) (day|week|month|year)s? ago"
    r"|(last|this) (week|month|year))\b"
)
_NEAR_DAY = re.compile(
    rf"\b(?:today|this (?:morning|afternoon|evening)|(yesterday|last night)"
    rf"|(?:last|on) ({'|'.join(_WEEKDAYS)}))\b"
)


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    words: str  # as the question has them, in lower case


def period_in(question: str, now: float) -> Period | None:
    question = question.lower()
    today = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in (
        (_ISO, _iso),
        (_WRITTEN, _written),
        (_WHOLE_YEAR, _year),
        (_AGO, _ago),
        (_NEAR_DAY, _day),
    ):
        for match in pattern.finditer(question):
            try:
                start, unit = read(match, today)
            except ValueError:  # such as 31 February
                continue
            return Period(start.timestamp(), (start + _units(unit, 1)).timestamp(), match[0])
    return None


def _units(unit: str, count: int) -> relativedelta:
    return relativedelta(**{f"{unit}s": count})


def _iso(match: re.Match[str], today: datetime) -> tuple[datetime, str]:
    return datetime.fromisoformat(match[0]), "day"


def _written(match: re.Match[str], today: datetime) -> tuple[datetime, str]:
    day = match["day"] or match["day_after"]
    if not (day or match["year"] or match["lead"]):
        raise ValueError("alone, may and march are verbs, and April and June are people")
    month = _MONTH.split("|").index(match["month"]) + 1
    start = datetime(int(match["year"] or today.year), month, int(day or 1))
    if start > today and not match["year"]:
        start -= _units("year", 1)
    return start, "day" if day else "month"


def _year(match: re.Match[str], today: datetime) -> tuple[datetime, str]:
    return datetime(int(match[1]), 1, 1), "year"


def _ago(match: re.Match[str], today: datetime) -> tuple[datetime, str]:
    count, unit = match[1] or match[3], match[2] or match[4]
    starts = {
        "day": today,
        "week": today - timedelta(days=today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }
    return starts[unit] - _units(unit, _COUNTS[count] if count in _COUNTS else int(count)), unit


def _day(match: re.Match[str], today: datetime) -> tuple[datetime, str]:
    days = (today.weekday() - _WEEKDAYS.index(match[2]) - 1) % 7 + 1 if match[2] else int(bool(match[1]))
    return today - timedelta(days=days), "day"
