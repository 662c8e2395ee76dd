"""The entities and their ties as a map. The browser lays it out and draws it: see static/graph.js."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from nicegui import ui
from nicegui.events import GenericEventArguments

from controller.commands import Commands
from store import themes
from store.graph import Graph, Link, Node
from store.records import MOST_NAME_CHARACTERS
from store.store import Store

from ..inspector import rows
from ..inspector.dialogs import find_entities
from ..inspector.pane import Inspector
from ..live import Live, card, telling_faults
from .narrative import opened_from_graph

MOST_SHOWN = 20_000
MOST_NEIGHBOURS = 300
HINT = "Choose a dot or a line to see the evidence for it. Double-click a dot for its neighbourhood."
EMPTY = "No people or things are known yet. They appear as Egg sees them, or is told of them."


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/memory.css">')
    _Page(commands.controller.board.store, live, ui.context.client.request.query_params.get("entity"))


class _Map(ui.element, component="../static/graph.js"):
    pass


class _Page:
    def __init__(self, store: Store, live: Live, first_entity: str | None) -> None:
        self._store = store
        self._expanded: list[str] = []  # with none, the whole graph is shown
        self._nodes: dict[str, Node] = {}
        self._ties: dict[frozenset[str], list[Link]] = {}
        with ui.element().classes("columns graph-page"):
            with card("Graph"):
                self._controls()
            self._inspector = Inspector(store, live, HINT, self._load, self._entity_actions)
        self._map.on("ready", partial(self._expand, first_entity) if first_entity else self._load)

    def _controls(self) -> None:
        self._query = rows.search_box("Find a person or thing", MOST_NAME_CHARACTERS)
        self._query.on_value_change(self._search)
        self._found = ui.element().classes("found").props("data-testid=results")
        self._map = _Map().on("node", lambda event: self._open(event.args))
        self._map.on("expand", lambda event: self._expand(event.args)).on("tie", self._open_tie)
        with ui.row().classes("items-center gap-2"):
            self._status = ui.label("Loading…").classes("quiet grow").props("role=status")
            self._everything = rows.action("Show everything", self._show_everything)
            self._everything.set_visibility(False)
            for sign, label, factor in (("−", "Zoom out", 0.6), ("+", "Zoom in", 1 / 0.6)):
                zoom = partial(self._map.run_method, "zoom", factor)
                rows.action(sign, zoom, "grey").props(f'aria-label="{label}"')
            rows.action("Fit", partial(self._map.run_method, "fit"), "grey")

    def _entity_actions(self, node: Node) -> None:
        self._map.run_method("select", node.id)
        rows.action("Expand", partial(self._expand, node.id))

    async def _search(self) -> None:
        with telling_faults():
            text = (self._query.value or "").strip()
            found = await find_entities(self._store, text, self._nodes.values()) if text else []
            with self._found.clear():
                if found:
                    rows.entity_chips(found, self._go_to)
                elif text:
                    ui.label("No one and nothing has that name.").classes("quiet")

    async def _go_to(self, entity: str) -> None:
        if entity in self._nodes:
            self._map.run_method("centre", entity)
            await self._open(entity)
        else:
            await self._expand(entity)

    async def _open(self, node: str) -> None:
        if not opened_from_graph([node]):
            await self._inspector.open_entity(node)

    async def _open_tie(self, event: GenericEventArguments) -> None:
        if not opened_from_graph(event.args) and (links := self._ties.get(frozenset(event.args))):
            await self._inspector.open_links(links)

    async def _expand(self, entity: str) -> None:
        """The first time narrows the map to one neighbourhood; after that, each adds another."""
        self._expanded = list(dict.fromkeys([*self._expanded, entity]))
        await self._load()
        await self._inspector.open_entity(entity)

    async def _show_everything(self) -> None:
        self._expanded = []
        await self._load()

    async def _load(self) -> None:
        with self._map, telling_faults():
            expanded = self._expanded
            parts = [await self._store.neighbourhood(entity, 1, MOST_NEIGHBOURS) for entity in expanded]
            narrowed = any(part.nodes for part in parts)
            parts = parts if narrowed else [await self._store.overview(MOST_SHOWN)]
            named = {node.id for part in parts for node in part.nodes if node.name}
            parts.append(await self._store.query(themes.around, named))
            if expanded is self._expanded:  # else a later choice has overtaken this one
                self._everything.set_visibility(narrowed)
                self._show(parts)
                await self._search()

    def _show(self, parts: list[Graph]) -> None:
        self._nodes = {node.id: node for part in parts for node in part.nodes}
        ties = defaultdict(list)
        for link in dict.fromkeys(link for part in parts for link in part.links):
            ties[frozenset((link.source, link.target))].append(link)
        self._ties = dict(ties)
        number = {entity: index for index, entity in enumerate(self._nodes)}
        self._map.run_method(
            "show",
            [(node.id, node.kind, rows.name_of(node)) for node in self._nodes.values()],
            [
                (*(number[end] for end in sorted(ends)), ", ".join(sorted({link.relation for link in links})))
                for ends, links in ties.items()
            ],
        )
        entities = f"{len(number):,} {'entity' if len(number) == 1 else 'entities'}"
        more = "; there are more, which a search will find" if any(part.truncated for part in parts) else ""
        self._status.set_text(f"{entities}, {rows.counted(len(ties), 'tie')}{more}" if number else EMPTY)
