"""The flight recorder's button, and the minutes that it has saved."""

from __future__ import annotations

import contextlib
import shlex
from datetime import datetime
from functools import partial

from nicegui import ui

from config.faults import Fault
from controller.commands import Commands
from store import recordings
from store.media import FOLDER_NAME

from .confirming import confirmed
from .inspector.rows import action
from .live import Live, telling_faults


class RecorderCard:
    def __init__(self, commands: Commands, live: Live) -> None:
        self._commands, self._store = commands, commands.controller.board.store
        about = ui.label().classes("quiet")
        self._button = ui.button("Save the last minute", on_click=self._save).classes("self-start")
        self._button.props("unelevated no-caps text-color=black")
        self._list = ui.element().classes("stack").props("data-testid=recordings")

        def tell(why_empty: str | None) -> None:
            ready = (
                "The last minute's sound, pictures and model replies are held in memory, and not on the disk"
            )
            about.set_text(f"{why_empty or ready}.")
            self._button.set_enabled(not why_empty)

        live.follow(lambda _: commands.recorder.why_empty(), tell)
        live.after_forgetting(self._reload)
        ui.timer(0, self._reload, once=True)

    async def _save(self) -> None:
        self._button.props("loading")
        with telling_faults():
            ui.notify(f"Saved {(await self._commands.save_last_minute()).summary}.", type="positive")
        self._button.props(remove="loading")
        await self._reload()

    async def _delete(self, saved: recordings.Saved) -> None:
        if await confirmed("Delete this recording?", "A copy that you downloaded stays.", "Delete"):
            with telling_faults():
                await self._store.delete_recording(saved.id)
            await self._reload()

    async def _reload(self) -> None:
        kept = []
        with contextlib.suppress(Fault):  # the overview shows the store's fault
            kept = await self._store.query(recordings.saved)
        with self._list.clear():
            for saved in kept:
                self._row(saved)
            if kept:
                hours = self._commands.settings.memory.raw_media_hours
                ui.label(f"Each goes after {hours:g} hours, or when anything is forgotten.").classes("quiet")

    def _row(self, saved: recordings.Saved) -> None:
        when = datetime.fromtimestamp(saved.time)
        file = shlex.quote(str(self._store.data_dir / FOLDER_NAME / saved.file))
        with ui.element().classes("recording"):
            with ui.row().classes("items-center gap-x-3 gap-y-0"):
                ui.label(f"{when:%b %-d, %H:%M:%S} · {saved.summary}").classes("grow")
                link = ui.link("Download", f"/api/media/{saved.id}")
                link.props["download"] = f"egg-{when:%Y%m%d-%H%M%S}.jsonl.gz"
                action("Delete", partial(self._delete, saved), "negative")
            with ui.element("code"):
                ui.label(f"egg-controller replay --recording {file}")
