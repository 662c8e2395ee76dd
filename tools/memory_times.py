"""Times as people and spreadsheets write them. Without a zone, a time is local."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from dateutil import parser

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-])\s?(\d{1,2})\2\s?(?:\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_HOURS_EAST = {"EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "UTC": 0, "GMT": 0, "Z": 0}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_YEARS = range(1900, 2200)


class AmbiguousDate(ValueError):
    pass


def day_comes_first(times: Iterable[str]) -> bool | None:
    """What these dates show about their order, if they agree."""
    shown = set()
    for match in filter(None, map(_DAY_AND_MONTH.search, times)):
        first, second = int(match[1]), int(match[3])
        if (first > 12) != (second > 12) or match[2] == ".":
            shown.add(second <= 12)
    return shown.pop() if len(shown) == 1 else None


def parse_time(text: str, day_first: bool | None) -> float:
    """Seconds since the epoch, or `ValueError`."""
    try:
        moment = _from_number(text) if _NUMBER.fullmatch(text) else _from_words(text, day_first)
        if moment.year not in _YEARS:
            raise ValueError(text)
        return moment.timestamp()
    except (ArithmeticError, OSError) as error:
        raise ValueError(text) from error


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if text.isdigit() and len(text) in (8, 12, 14) and text[:2] in ("19", "20"):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 20_000 < number < 80_000:  # a spreadsheet's count of days
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError(text)
    while number > 1e11:  # milliseconds or finer
        number /= 1000
    return datetime.fromtimestamp(number).astimezone()


def _from_words(text: str, day_first: bool | None) -> datetime:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    if numeric := _DAY_AND_MONTH.search(text):
        first, second = int(numeric[1]), int(numeric[3])
        if day_first is None and first != second and max(first, second) <= 12:
            raise AmbiguousDate(text)
    # dateutil reads `UTC+2` as two hours west, the POSIX way, which is not what people mean.
    text = re.sub(r"\s*\b(?:UTC|GMT)(?=[+-]\d)", " ", text)
    one, other = (
        parser.parse(text, default=default, dayfirst=bool(numeric and day_first), tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:  # part of the date was left out
        raise ValueError(text)
    return one


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _HOURS_EAST:
        raise ValueError(name)
    return _HOURS_EAST[name] * 3600
