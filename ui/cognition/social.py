"""The interaction strategy and the social profiles, with their versions, and the reviews behind them."""

from __future__ import annotations

from functools import partial

from nicegui import ui

from config.faults import UsageFault
from controller.commands import Commands
from store import documents, social
from store.documents import BY_HAND, Draft, Version
from store.points import SUGGESTED, brief_of
from store.social import Dossier, Reviewed, Revision

from ..inspector import dialogs
from ..inspector.rows import when
from .section import Section

MOST_CHARACTERS = 2000
REVIEWS_SHOWN = 8
_MARKS = {"positive": "answered", "negative": "failed"}


class Dossiers(Section[list[Dossier]]):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._unfolded: set[str | None] = set()

    async def read(self) -> list[Dossier]:
        return await self.store.query(social.dossiers)

    def draw(self, shown: list[Dossier]) -> None:
        for dossier in shown:
            with ui.element().classes("turn").props("data-testid=dossier"):
                self._dossier(dossier)

    def _dossier(self, dossier: Dossier) -> None:
        current = dossier.revisions[0].version if dossier.revisions else None
        with ui.element().classes("line"):
            ui.label(dossier.title).classes("speaker")
            self.button("Edit", partial(self._edit, dossier, current))
        if current and current.text:
            ui.label(current.text).classes("words")
            ui.label(f"In prompts: {current.brief or 'nothing'}").classes("quiet")
        else:
            ui.label("Nothing has been learned yet.").classes("quiet")
        if dossier.sentiments:
            with ui.element().classes("byline"):
                ui.label("Sentiment, oldest first").classes("quiet")
                for time, sentiment in dossier.sentiments:
                    ui.element().classes(f"mood {sentiment}").props(f'title="{when(time)}: {sentiment}"')
        if current:
            title = f"Versions ({len(dossier.revisions)})"
            with ui.expansion(title, value=dossier.subject in self._unfolded).props("dense") as fold:
                for revision in dossier.revisions:
                    self._revision(revision, revision.version is current)
            fold.on_value_change(lambda _: self._unfolded.symmetric_difference_update({dossier.subject}))

    def _revision(self, revision: Revision, in_force: bool) -> None:
        version, clock = revision.version, self.commands.controller.clock
        with ui.element().classes("line").props("data-testid=version"):
            with ui.element():
                ui.label(version.text or "(empty)").classes("words")
                ui.label(f"{when(version.time)}, by {version.author}").classes("quiet")
                for said in revision.utterances:
                    ui.link(f"From “{said.text[:80]}”", f"/memory?item={said.id}").classes("quiet")
            if not in_force:
                self.button("Revert", lambda: self.store.commit(documents.revert, clock.wall(), version.id))

    async def _edit(self, dossier: Dossier, current: Version | None) -> None:
        async def save(text: str) -> None:
            if len(text) > MOST_CHARACTERS:
                raise UsageFault("That is too long", f"give at most {MOST_CHARACTERS:,} characters")
            time, text = self.commands.controller.clock.wall(), text.strip()
            draft = Draft(
                *(dossier.name, time, text, BY_HAND, (current.id,) if current else ()),
                subject=dossier.subject,
                brief=brief_of(text),
            )
            await self.store.commit(documents.revise, draft)

        hint = (
            "One point to a line; Shift+Enter starts another. Earlier versions are kept. "
            f"A line that begins with “{SUGGESTED.strip()}” is not followed."
        )
        await dialogs.edit_text(dossier.title, hint, current.text if current else "", MOST_CHARACTERS, save)


class Reviews(Section[list[Reviewed]]):
    async def read(self) -> list[Reviewed]:
        return await self.store.query(social.latest_reviews, REVIEWS_SHOWN)

    def draw(self, shown: list[Reviewed]) -> None:
        for review in shown:
            with ui.element().classes("turn").props("data-testid=review"):
                _review(review)
        if not shown:
            learns = self.commands.settings.social.enabled
            hint = "Each exchange is reviewed once the room is quiet." if learns else "This is switched off."
            ui.label(hint).classes("quiet")


def _review(review: Reviewed) -> None:
    seen = review.impression
    with ui.element().classes("byline"):
        ui.link(review.heard[:120], f"/memory?item={review.heard_id}")
        ui.label(when(review.time)).classes("quiet")
        ui.label(seen.sentiment).classes(f"chip {_MARKS.get(seen.sentiment, '')}")
    details = {
        "Seemed": seen.affect,
        "Did": seen.behaviour,
        "Wanted": seen.relationship,
        "Reply": seen.feedback,
    }
    ui.label(" · ".join(f"{title}: {text}" for title, text in details.items() if text)).classes("quiet")
