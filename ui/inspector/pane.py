"""One item, one entity or the ties between two, with a way back through what was opened before."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from nicegui import ui

from store.dream_schema import CHAPTER
from store.forgetting import Items, Person, Selection
from store.graph import Graph, Link, Node
from store.inspector import Inspection, Item, Profile
from store.records import MOST_NAME_CHARACTERS, MOST_TEXT_CHARACTERS
from store.schema import SEARCHABLE, Kind
from store.store import Store

from ..live import Live, card, telling_faults
from . import dialogs, forgetting, rows
from .rows import action, name_of

MOST_BACK = 50
MOST_CLAIMS = 50
MOST_TIES = 12

_Draw = Callable[[], None]
_View = Callable[[], Awaitable[_Draw | None]]  # reads the store; None once its subject is gone


class Inspector:
    """`changed` is awaited after an edit, and `entity_actions` draws the page's own buttons for an entity."""

    def __init__(
        self,
        store: Store,
        live: Live,
        hint: str,
        changed: Callable[[], Awaitable[None]],
        entity_actions: Callable[[Node], object],
    ) -> None:
        self._store, self._hint = store, hint
        self._changed, self._entity_actions = changed, entity_actions
        self._trail: list[_View] = []
        with card("Inspector") as self._card:
            self._back = action("Back", self._go_back, "grey").classes("back")
            self._body = ui.element().classes("inspected")
        self._card.classes("inspector").props("tabindex=-1 data-testid=inspector")
        self._draw(None)
        live.after_forgetting(self.refresh)

    async def open_item(self, evidence_id: str) -> None:
        await self._open(partial(self._item_view, evidence_id))

    async def open_entity(self, entity: str) -> None:
        await self._open(partial(self._entity_view, entity))

    async def open_links(self, links: Sequence[Link]) -> None:
        """All between the same two entities."""
        await self._open(partial(self._links_view, links))

    async def forget(self, selection: Selection) -> bool:
        """Whether anything was erased."""
        with self._card, telling_faults():
            return await forgetting.forget(self._store, selection, self.refresh)
        return False

    async def refresh(self) -> None:
        """Read again all that the page shows."""
        await self._changed()
        await self._show()

    async def _open(self, view: _View) -> None:
        self._trail = [*self._trail[-MOST_BACK:], view]
        await self._show()
        # The keyboard follows, and on a phone so does the screen.
        self._card.client.run_javascript(f"{self._card.html_id}.scrollTop = 0; {self._card.html_id}.focus()")

    async def _go_back(self) -> None:
        del self._trail[-1:]
        await self._show()

    async def _show(self) -> None:
        with self._card, telling_faults():
            while self._trail:
                draw = await (view := self._trail[-1])()
                if self._trail[-1:] != [view]:  # something else was opened meanwhile
                    return
                if draw:
                    self._draw(draw)
                    return
                self._trail.pop()
            self._draw(None)

    def _draw(self, draw: _Draw | None) -> None:
        self._back.set_visibility(len(self._trail) > 1)
        with self._body.clear():
            if draw:
                draw()
            else:
                ui.label(self._hint).classes("quiet")

    def _section(self, title: str, items: Sequence[Item], current: str | None = None) -> None:
        if items:
            ui.label(title).classes("subheading")
            rows.item_rows(items, self.open_item, current)

    def _edit(self, text: str, edit: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            with self._card, telling_faults():
                await edit()
                await self.refresh()

        action(text, run)

    # An item

    async def _item_view(self, evidence_id: str) -> _Draw | None:
        found = await self._store.inspect(evidence_id)
        return partial(self._item, found) if found else None

    def _item(self, found: Inspection) -> None:
        item = found.item
        with ui.element().classes("subject"):
            rows.words(item)
            rows.media(item)
            if found.claim and found.claim.attribute:
                ui.label(f"{found.claim.attribute}: {found.claim.value}").classes("quiet")
            if item.source_id:
                ui.label(f"Imported as {item.source_id}").classes("quiet")
        rows.entity_chips(found.entities, self.open_entity)
        with ui.row().classes("gap-2"):
            if item.superseded_by:
                action("Open what replaced it", partial(self.open_item, item.superseded_by))
            elif item.kind in SEARCHABLE:
                self._edit("Correct", partial(self._correct, item))
            if item.kind == CHAPTER:
                action("Open its day", partial(ui.navigate.to, f"/narrative?day={item.label}"))
            action("Forget", partial(self.forget, Items((item.id,))), "negative")
        self._section("Sources", found.sources)
        self._section("Revisions", found.revisions)
        self._section("Derived from it", found.derived)
        around = [other for other in found.episode if other not in (*found.sources, *found.derived)]
        if len(around) > 1:
            self._section("In the same episode", around, item.id)

    async def _correct(self, item: Item) -> None:
        async def save(text: str) -> None:
            self._trail.append(partial(self._item_view, await self._store.correct(item.id, text)))

        hint = "The old words are kept as a revision, and replies no longer use them."
        await dialogs.edit_text("What is true", hint, item.text, MOST_TEXT_CHARACTERS, save)

    # An entity

    async def _entity_view(self, entity: str) -> _Draw | None:
        if not (profile := await self._store.profile(entity)):
            return None
        return partial(self._entity, profile, await self._store.neighbourhood(entity))

    def _entity(self, profile: Profile, around: Graph) -> None:
        node = profile.node
        with ui.element().classes("subject"):
            ui.label(name_of(node)).classes("title")
            ui.label(f"{node.kind} · last seen {rows.when(node.last_seen)}").classes("quiet")
            if other_names := [name for name in profile.names if name != node.name]:
                ui.label(f"Also called {', '.join(other_names)}").classes("quiet")
        with ui.row().classes("gap-2"):
            self._entity_actions(node)
            self._edit("Rename", partial(self._rename, node))
            self._edit("Merge", partial(self._merge, node))
            action("Forget", partial(self.forget, Person(node.id)), "negative")
        for alias in profile.aliases:
            with ui.row().classes("items-center justify-between gap-2"):
                ui.label(f"Merged in: {_alias_name(profile, alias)}")
                self._edit("Unmerge", partial(self._store.unmerge, alias))
        claimed = [claim.evidence for claim in profile.claims]
        self._section("Claims", claimed[:MOST_CLAIMS])
        self._ties(node, around)
        self._section("Latest evidence", [item for item in profile.evidence if item not in claimed])

    def _ties(self, node: Node, around: Graph) -> None:
        names = {other.id: name_of(other) for other in around.nodes}
        if links := [link for link in around.links if node.id in (link.source, link.target)]:
            ui.label("Ties").classes("subheading")
            with ui.element().classes("entries"):
                for link in sorted(links, key=lambda link: -link.count)[:MOST_TIES]:
                    with rows.row(partial(self.open_links, [link])):
                        ui.label(_sentence(link, names))

    async def _rename(self, node: Node) -> None:
        hint, save = "The old name is kept as a revision.", partial(self._store.rename, node.id)
        await dialogs.edit_text("New name", hint, node.name or "", MOST_NAME_CHARACTERS, save)

    async def _merge(self, node: Node) -> None:
        if into := await dialogs.choose_merge_target(self._store, node):
            await self._store.merge(node.id, into)

    # Ties

    async def _links_view(self, links: Sequence[Link]) -> _Draw | None:
        ends = {end: await self._store.profile(end, 0) for end in (links[0].source, links[0].target)}
        nodes = {end: profile.node for end, profile in ends.items() if profile}
        evidence = {link: items for link in links if (items := await self._store.link_evidence(link))}
        return partial(self._links, nodes, evidence) if evidence and len(nodes) == 2 else None

    def _links(self, ends: dict[str, Node], evidence: dict[Link, tuple[Item, ...]]) -> None:
        rows.entity_chips(ends.values(), self.open_entity)
        for link, items in evidence.items():
            self._section(_sentence(link, {end: name_of(node) for end, node in ends.items()}), items)


def _sentence(link: Link, names: dict[str, str]) -> str:
    return f"{names[link.source]} → {link.relation} → {names[link.target]}"


def _alias_name(profile: Profile, alias: str) -> str:
    theirs = (claim for claim in profile.claims if claim.subject == alias)
    return next((claim.value for claim in theirs if claim.evidence.kind == Kind.NAME), alias)
