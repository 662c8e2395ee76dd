"""The little English that ranking needs: which words carry meaning, and what form a sentence has."""

from __future__ import annotations

import enum
import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")

STOPWORDS = frozenset(
    """a about after again all also am an and any are as at be been before being both but by can could d did
    do does doing don for from had has have having he her here hers him his how i if in into is it its just ll
    m may me might more most my no not of on or other our out over please re s she should so some such t than
    that the their them then there these they this those to too up us ve very was we were what when where
    which while who whom whose why will with would you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


def content_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(words(text)) if word not in STOPWORDS]


class Trait(enum.IntFlag):
    ASKS = 1  # it ends with a question
    ONLY_ASKS = 2  # and states nothing


def traits(text: str) -> int:
    found = 0
    if text.rstrip().endswith("?"):
        found |= Trait.ASKS
        if not re.search(r"[.!]\s", text):
            found |= Trait.ONLY_ASKS
    return int(found)
