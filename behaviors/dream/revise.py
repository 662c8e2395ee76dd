"""The stage that revises the four documents which build on the narratives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from store import chapters, conclusions, days, documents, themes
from store.chapters import Section
from store.documents import Draft, Version
from store.reviews import STRATEGY

from ..converse.prompt import tokens
from ..think.asking import author, is_trusted, prompt_file, room_for_evidence
from . import forms
from .reducer import LINE_TOKENS, shortened
from .sleep import Stage

REVISE = prompt_file(__package__, "revise.md")
RECENT_CHAPTERS = 7
RECENT_REFLECTIONS = 8
REVISE_EVERY_SECONDS = 6 * 3600
MOST_TOKENS = 1200


@dataclass(frozen=True)
class Recipe:
    prompt: str
    sections: tuple[str, ...]  # of the chapters that it reads
    summaries: bool = False
    themes: bool = False
    strategy: bool = False
    reflections: bool = False


DOCUMENTS = {
    "World model": Recipe("world_model.md", (Section.EPISODE,), themes=True),
    "My story": Recipe("my_story.md", (), summaries=True, themes=True),
    "Communication strategy": Recipe("communication.md", (Section.ARC,), strategy=True),
    "Reflective working set": Recipe("working_set.md", (Section.THREAD, Section.DOUBT), reflections=True),
}


@dataclass(frozen=True)
class Material:
    text: str
    origin: str  # how a statement cites it
    sources: tuple[str, ...]


class ReviseDocuments(Stage):
    title = "Revise documents"

    async def dream(self) -> None:
        board = self.board
        current = {name: await board.store.query(documents.current, name) for name in DOCUMENTS}
        for name, old in sorted(current.items(), key=lambda item: int(item[1].id) if item[1] else 0):
            is_recent = old and abs(board.clock.wall() - old.time) < REVISE_EVERY_SECONDS
            dream = board.dreams.last
            if self.has_time and name not in dream.revised and (dream.asked or not is_recent):
                await self._rewrite(name, old)

    async def _rewrite(self, name: str, old: Version | None) -> None:
        board, recipe = self.board, DOCUMENTS[name]
        task = prompt_file(__package__, recipe.prompt)
        room = room_for_evidence(board, forms.revision(1), REVISE, forms.REVISION_TOKENS) - tokens(task)
        new = await board.store.query(_gather, recipe)
        read = list(_fitting([*_statements(old), *new], min(room, MOST_TOKENS)))
        sources = tuple(dict.fromkeys(source for each in read for source in each.sources))
        question = days.digest(name, sources)
        if set(sources) <= set(old.sources if old else ()) or board.dreams.has_given_up(question):
            return
        lines = "\n".join(f"{number}. {each.text}" for number, each in enumerate(read, 1))
        answer = await self.answer(
            forms.revision(len(read)), REVISE, f"{lines}\n\n{task}", forms.REVISION_TOKENS
        )
        if not answer:
            board.dreams.failed(question)
            return
        cited = {each.text: _origins([read[line - 1] for line in each.lines]) for each in answer.statements}
        text = "\n".join(f"{statement} [{origins}]" for statement, origins in cited.items())
        builds_on, brief = old.id if old else None, answer.statements[0].text if is_trusted(board) else ""
        await self.revise(
            Draft(name, board.clock.wall(), text, author(board), sources, builds_on, brief=brief)
        )


def _gather(recipe: Recipe) -> list[Material]:
    """A read of the store. The kinds take turns, newest first, so that each has its share of the room."""
    told = [
        Material(f"{chapter.day}: {text}", chapter.day, (chapter.id,))
        for chapter in chapters.latest(RECENT_CHAPTERS)
        for text in ([chapter.summary] if recipe.summaries else chapter.texts(*recipe.sections))
    ]
    others = []
    if recipe.themes:
        others += [
            Material(f"A theme of {len(each.days)} days: {each.label}", each.days[0], each.chapters[:1])
            for each in themes.themes()
            if len(each.days) > 1 and not each.retracted
        ]
    if recipe.strategy and (strategy := documents.current(STRATEGY)) and strategy.brief:
        others.append(Material(strategy.brief, STRATEGY.lower(), (strategy.id,)))
    if recipe.reflections:
        others += [
            Material(each.text, f"reflection of {datetime.fromtimestamp(each.time):%Y-%m-%d}", (each.id,))
            for each in reversed(conclusions.reflections(RECENT_REFLECTIONS))
        ]
    return [each for pair in zip_longest(told, others) for each in pair if each]


def _statements(old: Version | None) -> Iterator[Material]:
    """A statement that is carried over keeps its citations."""
    for line in old.text.splitlines() if old else ():
        statement, _, origins = line.removesuffix("]").rpartition(" [")
        yield Material(f"Written earlier: {statement or line}", origins if statement else "earlier", ())


def _fitting(materials: Sequence[Material], room: int) -> Iterator[Material]:
    for each in materials:
        text = shortened(each.text, LINE_TOKENS)
        if (room := room - tokens(text) - 5) < 0:
            return
        yield Material(text, each.origin, each.sources)


def _origins(cited: Sequence[Material]) -> str:
    return ", ".join(sorted({origin for each in cited for origin in each.origin.split(", ")})[-3:])
