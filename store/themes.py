"""Themes join the days whose narratives use the same words for them."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from . import days, identity
from .chapters import Section
from .database import column, rows
from .dream_schema import RETRACTION
from .graph import Graph, Link, Node
from .language import content_words
from .ledger import Ledger

DAY, THEME = "day", "theme"  # kinds of node, which also begin their ids
MOST_DAYS_DRAWN = 60


@dataclass(frozen=True)
class Theme:
    key: str  # holds none of its words, so a retraction keeps nothing that should be forgotten
    label: str
    days: tuple[str, ...]  # newest first
    chapters: tuple[str, ...]
    retracted: bool


def key_of(label: str) -> str:
    return days.digest(sorted({word.removesuffix("s") for word in content_words(label)}) or label)


def themes() -> list[Theme]:
    """Those that join the most days first."""
    retracted = set(column("SELECT label FROM evidence WHERE kind = ?", RETRACTION))
    uses = defaultdict(list)
    for use in rows(
        "SELECT text, day, cast(evidence_id AS text) FROM passage JOIN chapter USING (evidence_id)"
        " WHERE shown AND section = ? ORDER BY day DESC, part DESC",
        Section.THEME,
    ):
        uses[key_of(use[0])].append(use)
    found = []
    for key, each in uses.items():
        labels, dates, chapters = zip(*each, strict=True)
        found.append(Theme(key, labels[0], tuple(dict.fromkeys(dates)), chapters, key in retracted))
    return sorted(found, key=lambda theme: -len(theme.days))


def retract(ledger: Ledger, time: float, key: str) -> None:
    """Its ties go, in later narratives too. The chapters and their evidence stay."""
    ledger.evidence(RETRACTION, time, "", label=key)


def restore(ledger: Ledger, key: str) -> None:
    rows("DELETE FROM evidence WHERE kind = ? AND label = ?", RETRACTION, key)


def around(entities: Collection[str]) -> Graph:
    """The latest narrated days that any of these took part in, with their themes."""
    shown = functools.cache(identity.canonical)
    nodes: dict[str, Node] = {}
    links: dict[tuple[str, str], Link] = {}
    for date, time, chapter, entity in rows(
        "SELECT day, time, cast(id AS text), entity_id FROM chapter JOIN evidence ON id = chapter.evidence_id"
        " JOIN mention ON mention.evidence_id = id WHERE shown"
        " AND day IN (SELECT DISTINCT day FROM chapter WHERE shown ORDER BY day DESC LIMIT ?)",
        MOST_DAYS_DRAWN,
    ):
        if (entity := shown(entity)) in entities:
            day = f"{DAY}={date}"
            nodes[day] = Node(day, DAY, date, time)
            links[entity, day] = Link(entity, day, "took part in", 1, chapter)
    for theme in themes():
        id = f"{THEME}={theme.key}"
        for day in (f"{DAY}={date}" for date in theme.days):
            if day in nodes and not theme.retracted:
                nodes.setdefault(id, Node(id, THEME, theme.label, nodes[day].last_seen))
                links[day, id] = Link(day, id, "was about", 1, theme.chapters[0])
    return Graph(tuple(nodes.values()), tuple(links.values()), False)
