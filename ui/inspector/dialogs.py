"""Asking for words, or for an entity."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any

from nicegui import ui

from store.graph import Node
from store.records import MOST_NAME_CHARACTERS
from store.store import Store

from ..live import card, telling_faults
from .rows import action, entity_chips, name_of, search_box

MOST_OFFERED = 24
RECENT_ENTITIES = 500


@contextlib.contextmanager
def dialog(title: str) -> Iterator[ui.dialog]:
    with ui.dialog() as box, card(title) as panel:
        panel.classes("dialog")
        yield box


async def answer(box: ui.dialog) -> Any:
    """None if it was dismissed. The dialog is deleted, so the page keeps none of its words."""
    result = await box
    if not box.is_deleted:  # as it is when the page has been closed
        box.delete()
    return result


async def edit_text(
    title: str, hint: str, text: str, most_characters: int, save: Callable[[str], Awaitable[object]]
) -> bool:
    """It stays open when the store refuses, so that nothing has to be typed again."""

    async def submit() -> None:
        with telling_faults():
            await save(field.value or "")
            box.submit(True)

    with dialog(title) as box:
        field = ui.input(title, value=text).on("keydown.enter.prevent", submit)
        field.props(f"outlined autogrow autofocus maxlength={most_characters}")
        ui.label(hint).classes("quiet")
        with ui.row().classes("justify-end gap-2"):
            action("Cancel", box.close, "grey")
            action("Save", submit)
    return bool(await answer(box))


async def find_entities(store: Store, text: str, among: Iterable[Node]) -> list[Node]:
    """Those that the text names, in all the store, then those of `among` whose name holds it."""
    part = text.strip().casefold()
    found = [*await store.entities_named(text), *(node for node in among if part in name_of(node).casefold())]
    return list({node.id: node for node in found}.values())[:MOST_OFFERED]


async def choose_merge_target(store: Store, merged: Node) -> str | None:
    recent = sorted((await store.overview(RECENT_ENTITIES)).nodes, key=lambda node: node.kind != merged.kind)

    async def offer() -> None:
        with telling_faults():
            found = await find_entities(store, field.value or "", recent)
            with offered.clear():
                if others := [node for node in found if node.id != merged.id]:
                    entity_chips(others, box.submit)
                else:
                    ui.label("No one and nothing else has that name.").classes("quiet")

    with dialog(f"Merge {name_of(merged)} into") as box:
        field = search_box("Find a name", MOST_NAME_CHARACTERS).props("autofocus").on_value_change(offer)
        offered = ui.element()
        ui.label("The two are shown as one. Their evidence stays apart, so this can be undone.").classes(
            "quiet"
        )
        action("Cancel", box.close, "grey").classes("self-end")
    await offer()
    return await answer(box)
