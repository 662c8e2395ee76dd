"""A moving line under the bar, while a page waits for something."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator

from nicegui import ui

AFTER_SECONDS = 0.3  # quicker work sends nothing to the browser


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    page, shown = ui.context.client.content, []

    def show() -> None:
        if not page.is_deleted:
            with page:
                shown.append(ui.element().classes("progress").props("role=progressbar aria-label=Working"))

    timer = asyncio.get_running_loop().call_later(AFTER_SECONDS, show)
    try:
        yield
    finally:
        timer.cancel()
        for line in shown:
            if not line.is_deleted:
                line.delete()
