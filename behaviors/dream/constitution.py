"""The narrator's rules, and the stage that may add to them. They are words in a prompt, and set no bound."""

from __future__ import annotations

from store import chapters, documents
from store.chapters import Section
from store.documents import Draft

from ..blackboard import Blackboard
from ..converse.prompt import tokens
from ..think.asking import author, is_trusted, prompt_file
from . import forms
from .reducer import shortened
from .sleep import Stage

CONSTITUTION = "Narrative constitution"
FIRST_RULES = prompt_file(__package__, "constitution.md")
AMEND = prompt_file(__package__, "amend.md")
REVIEW = prompt_file(__package__, "review.md")
MOST_TOKENS = tokens(FIRST_RULES) + 150
CHAPTER_TOKENS = 400


async def in_force(board: Blackboard) -> str:
    version = await board.store.query(documents.current, CONSTITUTION)
    return version.text if version else FIRST_RULES


def amended(rules: str, rule: str) -> str:
    """The first rules always stay. Of the added ones, the oldest gives way."""
    added = [line for line in rules.splitlines() if line not in FIRST_RULES.splitlines()] + [f"- {rule}"]
    while tokens(text := "\n".join([FIRST_RULES, *added])) > MOST_TOKENS:
        del added[0]
    return text


class ReviewConstitution(Stage):
    title = "Review the constitution"

    async def dream(self) -> None:
        board, journal = self.board, self.board.dreams
        for chapter in await board.store.query(chapters.latest, 1):
            if self.has_time and is_trusted(board) and chapter.day != journal.reviewed_day:
                await self._consider(chapter)
                journal.reviewed_day = chapter.day

    async def _consider(self, chapter: chapters.Chapter) -> None:
        board, rules = self.board, await in_force(self.board)
        told = " ".join([chapter.summary, *chapter.texts(Section.DOUBT, Section.EPISODE, Section.LOOKUP)])
        evidence = f"{rules}\n\nThe chapter: {shortened(told, CHAPTER_TOKENS)}"
        proposal = await self.answer(forms.Amendment, AMEND, evidence, forms.SHORT_TOKENS)
        if not (proposal and proposal.needed and (rule := " ".join(proposal.rule.split()))):
            return
        text = amended(rules, rule)
        if rule in rules or rule not in text or not await self._passes_review(rules, rule):
            board.dreams.add("notes", "An amendment to the constitution was proposed, and rejected.")
            return
        time, old = board.clock.wall(), await board.store.query(documents.current, CONSTITUTION)
        old_id = old.id if old else await self.revise(Draft(CONSTITUTION, time, rules, "egg-controller"))
        await self.revise(Draft(CONSTITUTION, time, text, author(board), (chapter.id,), old_id))

    async def _passes_review(self, rules: str, rule: str) -> bool:
        """The reviewer is not shown the chapter. A rule outlives it, so it may name nobody."""
        if await self.board.store.entities_named(rule):
            return False
        evidence = f"{rules}\n\nThe proposed rule: {rule}"
        ruling = await self.answer(forms.Ruling, REVIEW, evidence, forms.SHORT_TOKENS)
        return bool(ruling and ruling.is_about_narrating and not (ruling.is_personal or ruling.conflicts))
