"""What happened on each local day. A day is a calendar date, however many hours it had."""

from __future__ import annotations

import functools
import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from . import galleries, identity
from .database import column, rows
from .schema import HAPPENED, SEEN

QUARTER_SECONDS = 900  # every time zone's midnight falls on a quarter of an hour
LONGEST_DAY_SECONDS = 26 * 3600

_WHO = (
    f"iif(kind IN {SEEN}, (SELECT entity_id FROM mention WHERE evidence_id = evidence.id"
    " AND role = 'about'), speaker_id)"
)
_QUARTER = f"cast(time / {QUARTER_SECONDS} + 1e8 AS int) - 100000000"  # rounds down before 1970 too


@dataclass(frozen=True)
class Day:
    date: str  # such as 2024-06-01
    items: int
    mark: str  # changes with the day's evidence, and with any merge, split or name that touches it
    ids: tuple[int, int]  # the first and the last
    times: tuple[int, int]


@dataclass(frozen=True)
class Who:
    """A person or thing, with all its aliases."""

    id: str
    is_person: bool
    name: str
    noun: str
    named_by: tuple[str, ...]  # the evidence of its name

    @property
    def called(self) -> str:
        return self.name or f"{self.noun} {self.id[-4:]}"


@dataclass(frozen=True)
class Happening:
    id: str
    kind: str
    time: float
    text: str
    label: str | None
    turn: str | None
    who: Who | None  # the speaker, or what was seen


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def calendar() -> dict[str, int]:
    """Each date on which something happened, oldest first, with its items. Far quicker than `survey`."""
    items: Counter[str] = Counter()
    for quarter, count in rows(
        f"SELECT {_QUARTER}, count(*) FROM evidence WHERE {HAPPENED} GROUP BY 1 ORDER BY 1"
    ):
        items[_date(quarter)] += count
    return items


def survey(between: tuple[str, str] | None = None) -> list[Day]:
    """Every day on which something happened, or those between two dates, oldest first."""
    who, by_date = _directory(), defaultdict(list)
    since, until = [datetime.fromisoformat(date).timestamp() for date in between or ()] or (
        -math.inf,
        math.inf,
    )
    for quarter, *rest in rows(
        f"SELECT {_QUARTER}, {_WHO}, count(*), min(id), max(id), sum(id) FROM evidence"
        f" WHERE time >= ? AND time < ? AND {HAPPENED} GROUP BY 1, 2 ORDER BY 1, 2",
        *(since, until + LONGEST_DAY_SECONDS),
    ):
        if not between or _date(quarter) <= between[1]:
            by_date[_date(quarter)].append((quarter * QUARTER_SECONDS, *rest))
    days = []
    for date, groups in by_date.items():
        starts, entities, counts, firsts, lasts, sums = zip(*groups, strict=True)
        mark = digest(counts, sums, list(map(who, entities)))
        times = (starts[0], starts[-1] + QUARTER_SECONDS)
        days.append(Day(date, sum(counts), mark, (min(firsts), max(lasts)), times))
    return days


def happenings(day: Day) -> list[Happening]:
    who = _directory()
    found = rows(
        f"SELECT id, kind, time, text, label, turn, {_WHO} FROM evidence"
        f" WHERE id BETWEEN ? AND ? AND time >= ? AND time < ? AND {HAPPENED} ORDER BY time, id",
        *(*day.ids, *day.times),
    )
    return [
        Happening(str(id), kind, time, text, label, turn, who(entity))
        for id, kind, time, text, label, turn, entity in found
    ]


def picture_of(entities: list[str]) -> str | None:
    """The id of the first portrait of any of them."""
    first = column(
        "SELECT min(evidence_id) FROM sample WHERE entity_id IN (SELECT value FROM json_each(?))",
        json.dumps(entities),
    )[0]
    return first and str(first)


def _date(quarter: int) -> str:
    return datetime.fromtimestamp(quarter * QUARTER_SECONDS).date().isoformat()


def _directory() -> Callable[[str | None], Who | None]:
    described = functools.cache(_describe)
    return functools.cache(lambda entity: entity and described(identity.canonical(entity)))


def _describe(profile: str) -> Who:
    label, kind = (
        galleries.labels([profile])[profile],
        column("SELECT kind FROM entity WHERE id = ?", profile),
    )
    named_by = column(
        "SELECT cast(min(evidence_id) AS text) FROM claim WHERE key IS NOT NULL AND value = ?"
        " AND subject_id IN (SELECT value FROM json_each(?)) GROUP BY value",
        *(label.name, json.dumps(identity.group(profile))),
    )
    return Who(profile, kind == [identity.PERSON], label.name, label.noun or kind[0], tuple(named_by))
