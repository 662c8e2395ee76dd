"""The people and the things that it knows by sight, with the evidence and the means to put it right."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from nicegui import ui

from controller.commands import Commands
from store.forgetting import Items, Person, Selection
from store.galleries import Album, Card, Event, Look, Text
from store.records import MOST_NAME_CHARACTERS

from ..confirming import confirmed
from ..inspector import dialogs, forgetting
from ..inspector.rows import action, counted, when
from ..live import Live, card, telling_faults

REFRESH_SECONDS = 2
CARDS_A_STEP = 48


async def draw_people(commands: Commands, live: Live) -> None:
    await _Page(commands, live, people=True).refresh()


async def draw_objects(commands: Commands, live: Live) -> None:
    await _Page(commands, live, people=False).refresh()


class _Page:
    def __init__(self, commands: Commands, live: Live, people: bool) -> None:
        self._commands, self._store, self._people = commands, commands.controller.board.store, people
        self._shown: Album | None = None
        self._limit = CARDS_A_STEP
        self._in_view: set[str] = set()
        self._unfolded: set[tuple[str, str]] = set()
        for sheet in ("memory", "vision"):
            ui.add_head_html(f'<link rel="stylesheet" href="/static/{sheet}.css">')
        needs = ("faces",) if people else ("vlm", "instances")
        live.follow(
            lambda snapshot: " ".join(p.fault for p in snapshot.components if p.name in needs and p.fault),
            ui.label().classes("fault").set_text,
        )
        self._tiles = ui.element().classes("tiles")
        self._more = action("Show more", self._show_more)
        self._dialogs = ui.element()  # outside the tiles, which are redrawn
        ui.timer(REFRESH_SECONDS, self.refresh, immediate=False)

    async def refresh(self) -> None:
        with telling_faults():
            album = await self._store.album(self._people, self._limit)
            self._more.set_visibility(len(album.cards) == self._limit)
            views = self._commands.controller.snapshot.views
            tracked = {track.profile or track.id for view in views for track in view.tracks}
            in_view = {each.label.profile for each in album.cards} & tracked
            if (album, in_view) != (self._shown, self._in_view):
                self._shown, self._in_view = album, in_view
                with self._tiles.clear():
                    self._draw(album)

    async def _show_more(self) -> None:
        self._limit += CARDS_A_STEP
        await self.refresh()

    def _draw(self, album: Album) -> None:
        passers = []
        for each in album.cards:
            if each.pictures or each.label.name or each.label.profile in self._in_view:
                self._card(each)
            else:
                passers.append(each)
        if passers:
            with card("Seen, with no picture or name"):
                for each in passers:
                    self._passer(each)
        if not album.cards:
            with card("Nobody has been seen yet" if self._people else "No thing has been verified yet"):
                ui.label(self._hint()).classes("quiet")
        if album.opt_outs:
            with card("Not remembered"):
                kept = counted(len(album.opt_outs), "face vector")
                ui.label(f"{kept}, with no name or picture, only to know whom to ignore.").classes("quiet")
                self._button("Erase them", partial(self._forget, Items(album.opt_outs)), "negative")
        if album.texts:
            with card("Text that was read"):
                for text in album.texts:
                    _text(text)
        if album.rejected:
            with card("Rejected proposals"):
                for look in album.rejected:
                    _look(look)

    def _hint(self) -> str:
        settings = self._commands.settings
        if self._people:
            on = settings.identity.enabled
            return "People appear as a camera sees them." if on else "Identity is off, so nobody is kept."
        return (
            "Things appear once they stay in view." if settings.learns_objects else "Object learning is off."
        )

    def _card(self, each: Card) -> None:
        profile = each.label.profile
        with card(self._title(each)) as box:
            box.props("data-testid=profile")
            with ui.row().classes("gap-1"):
                for picture in each.pictures:
                    _picture(picture)
            visits = sum(sighting.text == "entered" for sighting in each.sightings)
            here = profile in self._in_view
            ui.label("In view now" if here else f"Last seen {when(each.last_seen)}").classes("quiet")
            for look in each.looks[:1]:
                _verdict(look)
            for text in each.texts[:1]:
                ui.label(f"Reads: {text.text}")
            self._fold(profile, f"Recent encounters ({visits})", each.sightings, _sighting)
            self._fold(profile, f"Merges ({len(each.merges)})", each.merges, self._merge)
            self._fold(profile, f"Undone merges ({len(each.splits)})", each.splits, _merged)
            self._fold(profile, f"Audits ({len(each.audits)})", each.audits, _audit)
            with ui.row().classes("gap-2"):
                self._button("Rename", partial(self._rename, each))
                self._button("Merge", partial(self._merge_into, each))
                self._button("Forget", partial(self._forget, Person(profile)), "negative")
                if self._people:
                    self._button("Don't remember", partial(self._stop_remembering, profile), "negative")

    def _passer(self, each: Card) -> None:
        """With no face to go by, every visit is one of these."""
        with ui.row(wrap=False).classes("items-center gap-2 w-full").props("data-testid=passer"):
            camera = each.sightings[0].label if each.sightings else "no camera"
            ui.label(f"{when(each.last_seen)}, {camera}").classes("quiet grow")
            self._button("Merge", partial(self._merge_into, each))
            self._button("Forget", partial(self._forget, Person(each.label.profile)), "negative")

    def _title(self, each: Card) -> str:
        label = each.label
        return (
            label.name
            or f"{label.noun or ('Unnamed person' if self._people else 'Thing')} {label.profile[-4:]}"
        )

    def _fold(self, profile: str, title: str, events: Sequence[Event], draw: Callable[[Event], None]) -> None:
        """It stays open when the page is redrawn."""
        key = (profile, title.partition(" (")[0])
        if events:
            with ui.expansion(title, value=key in self._unfolded).props("dense") as fold:
                for event in events:
                    draw(event)
            fold.on_value_change(lambda _: self._unfolded.symmetric_difference_update({key}))

    def _merge(self, event: Event) -> None:
        with ui.row(wrap=False).classes("items-center justify-between w-full"):
            _merged(event)
            self._button("Split", partial(self._store.unmerge, event.label))

    def _button(self, text: str, change: Callable[[], Awaitable[object]], color: str = "primary") -> None:
        async def clicked() -> None:
            with self._dialogs, telling_faults():
                await change()
                await self._commands.refresh_labels()
                await self.refresh()

        action(text, clicked, color)

    async def _rename(self, each: Card) -> None:
        save = partial(self._store.rename, each.label.profile)
        await dialogs.edit_text(
            "Name", "Earlier names are kept.", each.label.name, MOST_NAME_CHARACTERS, save
        )

    async def _merge_into(self, merged: Card) -> None:
        with dialogs.dialog(f"Merge {self._title(merged)} into") as box:
            for other in self._shown.cards if self._shown else ():
                if other.label.profile != merged.label.profile:
                    with ui.row().classes("items-center"):
                        for picture in other.pictures[:1]:
                            _picture(picture)
                        action(self._title(other), partial(box.submit, other.label.profile))
            action("Cancel", box.close, "grey").classes("self-end")
        if into := await dialogs.answer(box):
            await self._store.merge(merged.label.profile, into)

    async def _stop_remembering(self, profile: str) -> None:
        consequence = "From now on it ignores this face. Next, you can erase what it has of them."
        if not await confirmed("Stop remembering them?", consequence, "Stop remembering"):
            return
        await self._commands.stop_remembering(profile)
        ui.notify("Nothing more is kept of them, where their face is known.")
        await self._forget(Person(profile))

    async def _forget(self, selection: Selection) -> None:
        await forgetting.forget(self._store, selection, self.refresh)


def _picture(evidence_id: str) -> None:
    ui.element("img").props(f'src=/api/media/{evidence_id} alt="The picture that was kept"').classes("thumb")


def _sighting(event: Event) -> None:
    ui.label(f"{when(event.time)}: {event.text} {event.label}").classes("quiet")


def _merged(event: Event) -> None:
    ui.label(f"{when(event.time)}: {event.label[-4:]}, {event.text or 'by hand'}").classes("quiet")


def _audit(event: Event) -> None:
    ui.label(f"{when(event.time)}, {event.label}: {event.text}").classes("quiet")


def _verdict(look: Look) -> None:
    verdict = f"Proposed as {look.proposal}, seen as {look.noun or 'nothing'} ({look.confidence:.0%})"
    ui.label(look.appearance)
    ui.label(verdict + (", since retracted" if look.retracted else "")).classes("quiet")


def _look(look: Look) -> None:
    with ui.row(wrap=False).classes("items-center"):
        _picture(look.evidence_id)
        with ui.element():
            _verdict(look)


def _text(text: Text) -> None:
    with ui.row(wrap=False).classes("items-center").props("data-testid=text"):
        if text.crop_id:
            _picture(text.crop_id)
        with ui.element():
            ui.label(text.text)
            weakest = min(text.fragments, key=lambda fragment: fragment[1])
            details = f"{counted(len(text.fragments), 'line')}, from {weakest[1]:.0%} ({weakest[2]})"
            ui.label(f"{when(text.time)}, {text.camera}, on {text.holder[-4:]}: {details}").classes("quiet")
