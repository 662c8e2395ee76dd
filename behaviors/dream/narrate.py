"""The stage that narrates days: the latest, then the oldest that have no narrative."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any

from config.faults import Fault
from store import chapters, days, documents
from store.chapters import Basis, Chapter, Passage, Section
from store.days import Day, Who

from ..converse.prompt import tokens
from ..think.asking import author, is_trusted, prompt_file, room_for_evidence
from ..think.policy import OBSERVATION_POLICY, Directive, ObservationPolicy
from . import constitution, forms, lookups, reducer
from .reducer import Part
from .sleep import Stage

NARRATE = prompt_file(__package__, "narrate.md")
RESEARCH = prompt_file(__package__, "research.md")
CLOSING = prompt_file(__package__, "closing.md")  # a small model heeds what it read last
CAST_TOKENS = 120  # the names are in the form, and again in the closing words
TITLE_TOKENS = 50
LARGEST_PART_TOKENS = 6000  # whatever the context, so that one request stays short


class NarrateDays(Stage):
    title = "Narrate days"
    share_of_time = 2 / 3

    async def dream(self) -> None:
        board = self.board
        if not (history := await board.store.query(chapters.history)):
            return
        today = datetime.fromtimestamp(board.clock.wall()).date().isoformat()
        latest = next((day for day, _ in reversed(history) if day.date <= today), history[-1][0])
        for day in sorted((day for day, is_told in history if not is_told), key=lambda day: day != latest):
            if not self.has_time or len({*board.dreams.last.days, day.date}) > board.settings.dreams.days:
                return
            await self._narrate(day, day == latest)

    async def _narrate(self, day: Day, is_latest: bool) -> None:
        store, journal = self.board.store, self.board.dreams
        happenings, room = await store.query(days.happenings, day), self._room()
        parts = await asyncio.to_thread(lambda: reducer.in_parts(reducer.reduce(happenings), room))
        digests = tuple(part.digest for part in parts)
        for number in await store.commit(chapters.confirm, day, digests):
            if self.has_time and not journal.has_given_up(digests[number - 1]):
                if day.date not in journal.last.days:
                    journal.add("days", day.date)
                await self._tell(day, digests, number, parts[number - 1], is_latest and number == len(parts))

    def _room(self) -> int:
        """It must not depend on what is read, or every amendment would cut the days anew."""
        room = room_for_evidence(self.board, forms.narrative(1, ["x"]), NARRATE, forms.NARRATIVE_TOKENS)
        room -= constitution.MOST_TOKENS + 2 * CAST_TOKENS + TITLE_TOKENS + tokens(CLOSING)
        room -= self.board.settings.dreams.lookups * (lookups.RESULT_TOKENS + 5)
        if room < 2 * reducer.LINE_TOKENS:
            raise Fault("The chat model's context is too small to narrate in", "raise chat.context_tokens")
        return min(room, LARGEST_PART_TOKENS)

    async def _tell(self, day: Day, digests: tuple[str, ...], number: int, part: Part, is_last: bool) -> None:
        board, cast = self.board, _cast(part)
        ledger = f"{date.fromisoformat(day.date):%A, %B %-d, %Y}\n{part.text}"
        looked_up = await self._research(part, ledger)
        records = [record for record, _ in looked_up]
        if records:
            ledger = "\n".join(["Background, not of this day:", *(each.text for each in records), "", ledger])
        instructions = f"{NARRATE}\n\n{await constitution.in_force(board)}"
        form = forms.narrative(len(part.lines), list(cast))
        people = " and ".join(name for name, who in cast.items() if who.is_person) or "anyone"
        evidence = f"{ledger}\n\n{CLOSING.format(people=people)}"
        if not (told := await self.answer(form, instructions, evidence, forms.NARRATIVE_TOKENS)):
            board.dreams.failed(digests[number - 1])
            return
        passages = (*dict.fromkeys(_passages(told, part)), *records)
        sources = [each.id for each in part.happenings] + [id for who in part.cast for id in who.named_by]
        basis = Basis(
            day,
            digests,
            (*sources, *(id for _, found in looked_up for id in found.sources)),
            (*(who.id for who in part.cast), *(id for _, found in looked_up for id in found.involved)),
        )
        chapter = Chapter(day.date, number, board.clock.wall(), author(board), told.summary, passages)
        chapter_id = await board.store.commit(chapters.keep, chapter, basis)
        if is_last and is_trusted(board):
            await self._set_policy(chapter_id, getattr(told, "policy", ()), cast)

    async def _research(self, part: Part, ledger: str) -> list[tuple[Passage, lookups.Found]]:
        if not ((most := self.board.settings.dreams.lookups) and is_trusted(self.board)):
            return []
        form = forms.research(lookups.offered(self.board), most)
        asked = await self.answer(form, RESEARCH, ledger, forms.SHORT_TOKENS)
        calls = dict.fromkeys(asked.lookups if asked else ())
        return [await lookups.look_up(self.board, part, call.tool, call.query) for call in calls]

    async def _set_policy(self, chapter_id: str, chosen: Sequence[Any], cast: dict[str, Who]) -> None:
        """A new version only when whom it names, or what for, has changed."""
        directives = {
            cast[each.entity].id: Directive(
                entity=cast[each.entity].id, action=each.action, reason=each.reason
            )
            for each in chosen
        }
        old = await self.board.store.query(documents.current, OBSERVATION_POLICY)
        before = ObservationPolicy.model_validate_json(old.text).directives if old else ()
        if {d.entity: d.action for d in before} != {entity: d.action for entity, d in directives.items()}:
            text = ObservationPolicy(directives=tuple(directives.values())).model_dump_json()
            draft = (OBSERVATION_POLICY, self.board.clock.wall(), text, author(self.board), (chapter_id,))
            await self.revise(documents.Draft(*draft, involved=tuple(directives)))


def _cast(part: Part) -> dict[str, Who]:
    """Whom the policy may name, by the words of the lines. A name that two share names neither."""
    everyone, cast, left = part.cast, {}, CAST_TOKENS
    names = [who.called for who in everyone]
    for who in everyone:
        if (cost := tokens(ascii(who.called)) + 4) <= left and names.count(who.called) == 1:
            cast[who.called] = who
            left -= cost
    return cast


def _passages(told: Any, part: Part) -> Iterator[Passage]:
    for section, items in ((Section.EPISODE, told.episodes), (Section.THEME, told.themes)):
        for item in items:
            cited = (each.id for line in sorted(set(item.lines)) for each in _first_few(part, line))
            yield Passage(section, item.text, tuple(cited))
    for section, texts in (
        (Section.ARC, [told.arc]),
        (Section.DOUBT, told.doubts),
        (Section.THREAD, told.threads),
    ):
        yield from (Passage(section, text) for text in texts if text)
    for each in getattr(told, "policy", ()):
        yield Passage(Section.POLICY, f"{each.action} {each.entity}: {each.reason}")


def _first_few(part: Part, line: int) -> Sequence[days.Happening]:
    return part.lines[line - 1].happenings[: reducer.LISTED]
