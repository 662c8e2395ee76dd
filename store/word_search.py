"""Finding whole words in every table that holds any, with no index, so that nothing is missed."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import peewee
from ahocorasick_rs import AhoCorasick

from config.faults import UsageFault

from .database import column, db
from .language import STOPWORDS, words
from .schema import Claim, Edge, Evidence, Turn, Words
from .tables import TABLES

Search = Callable[[str], object]

_SPACED_LETTERS = r"a-z\u00c0-\u024f\u0370-\u052f"  # Latin, Greek and Cyrillic


def name_pattern(name: str) -> str:
    """Forgetting Will must not take every sentence about the future."""
    return f"(?-i:{pattern_of(name.title())})" if name.lower() in STOPWORDS else pattern_of(name)


def pattern_of(text: str, ending: str = "") -> str:
    """Whole words, so that `cat` spares `category`. Scripts without spaces match anywhere."""
    if not words(text):
        raise UsageFault("There is no word in what should be forgotten", "give a name or some words")
    text = unicodedata.normalize("NFC", text.strip())
    phrase = re.sub("['’]", "['’]", r"\s+".join(map(re.escape, text.split())))
    return f"(?<!{_like(text[0])}){phrase}{ending}(?!{_like(text[-1])})"


def _like(edge: str) -> str:
    """What would make this character the middle of a word or number."""
    return (
        r"\d"
        if edge.isdigit()
        else f"[{_SPACED_LETTERS}]"
        if re.match(f"(?i)[{_SPACED_LETTERS}]", edge)
        else "\0"
    )


def searcher(pattern: str) -> Search:
    return re.compile(pattern, re.IGNORECASE).search


def with_ids(search: Search, ids: Sequence[str]) -> Search:
    """A person has an id for each visit, and one pattern of them all would try each at every letter."""
    candidates = AhoCorasick([id.casefold() for id in ids]).find_matches_as_indexes
    confirming = functools.cache(lambda number: searcher(name_pattern(ids[number])))
    return lambda text: (
        search(text) or any(confirming(number)(text) for number, _, _ in candidates(text.casefold(), True))
    )


def holding(search: Search) -> list[int]:
    """The evidence with a match in any column of words, of any table."""
    return [
        evidence
        for table, field in _columns(Words)
        for evidence, text in db.execute(
            table.select(table._meta.fields.get("evidence", Evidence.id), field).where(
                field != "", _is_from_people(table, field)
            )
        )
        if search(text)
    ]


def _is_from_people(table: Any, field: Any) -> Any:
    """The store's own labels are not: `talk` must not take every edge that says `talked with`."""
    if table is Edge:
        return Edge.stated
    if table is Turn:
        return ~Turn.addressed
    return Claim.key.is_null() if field is Claim.attribute else field.is_null(False)


def all_that_is_kept() -> Iterator[str]:
    """Every text that the file is meant to hold, its own schema included."""
    yield from column("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
    for table, field in _columns(peewee.TextField):
        query = table.select(field).where(field != "").distinct(not isinstance(field, Words))
        yield from (text for (text,) in db.execute(query))


def _columns(kind: type[peewee.Field]) -> list[tuple[Any, Any]]:
    return [
        (table, field) for table in TABLES for field in table._meta.sorted_fields if isinstance(field, kind)
    ]
