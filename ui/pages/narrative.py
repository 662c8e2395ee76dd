"""The days, newest first, each opening into its narrative and what happened; and the documents."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

from nicegui import ui

from behaviors.dream.constitution import CONSTITUTION, FIRST_RULES
from behaviors.dream.revise import DOCUMENTS
from behaviors.think.asking import is_trusted
from controller.commands import Commands
from store import chapters, days, documents, identity, inspector, themes
from store.chapters import Chapter, Passage, Section
from store.days import Day, Happening, Who
from store.documents import Version
from store.inspector import Item
from store.schema import Kind
from store.themes import Theme

from ..inspector import rows
from ..live import Live, card, telling_faults

DAYS_A_PAGE = 30
MOST_LISTED = 24
MOST_THEMES = 40
_UNTRUSTED = (
    "This chat model is not trusted, so nothing that it writes here reaches a reply; see chat.trusted."
)
_SECTIONS = {
    Section.EPISODE: "Episodes",
    Section.ARC: "The conversation's arc",
    Section.DOUBT: "Doubts",
    Section.THREAD: "Open threads",
    Section.POLICY: "What to attend to next",
    Section.LOOKUP: "What it looked up",
}
_RECORDS = {(Kind.NOTE, Kind.NAME): "Memory updates", (Kind.SOUND,): "Sounds", (Kind.READING,): "Text"}


async def draw(commands: Commands, live: Live) -> None:
    for sheet in ("memory", "vision", "dreams"):
        ui.add_head_html(f'<link rel="stylesheet" href="/static/{sheet}.css">')
    asked = ui.context.client.request.query_params
    await _Page(commands, live, asked.get(themes.DAY), asked.get(themes.THEME)).refresh()


def opened_from_graph(node_ids: Sequence[str]) -> bool:
    """A day's or a theme's id is its query on this page."""
    for id in sorted(node_ids):
        if id.partition("=")[0] in (themes.DAY, themes.THEME):
            ui.navigate.to(f"/narrative?{id}")
            return True
    return False


def day_link(date: str) -> None:
    ui.link(date, f"/narrative?{themes.DAY}={date}").classes("chip link")


def thumbnail(evidence_id: str | None) -> None:
    if evidence_id:
        ui.element("img").props(f'src=/api/media/{evidence_id} alt="The picture that was kept"').classes(
            "thumb"
        )


@dataclass(frozen=True)
class _Opened:
    chapters: list[Chapter]
    cited: dict[str, Item]
    happenings: list[Happening]
    met: dict[Who, str | None]  # each with its picture


def _open(day: Day) -> _Opened:
    told, happenings = chapters.of_day(day.date), days.happenings(day)
    cited = inspector.items(int(id) for chapter in told for each in chapter.passages for id in each.cites)
    everyone = dict.fromkeys(each.who for each in happenings if each.who)
    met = sorted(everyone, key=lambda who: (not who.name, not who.is_person))[:MOST_LISTED]
    pictures = {who: days.picture_of(identity.group(who.id)) for who in met}
    return _Opened(told, {item.id: item for item in cited}, happenings, pictures)


class _Page:
    def __init__(self, commands: Commands, live: Live, day: str | None, theme: str | None) -> None:
        self._store, self._clock = commands.controller.board.store, commands.controller.clock
        self._commands = commands
        self._asked_day, self._theme = day, theme
        self._unfolded = {day}
        self._most_days = DAYS_A_PAGE
        self._themes: dict[str, Theme] = {}
        with ui.element().classes("columns") as self._page:
            with card("Days"):
                if (board := commands.controller.board).chat.part and not is_trusted(board):
                    ui.label(_UNTRUSTED).classes("quiet")
                self._days = ui.element().classes("entries days")
            self._side = ui.element().classes("stack")
        live.reload(
            lambda now: [each.number for each in now.dreams if each.ended and each.answers], self.refresh
        )
        live.after_forgetting(self.refresh)

    async def refresh(self) -> None:
        with self._page, telling_faults():
            query = self._store.query
            summaries = await query(chapters.summaries)
            dates = sorted({*await query(days.calendar), *summaries}, reverse=True)
            self._themes = {theme.key: theme for theme in await query(themes.themes)}
            versions = {name: await query(documents.versions, name) for name in (*DOCUMENTS, CONSTITUTION)}
            dates = self._wanted(dates)
            shown = dates[: self._most_days]
            history = await query(chapters.history, (shown[-1], shown[0])) if shown else []
            with self._side.clear():
                self._theme_card()
                for name, each in versions.items():
                    self._document(name, each)
            with self._days.clear():
                unfolding = self._list([each for each in history[::-1] if each[0].date in shown], summaries)
                if len(dates) > len(shown):
                    rows.action("Earlier days", self._show_more).classes("self-start")
            for fill in unfolding:
                await fill()

    def _wanted(self, dates: list[str]) -> list[str]:
        if theme := self._themes.get(self._theme or ""):
            return [date for date in dates if date in theme.days]
        return [date for date in dates if date == self._asked_day] or dates

    def _list(self, history: Sequence[tuple[Day, bool]], summaries: dict[str, str]) -> list[Callable]:
        """Returns what fills each day that is open."""
        if theme := self._themes.get(self._theme or ""):
            ui.label(f"The days about {theme.label}").classes("subheading")
        if self._theme or self._asked_day:
            ui.link("All days", "/narrative").classes("chip link self-start")
        if not history:
            ui.label("Nothing has happened yet.").classes("quiet")
        fills = {day.date: self._fold(day, told, summaries.get(day.date)) for day, told in history}
        return [fill for date, fill in fills.items() if date in self._unfolded]

    async def _show_more(self) -> None:
        self._most_days += DAYS_A_PAGE
        await self.refresh()

    def _fold(self, day: Day, is_told: bool, summary: str | None) -> Callable:
        async def fill() -> None:
            self._unfolded.discard(day.date)
            if fold.value:
                self._unfolded.add(day.date)
                with self._page, telling_faults():
                    opened = await self._store.query(_open, day)
                    if not body.is_deleted:
                        with body.clear():
                            self._day(opened)

        with ui.expansion(value=day.date in self._unfolded).props("data-testid=day") as fold:
            with fold.add_slot("header"), ui.element().classes("subject grow"):
                with ui.element().classes("byline"):
                    ui.label(f"{date.fromisoformat(day.date):%A, %B %-d, %Y}").classes("speaker")
                    ui.label(rows.counted(day.items, "item")).classes("quiet")
                    if not is_told:
                        ui.label("waits for a dream").classes("chip")
                ui.label(summary or "")
            body = ui.element().classes("results")
        fold.on_value_change(fill)
        return fill

    def _day(self, opened: _Opened) -> None:
        passages = [each for chapter in opened.chapters for each in chapter.passages]
        for chapter in opened.chapters[1:]:
            ui.label(chapter.summary)
        keys = dict.fromkeys(themes.key_of(each.text) for each in passages if each.section == Section.THEME)
        with ui.element().classes("entities"):
            for theme in filter(None, map(self._themes.get, keys)):
                if not theme.retracted:
                    _theme_link(theme)
        for section, title in _SECTIONS.items():
            _titled(
                title, [each for each in passages if each.section == section], partial(_passage, opened.cited)
            )
        if opened.met:
            ui.label("Encounters").classes("subheading")
            with ui.element().classes("entities"):
                for who, picture in opened.met.items():
                    with ui.link(target=f"/graph?entity={who.id}").classes("met"):
                        thumbnail(picture)
                        ui.label(who.called)
        for kinds, title in _RECORDS.items():
            _titled(title, [each for each in opened.happenings if each.kind in kinds][:MOST_LISTED], _record)
        for chapter in opened.chapters[-1:]:
            ui.label(f"Written {rows.when(chapter.time)} by {chapter.author}").classes("quiet")

    def _button(self, text: str, change: Callable[..., object], *arguments: object) -> None:
        async def clicked() -> None:
            with self._page, telling_faults():
                await self._store.commit(change, *arguments)
                await self._commands.recollect()
            await self.refresh()

        rows.action(text, clicked).classes("self-start")

    def _theme_card(self) -> None:
        with card("Themes") as box:
            box.props("data-testid=themes")
            with ui.element().classes("entities"):
                for theme in list(self._themes.values())[:MOST_THEMES]:
                    _theme_link(theme)
            if not (chosen := self._themes.get(self._theme or "")):
                hint = "Choose one to see its days, or to retract it." if self._themes else "None yet."
                ui.label(hint).classes("quiet")
            elif chosen.retracted:
                self._button("Restore this theme", themes.restore, chosen.key)
            else:
                self._button("Retract this theme", themes.retract, self._clock.wall(), chosen.key)

    def _document(self, name: str, versions: Sequence[Version]) -> None:
        with card(name) as box:
            box.props("data-testid=document")
            if not versions:
                ui.label(FIRST_RULES if name == CONSTITUTION else "Not written yet.").classes("words quiet")
                return
            _version(versions[0])
            if name != CONSTITUTION:
                ui.label(f"In prompts: {versions[0].brief or 'nothing'}").classes("quiet")
            if earlier := versions[1:]:
                with ui.expansion(f"Earlier versions ({len(earlier)})").props("dense").classes("cited"):
                    for version in earlier:
                        _version(version)
                        self._button("Revert", documents.revert, self._clock.wall(), version.id)


def _version(version: Version) -> None:
    ui.label(version.text).classes("words")
    written = f"{rows.when(version.time)}, by {version.author}"
    ui.link(written, f"/memory?item={version.id}").classes("quiet origin")


def _theme_link(theme: Theme) -> None:
    title = theme.label + (f" ({len(theme.days)})" if len(theme.days) > 1 else "")
    link = ui.link(title, f"/narrative?{themes.THEME}={theme.key}")
    link.classes("chip link tag superseded" if theme.retracted else "chip link tag")


def _titled(title: str, items: Sequence[object], draw: Callable) -> None:
    if items:
        ui.label(title).classes("subheading")
        for item in items:
            draw(item)


def _passage(cited: dict[str, Item], passage: Passage) -> None:
    if not passage.cites:
        ui.label(passage.text)
        return
    with ui.expansion(passage.text).props("dense").classes("cited"):
        for item in map(cited.__getitem__, passage.cites):
            with ui.element().classes("entry"):
                rows.words(item)


def _record(happening: Happening) -> None:
    ui.label(f"{datetime.fromtimestamp(happening.time):%H:%M} {happening.text}")
