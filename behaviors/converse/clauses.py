"""Cutting a streamed reply into clauses, so that speech can start before the reply is written."""

from __future__ import annotations

import re

from .plain_speech import UnspokenFilter, plain

MIN_WORDS = 3  # after the first clause; a list read word by word sounds broken
MAX_WORDS = 40
MAX_CHARACTERS = 500  # some scripts put no spaces between words

_CLOSING = r"""["'”’)*_]*"""
_BREAK = re.compile(
    rf"""(?<![.,;:?!…—])[.,;:?!…—]+{_CLOSING}(?=\s)
       | (?<=[^\W\d])[,;?!]\Z   # no number or abbreviation goes on from here, so there is no need to wait
       | [。，？！]
       | \n""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(\b(dr|mr|mrs|ms|prof|st|mt|jr|sr|vs|etc|approx|fig|ft|oz|lb|[a-z])|^\s*\d{1,2}|\n\s*\d{1,2})\.\Z",
    re.IGNORECASE,
)
_WHOLE_WORD = re.compile(r"(?<!\S)\S+(?=\s)")


class Clauses:
    def __init__(self) -> None:
        self._filter = UnspokenFilter()
        self._text = ""
        self._passed_over = 0  # no break that ends by here will do
        self._words_said = 0

    def feed(self, piece: str) -> list[str]:
        self._text += self._filter.feed(piece)
        clauses = []
        while end := self._next_break():
            clauses += self._take(end)
        return clauses

    def finish(self) -> list[str]:
        return self._take(len(self._text))

    def _next_break(self) -> int | None:
        least = MIN_WORDS if self._words_said else 1
        text = self._text[:MAX_CHARACTERS]
        for mark in _BREAK.finditer(text):
            if mark.end() <= self._passed_over:
                continue
            clause = text[: mark.end()]
            long_enough = len(plain(clause).split()) >= least or mark[0] in "。，？！"
            if long_enough and not _ABBREVIATION.search(clause):
                return mark.end()
            self._passed_over = mark.end()
        words = list(_WHOLE_WORD.finditer(text))
        if len(words) < self._most_words() and len(text) < MAX_CHARACTERS:
            return None
        # The loudspeaker would run dry before the punctuation came. "3.5 km" and "Dr. Lee" stay together.
        safe = [word for word in words if word[0][-1].isalpha()]
        return (safe or words)[-1].end() if words else len(text)

    def _most_words(self) -> int:
        """What can be written and synthesised while earlier words play: several each, less a start-up."""
        return min(int(4.5 * self._words_said - 1.5), MAX_WORDS) if self._words_said else MAX_WORDS

    def _take(self, end: int) -> list[str]:
        clause, self._text = plain(self._text[:end]), self._text[end:]
        self._passed_over = 0
        self._words_said += len(clause.split())
        return [clause] if clause else []
