"""Searching the memory, looking into what it holds, and forgetting."""

from __future__ import annotations

import time
from datetime import datetime
from urllib.parse import urlencode

from nicegui import ui

from config.faults import UsageFault
from controller.commands import Commands
from controller.limits import MAX_TEXT_CHARACTERS
from store.forgetting import Matching, Person, Selection, Span
from store.graph import Node
from store.store import Store

from ..inspector import rows
from ..inspector.dialogs import MOST_OFFERED
from ..inspector.pane import Inspector
from ..live import Live, card, telling_faults

MOST_HITS = 20
HINT = "Choose a result or a name to see its evidence, and to correct, rename, merge or forget it."
EMPTY = "Nothing is remembered yet. Talk to Egg, or add past conversations with egg-controller memory import."


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/memory.css">')
    page = _Page(commands.controller.board.store, live)
    await page.search()
    if item := ui.context.client.request.query_params.get("item"):
        await page.inspector.open_item(item)


class _Page:
    def __init__(self, store: Store, live: Live) -> None:
        self._store = store
        with ui.element().classes("columns memory-page"):
            with card("Search"):
                self._query = rows.search_box("Search the memory", MAX_TEXT_CHARACTERS).props("autofocus")
                self._query.on_value_change(self.search)
                self._results = ui.element().classes("results").props("data-testid=results")
            self.inspector = Inspector(store, live, HINT, self.search, _link_to_graph)
            with card("Forget"):
                _ForgetForm(self.inspector)

    async def search(self) -> None:
        with telling_faults():
            if query := (self._query.value or "").strip():
                await self._find(query)
            else:
                await self._browse()

    async def _find(self, query: str) -> None:
        began = time.perf_counter()
        hits = await self._store.search(query, MOST_HITS)
        took_ms = 1000 * (time.perf_counter() - began)
        named = await self._store.entities_named(query)
        if query != (self._query.value or "").strip():  # a later search has overtaken this one
            return
        with self._results.clear():
            found = f"The best {len(hits)}, in {took_ms:.0f} ms" if hits else "Nothing was found."
            ui.label(found).classes("quiet").props("role=status")
            rows.entity_chips(named[:MOST_OFFERED], self.inspector.open_entity)
            rows.item_rows(hits, self.inspector.open_item)

    async def _browse(self) -> None:
        recent = (await self._store.overview(MOST_OFFERED)).nodes
        is_empty = not (recent or await self._store.turns(1))
        with self._results.clear():
            ui.label(EMPTY if is_empty else "Ask as you would ask Egg: replies use the same search.").classes(
                "quiet"
            )
            if recent:
                ui.label("Recent people and things").classes("subheading")
                rows.entity_chips(recent, self.inspector.open_entity)


def _link_to_graph(node: Node) -> None:
    rows.action("Show in the graph", lambda: ui.navigate.to(f"/graph?{urlencode({'entity': node.id})}"))


class _ForgetForm:
    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector
        self._way = ui.toggle(["A person", "A span of time", "Matching text"], value="A person")
        self._way.props("no-caps unelevated toggle-text-color=black").classes("ways")
        with ui.element().classes("forget-fields"):
            self._name = self._field("A person", "Name")
            self._since = self._field("A span of time", "From").props("type=datetime-local stack-label")
            self._until = self._field("A span of time", "Until (or now)").props(
                "type=datetime-local stack-label"
            )
            self._text = self._field("Matching text", "Words")
            rows.action("Preview", self._preview)
        ui.label("Nothing is erased until you have seen what would go, and agreed.").classes("quiet")

    def _field(self, way: str, label: str) -> ui.input:
        field = ui.input(label).props(f"outlined dense maxlength={MAX_TEXT_CHARACTERS} autocomplete=off")
        field.bind_visibility_from(self._way, "value", value=way)
        return field.on("keydown.enter.prevent", self._preview)

    async def _preview(self) -> None:
        with telling_faults():
            if await self.inspector.forget(self._selection()):
                self._name.value = self._text.value = ""

    def _selection(self) -> Selection:
        match self._way.value:
            case "A person":
                return Person(self._name.value or "")
            case "Matching text":
                return Matching(self._text.value or "")
        # An open span ends now, so that what is said while the preview is read is not erased unseen.
        span = Span(
            _moment(self._since.value), _moment(self._until.value) if self._until.value else time.time()
        )
        if span.until <= span.since:
            raise UsageFault("The span does not end after it begins", "give the earlier time first")
        return span


def _moment(text: str | None) -> float:
    try:
        return datetime.fromisoformat(text or "").timestamp()
    except (ValueError, OverflowError):
        raise UsageFault("The span's time is incomplete", "give both a date and a time of day") from None
