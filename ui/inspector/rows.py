"""How evidence and entities look in a list. Stored text only ever goes into labels, which never parse it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial

from nicegui import ui

from store.graph import Node
from store.inspector import Item
from store.records import Hit
from store.schema import Kind

Open = Callable[[str], object]


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_of(node: Node) -> str:
    return node.name or f"unnamed {node.kind} {node.id[-4:]}"


def action(text: str, on_click: Callable[[], object], color: str = "primary") -> ui.button:
    return ui.button(text, on_click=on_click, color=color).props("outline no-caps dense padding='2px 12px'")


def search_box(label: str, most_characters: int) -> ui.input:
    box = ui.input(placeholder=label).classes("w-full")
    return box.props(f'outlined dense debounce=200 maxlength={most_characters} aria-label="{label}"')


def words(item: Item | Hit) -> None:
    superseded = item.superseded if isinstance(item, Hit) else item.superseded_by is not None
    with ui.element().classes("byline"):
        if item.kind in (Kind.SAID, Kind.REPLY, Kind.ASIDE):
            ui.label(item.speaker).classes("speaker")
        ui.label(when(item.time)).classes("quiet")
        if item.kind != Kind.SAID:
            ui.label(item.kind).classes("chip")
        if isinstance(item, Item) and item.label and not item.media_type:
            ui.label(item.label).classes("chip tag")
        if superseded:
            ui.label("superseded").classes("chip")
    if item.text:
        ui.label(item.text).classes("words superseded" if superseded else "words")


def media(item: Item | Hit) -> None:
    if isinstance(item, Item) and item.media_type:
        source = f"src=/api/media/{item.id}"
        if item.media_type.startswith("image/"):
            ui.element("img").props(f'{source} loading=lazy alt="The picture that was kept"').classes("media")
        else:
            ui.element("audio").props(f"{source} controls preload=none").classes("media")


def row(on_click: Callable[[], object]) -> ui.element:
    return ui.element("button").classes("entry").on("click", on_click, [])


def item_rows(items: Iterable[Item | Hit], open_item: Open, current: str | None = None) -> None:
    with ui.element().classes("entries"):
        for item in items:
            with row(partial(open_item, item.id)).classes("current" if item.id == current else ""):
                words(item)
            media(item)


def entity_chips(nodes: Iterable[Node], open_entity: Open) -> None:
    with ui.element().classes("entities"):
        for node in nodes:
            chip = ui.element("button").classes("chip tag entity")
            chip.props["data-kind"] = node.kind
            with chip.on("click", partial(open_entity, node.id), []):
                ui.label(name_of(node))
