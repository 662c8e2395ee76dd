"""The dream in progress, and the last few. It holds dates and counts, so forgetting need not reach it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

KEPT_DREAMS = 12
TRIES = 2
MOST_FAILURES = 1000
TRY_AGAIN_SECONDS = 86_400


@dataclass(frozen=True)
class Dream:
    number: int
    began: float  # by the wall clock
    asked: bool  # from the panel
    stages_done: tuple[str, ...] = ()
    ended: bool = False
    merged: int = 0
    days: tuple[str, ...] = ()  # that it worked on
    revised: tuple[str, ...] = ()  # names of documents
    answers: tuple[tuple[str, bool], ...] = ()  # each request's form, and whether the answer was valid
    model_seconds: float = 0
    notes: tuple[str, ...] = ()


@dataclass
class Journal:
    dreams: tuple[Dream, ...] = ()  # oldest first
    is_asked_for: bool = False
    due_at: float | None = None
    reviewed_day: str = ""  # the constitution is looked at once for each day
    failures: Counter[str] = field(default_factory=Counter)  # invalid answers, by a digest of the question
    counting_since: float = 0  # those failures, by the wall clock

    @property
    def current(self) -> Dream | None:
        return self.dreams[-1] if self.dreams and not self.dreams[-1].ended else None

    @property
    def last(self) -> Dream:
        return self.dreams[-1]

    def ask_for_one(self) -> None:
        """It also tries again what was given up."""
        self.failures.clear()
        if self.current:
            self.note(asked=True)
        else:
            self.is_asked_for = True

    def begin(self, time: float) -> None:
        if abs(time - self.counting_since) >= TRY_AGAIN_SECONDS:
            self.failures, self.counting_since = Counter(), time
        dream = Dream(self.last.number + 1 if self.dreams else 1, time, self.is_asked_for)
        self.dreams, self.is_asked_for, self.due_at = (*self.dreams, dream)[-KEPT_DREAMS:], False, None

    def note(self, **changes: Any) -> None:
        self.dreams = (*self.dreams[:-1], replace(self.last, **changes))

    def add(self, name: str, value: object) -> None:
        """To one of the dream's lists."""
        self.note(**{name: (*getattr(self.last, name), value)})

    def failed(self, question: str) -> None:
        self.failures[question] += 1
        if len(self.failures) > MOST_FAILURES:
            del self.failures[next(iter(self.failures))]

    def has_given_up(self, question: str) -> bool:
        return self.failures[question] >= TRIES
