"""What dreams have done and have yet to do: the backlog of days, and the merges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from nicegui import ui

from behaviors.dream import votes
from behaviors.dream.journal import Dream
from behaviors.dream.votes import Pair
from controller.commands import Commands
from models import jury
from store import chapters, claims, days, portraits
from store.days import Day
from store.portraits import Merge

from ..inspector.rows import action, counted, when
from ..live import Live, card, telling_faults
from .narrative import day_link, thumbnail

MOST_DAYS = 30
MOST_MERGES = 30


async def draw(commands: Commands, live: Live) -> None:
    for sheet in ("memory", "vision", "dreams"):
        ui.add_head_html(f'<link rel="stylesheet" href="/static/{sheet}.css">')
    await _Page(commands, live).refresh()


class _Page:
    def __init__(self, commands: Commands, live: Live) -> None:
        self._commands, self._store = commands, commands.controller.board.store
        with ui.element().classes("columns") as self._page:
            with ui.element().classes("stack"):
                with card("Dreams"):
                    action("Dream now", self._dream).classes("self-start")
                    live.redraw(ui.element().classes("entries"), lambda now: now.dreams, _journal)
                with card("History"):
                    self._history = ui.element().classes("results").props("data-testid=history")
            with card("People who are known twice"):
                self._identities = ui.element().classes("results").props("data-testid=merges")
        live.reload(
            lambda now: [(each.number, each.stages_done, each.days) for each in now.dreams[-1:]], self.refresh
        )
        live.after_forgetting(self.refresh)

    async def refresh(self) -> None:
        with self._page, telling_faults():
            jurors = jury.jurors(self._commands.settings)
            calendar = await self._store.query(days.calendar)
            pairs = await self._store.query(votes.pairs, jurors)
            merges = await self._store.query(_merges)
            with self._history.clear():
                _found(calendar)
                if calendar:  # it reads every day's evidence, so the page does not wait for it
                    ui.timer(0, partial(self._count_narrated, ui.element().classes("results")), once=True)
            with self._identities.clear():
                ui.label(_who_votes(jurors)).classes("quiet")
                for pair in pairs:
                    self._proposal(pair)
                for merge, pictures in merges:
                    self._merge(merge, pictures)

    async def _count_narrated(self, box: ui.element) -> None:
        with self._page, telling_faults():
            history = await self._store.query(chapters.history)
            if not box.is_deleted:
                with box:
                    _backlog(history)

    async def _dream(self) -> None:
        await self._commands.dream()
        ui.notify("It starts as soon as nobody is talking.")

    def _proposal(self, pair: Pair) -> None:
        ids = (pair.other.id, pair.into.id)
        with _row((pair.into.picture, pair.other.picture)):
            ui.label(f"Is this {pair.into.name or 'one person'} twice?")
            ui.label(pair.reason + (", but it is as like someone else" if pair.contested else "")).classes(
                "quiet"
            )
            with ui.row().classes("gap-2"):
                self._button(
                    "Merge", claims.merge, *ids, f"{portraits.IN_A_DREAM}{pair.reason}, and confirmed"
                )
                self._button("Keep apart", portraits.keep_apart, *ids)

    def _merge(self, merge: Merge, pictures: Sequence[str | None]) -> None:
        with _row(pictures):
            who = merge.name or f"person {merge.into[-4:]}"
            ui.label(f"Person {merge.alias[-4:]} {'is kept apart from' if merge.undone else 'is'} {who}")
            ui.label(f"{when(merge.time)}: {merge.reason}").classes("quiet")
            if not merge.undone:
                self._button("Undo", claims.unmerge, merge.alias)

    def _button(self, text: str, change: Callable[..., object], *arguments: str) -> None:
        async def clicked() -> None:
            with self._page, telling_faults():
                await self._store.commit(change, self._commands.controller.clock.wall(), *arguments)
                await self._commands.refresh_labels()
            await self.refresh()

        action(text, clicked).classes("self-start")


def _merges() -> list[tuple[Merge, list[str | None]]]:
    return [
        (merge, [days.picture_of([end]) for end in (merge.into, merge.alias)])
        for merge in portraits.merges(MOST_MERGES)
    ]


def _row(pictures: Sequence[str | None]) -> ui.element:
    with ui.element().classes("pictured"):
        for picture in pictures:
            thumbnail(picture)
        return ui.element().classes("subject")


def _who_votes(jurors: Sequence[jury.Juror]) -> str:
    if not jurors:
        return "No face model is in use, so no profiles are compared."
    if len(jurors) < votes.VOTES_TO_MERGE:
        return "With one face model, merges are only proposed. Run `egg-controller models pull adaface`."
    return f"Two votes merge two profiles. The voters are {', '.join(each.name for each in jurors)}."


def _journal(dreams: Sequence[Dream]) -> None:
    if not dreams:
        ui.label("It has not dreamt since it started.").classes("quiet")
    for dream in reversed(dreams):
        with ui.element().classes("entry subject").props("data-testid=dream"):
            with ui.element().classes("byline"):
                ui.label(when(dream.began)).classes("speaker")
                ui.label("ended" if dream.ended else "in progress").classes(
                    "chip" if dream.ended else "chip lit"
                )
                for date in dream.days:
                    day_link(date)
            ui.label(_account(dream)).classes("quiet")
            for note in dream.notes:
                ui.label(note).classes("quiet")


def _account(dream: Dream) -> str:
    valid = sum(is_valid for _, is_valid in dream.answers)
    done = [
        dream.merged and f"{counted(dream.merged, 'merge')}.",
        dream.revised and f"Revised: {', '.join(dream.revised)}.",
        dream.answers and f"{valid} of {len(dream.answers)} answers valid, in {dream.model_seconds:.0f} s.",
    ]
    return " ".join(each for each in done if isinstance(each, str)) or "Nothing new."


def _found(calendar: dict[str, int]) -> None:
    if not calendar:
        ui.label("Nothing has happened yet.").classes("quiet")
        return
    items = counted(sum(calendar.values()), "item")
    ui.label(f"{counted(len(calendar), 'day')} found, from {min(calendar)} to {max(calendar)}: {items}.")


def _backlog(history: Sequence[tuple[Day, bool]]) -> None:
    waiting = [day.date for day, is_told in history if not is_told]
    ui.label(f"{len(history) - len(waiting):,} narrated, {len(waiting):,} waiting.")
    with ui.element().classes("entities"):
        for date in waiting[:MOST_DAYS]:
            day_link(date)
