"""The narratives of days. Each is derived from all that its author read, and is forgotten with any of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import days, lineage
from . import dream_schema as tables
from .conclusions import conclude
from .database import column, insert, rows
from .days import Day
from .ledger import Ledger


class Section:
    """The kinds of passage."""

    ARC = "arc"
    EPISODE = "episode"
    THEME = "theme"
    DOUBT = "doubt"
    THREAD = "thread"
    POLICY = "policy"
    LOOKUP = "lookup"  # the record of a tool call


@dataclass(frozen=True)
class Passage:
    section: str
    text: str
    cites: tuple[str, ...] = ()  # ids of evidence


@dataclass(frozen=True)
class Chapter:
    day: str
    part: int  # from 1
    time: float
    author: str
    summary: str
    passages: tuple[Passage, ...]
    id: str = ""  # of its evidence, once it is stored

    def texts(self, *sections: str) -> list[str]:
        return [passage.text for passage in self.passages if passage.section in sections]


@dataclass(frozen=True)
class Basis:
    """What a chapter was written from."""

    day: Day
    digests: tuple[str, ...]  # of each of the day's parts
    sources: tuple[str, ...]
    involved: tuple[str, ...]


def keep(ledger: Ledger, chapter: Chapter, basis: Basis) -> str:
    """It takes the place of the earlier narrative of that part."""
    evidence = conclude(
        ledger,
        tables.CHAPTER,
        chapter.time,
        chapter.summary,
        basis.sources,
        basis.involved,
        label=chapter.day,
    )
    rows("UPDATE chapter SET shown = 0 WHERE day = ? AND part = ?", chapter.day, chapter.part)
    insert(
        tables.Chapter,
        evidence=evidence,
        day=chapter.day,
        part=chapter.part,
        parts=len(basis.digests),
        digest=basis.digests[chapter.part - 1],
        mark=basis.day.mark,
        author=chapter.author,
        shown=True,
    )
    for passage in chapter.passages:
        row = insert(tables.Passage, evidence=evidence, section=passage.section, text=passage.text)
        for cited in passage.cites:
            insert(tables.Citation, passage=row, cited=int(cited))
    unused = (
        "SELECT evidence_id FROM chapter WHERE NOT shown"
        " AND NOT EXISTS (SELECT 1 FROM derivation WHERE source_id = chapter.evidence_id)"
    )
    if replaced := column(unused):
        lineage.erase(ledger, replaced)
    return str(evidence)


def confirm(ledger: Ledger, day: Day, digests: Sequence[str]) -> list[int]:
    """Mark the parts whose lines have not changed as up to date, and return the numbers of the others."""
    rows("UPDATE chapter SET shown = 0 WHERE day = ? AND part > ?", day.date, len(digests))
    told = dict(rows("SELECT part, digest FROM chapter WHERE day = ? AND shown", day.date))
    untold = []
    for part, digest in enumerate(digests, 1):
        if told.get(part) == digest:
            sql = "UPDATE chapter SET mark = ?, parts = ? WHERE day = ? AND part = ? AND shown"
            rows(sql, day.mark, len(digests), day.date, part)
        else:
            untold.append(part)
    return untold


def history(between: tuple[str, str] | None = None) -> list[tuple[Day, bool]]:
    """Every day, oldest first, and whether its narrative is whole and up to date."""
    whole = set(rows("SELECT day, mark FROM chapter WHERE shown GROUP BY 1, 2 HAVING count(*) = max(parts)"))
    found = {day.date: (day, (day.date, day.mark) in whole) for day in days.survey(between)}
    for date, mark in whole:
        if not between or between[0] <= date <= between[1]:  # all its evidence may have expired
            found.setdefault(date, (Day(date, 0, mark, (0, 0), (0, 0)), True))
    return [found[date] for date in sorted(found)]


def summaries() -> dict[str, str]:
    """How each narrated day begins."""
    sql = "SELECT day, text FROM chapter JOIN evidence ON id = evidence_id WHERE shown ORDER BY part DESC"
    return dict(rows(sql))


def of_day(date: str) -> list[Chapter]:
    return _chapters("shown AND day = ? ORDER BY part", date)


def latest(limit: int) -> list[Chapter]:
    """Newest day first."""
    return _chapters("shown ORDER BY day DESC, part DESC LIMIT ?", limit)


def _chapters(condition: str, *parameters: object) -> list[Chapter]:
    found = rows(
        "SELECT day, part, time, author, text, id FROM chapter JOIN evidence ON id = evidence_id"
        f" WHERE {condition}",
        *parameters,
    )
    return [
        Chapter(day, part, time, author, text, _passages(id), str(id))
        for day, part, time, author, text, id in found
    ]


def _passages(evidence: int) -> tuple[Passage, ...]:
    cites = "SELECT cast(cited_id AS text) FROM citation WHERE passage_id = ? ORDER BY id"
    found = rows("SELECT id, section, text FROM passage WHERE evidence_id = ? ORDER BY id", evidence)
    return tuple(Passage(section, text, tuple(column(cites, id))) for id, section, text in found)
