"""Forgetting from the panel: a preview, a yes, and then what was removed and what is left."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from nicegui import ui

from store.forgetting import Forgotten, Preview, Selection
from store.store import Store

from .dialogs import answer, dialog
from .rows import action, counted, words


async def forget(store: Store, selection: Selection, erased: Callable[[], Awaitable[None]]) -> bool:
    preview = await store.preview(selection)
    if not preview.total:
        ui.notify("Nothing like that is remembered.")
    if not (preview.total and await _agrees(preview)):
        return False
    progress = ui.notification("Erasing, then searching the disk for traces", spinner=True, timeout=None)
    try:
        forgotten = await store.forget(selection)
    finally:
        progress.dismiss()
    await erased()
    await _report(forgotten)
    return True


def _kinds(kinds: dict[str, int]) -> None:
    with ui.row().classes("gap-1"):
        for kind, count in kinds.items():
            ui.label(f"{count:,} {kind}").classes("chip")


async def _agrees(preview: Preview) -> bool:
    with dialog(f"Forget {counted(preview.total, 'item')}?") as box:
        _kinds(preview.kinds)
        ui.label("The count includes all that was derived from them. This cannot be undone.").classes("quiet")
        if preview.warning:
            ui.label(preview.warning).classes("fault")
        with ui.element().classes("entries examples"):
            for item in preview.examples:
                with ui.element().classes("entry"):
                    words(item)
        with ui.row().classes("justify-end gap-2"):
            action("Keep", box.close, "grey").props("autofocus")  # so that a stray Enter erases nothing
            action("Forget for good", lambda: box.submit(True), "negative")
    return bool(await answer(box))


async def _report(forgotten: Forgotten) -> None:
    with dialog(f"Removed {counted(forgotten.removed, 'item')}") as box:
        _kinds(forgotten.kinds)
        ui.label(f"Traces remaining in the data directory: {forgotten.remaining_traces:,}")
        for file, count in forgotten.traces.items():
            ui.label(f"{file}: {count:,}").classes("fault")
        if forgotten.traces:
            ui.label("Close whatever else has the memory open, or delete any such file of your own.")
        action("Close", box.close).props("autofocus").classes("self-end")
    await answer(box)
