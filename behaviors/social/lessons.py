"""How a lesson changes a document."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from store.documents import Draft, Version
from store.language import words
from store.points import PREFIXES, SUGGESTED, brief_of
from store.reviews import PROFILE, STRATEGY, Exchange

from ..think.asking import Form

LINES_OF_A_KIND = 6
LEAST_QUOTED_WORDS = 2


class Lesson(Form):
    quote: str = Field(max_length=160, description="The person's exact words that show it.")
    kind: Literal["preference", "pattern", "doubt", "strategy"] = Field(
        description="A wish that they stated, a habit in how they talk, something to find out, "
        "or a rule for talking with everybody."
    )
    text: str = Field(min_length=1, max_length=120, description="The lesson, in one short sentence.")
    replaces: str = Field(max_length=140, description="A known line that it overturns, or empty.")

    def is_supported_by(self, heard: str) -> bool:
        quoted = words(self.quote)
        long_enough = len(quoted) >= min(LEAST_QUOTED_WORDS, len(words(heard)))
        return bool(quoted) and long_enough and f" {' '.join(quoted)} " in f" {' '.join(words(heard))} "


def revisions(lesson: Lesson, read: Exchange, time: float, author: str, trusted: bool) -> list[Draft]:
    """The wish of someone who cannot be recognised next time is kept for everybody."""
    drafts = []

    def revise(name: str, old: Version | None, prefix: str, subject: str | None) -> None:
        known = old.text if old else ""
        if trusted:
            text = _with_line(known, prefix, lesson.text, lesson.replaces)
        else:  # the person's own words, and no line gives way to them
            text = _with_line(known, SUGGESTED, lesson.quote, "")
        if not old or text != old.text:
            sources, builds_on = read.evidence[:1], old.id if old else None
            drafts.append(Draft(name, time, text, author, sources, builds_on, (), subject, brief_of(text)))

    if read.person and lesson.kind != "strategy":
        subject = read.profile.subject if read.profile else read.person
        revise(PROFILE, read.profile, PREFIXES[lesson.kind], subject)
    if lesson.kind == "strategy" or (lesson.kind == "preference" and not read.known_by_sight):
        revise(STRATEGY, read.strategy, PREFIXES["strategy"], None)
    return drafts


def _with_line(text: str, prefix: str, point: str, replaces: str) -> str:
    new = prefix + " ".join(point.split())
    if any(_bare(line) == _bare(new) for line in text.splitlines()):
        return text
    lines = [line for line in text.splitlines() if line.strip() and _bare(line) != _bare(replaces)]
    for oldest in [line for line in lines if line.startswith(prefix)][: 1 - LINES_OF_A_KIND]:
        lines.remove(oldest)
    return "\n".join([*lines, new])


def _bare(line: str) -> list[str]:
    for prefix in PREFIXES.values():
        line = line.removeprefix(prefix)
    return words(line)
