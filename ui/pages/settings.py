"""Editing the settings file, restarting for what needs it, and signing a phone in."""

from __future__ import annotations

from nicegui import ui

from config.editing import ChangedMeanwhile, SettingsFile
from config.faults import Fault
from config.schema import Key, differences
from config.settings import Settings
from controller import instance, moving
from controller.commands import Commands
from controller.reconfiguring import needs_restart

from ..confirming import confirmed
from ..host import Host
from ..listening import listen
from ..live import Live, card, telling_faults
from ..settings import phone
from ..settings.form import Form


async def draw(host: Host, commands: Commands, _: Live) -> None:
    _Page(host, commands, SettingsFile(host.settings_file))


class _Page:
    def __init__(self, host: Host, commands: Commands, file: SettingsFile) -> None:
        self._host, self._commands = host, commands
        with ui.element().classes("columns settings-page"):
            with card("Every setting"):
                self._query = ui.input(placeholder="Find a setting").props(
                    'outlined dense clearable debounce=250 maxlength=100 aria-label="Find a setting"'
                )
                self._sections = ui.element()
                with ui.element().classes("save-bar") as self._bar:
                    self._status = ui.label().classes("grow").props("role=status data-testid=unsaved")
                    ui.button("Discard", on_click=self._discard).props("flat no-caps color=grey")
                    self._save_button = ui.button("Save", on_click=self._save)
                    self._save_button.props("unelevated no-caps text-color=black")
            with ui.element().classes("stack"):
                with card("In force"):
                    ui.label(f"Saved in {file.path}, beside your own comments and edits.").classes("quiet")
                    self._waiting = ui.label().props("role=status data-testid=waiting")
                    ui.button("Restart", on_click=self._restart).props("outline no-caps").classes(
                        "self-start"
                    )
                with card("Phones"):
                    phone.draw(host)
        self._query.on_value_change(lambda change: self._form.show(change.value or ""))
        self._show(file, set(ui.context.client.request.query_params.getlist("open")))

    def _show(self, file: SettingsFile, opened: set[str]) -> None:
        choices = self._commands.preferences.choices
        chosen: dict[Key, object] = {
            (choice.section, choice.key): choice.value
            for choice in choices
            if choice.holds_over(file.settings)
        }
        with self._sections.clear():
            self._form = Form(file, chosen, opened, self._edited)
        if self._query.value:
            self._form.show(self._query.value)
        # The running settings also hold discovered cameras and `--port`, which the file never had.
        waiting = [key for key in differences(self._host.started_with, file.settings) if needs_restart(key)]
        waiting += [
            key for key in differences(self._commands.configured, file.settings) if not needs_restart(key)
        ]
        self._waiting.set_text(
            f"Waiting for a restart: {_listed(waiting)}."
            if waiting
            else "Everything in the file is in force."
        )
        self._waiting.classes(replace="reply" if waiting else "")
        self._edited()

    def _edited(self) -> None:
        edits, problem = self._form.edits, self._form.check()
        self._status.set_text(problem or f"Not saved yet: {_listed(list(edits))}")
        self._status.classes(replace="grow fault" if problem else "grow")
        self._save_button.set_enabled(not problem)
        self._bar.set_visibility(bool(edits))
        self._bar.props(**{"add" if edits else "remove": "data-unsaved"})

    def _discard(self) -> None:
        with telling_faults():
            self._show(SettingsFile(self._host.settings_file), self._form.opened)

    async def _save(self) -> None:
        form = self._form
        removed = [key[-1] for key in form.edits if key[:-1] == ("cameras",)]
        loss = "Its address and password leave the file."
        if removed and not await confirmed(f"Remove {', '.join(removed)}?", loss, "Remove"):
            return
        with telling_faults():
            self._prepare_start(form.file.with_edits(form.edits))
            try:
                saved = form.file.save(form.edits)
            except ChangedMeanwhile:
                form.file = SettingsFile(form.file.path)
                form.show(self._query.value or "")
                raise
            try:
                await self._commands.reconfigure(saved.settings, list(form.edits))
            finally:
                self._show(saved, form.opened)
            ui.notify("Saved.", type="positive")

    def _prepare_start(self, wanted: Settings) -> None:
        """What would keep it from starting again is refused, since this page could not undo that."""
        started = self._host.started_with
        if wanted.panel != started.panel:
            port = 0 if wanted.panel.port == started.panel.port else wanted.panel.port
            listen(wanted.panel.host, port, "choose another host or port").close()
        if wanted.data_dir.resolve() != started.data_dir.resolve():
            with instance.claim(wanted.data_dir):
                moving.bring_along(started.data_dir, wanted.data_dir)

    async def _restart(self) -> None:
        with telling_faults():
            if self._form.edits:
                raise Fault("Some changes are not saved", "save or discard them first")
            self._prepare_start(SettingsFile(self._host.settings_file).settings)
            pause = (
                "It stops listening for a moment. This page comes back by itself if the port stays the same."
            )
            if await confirmed("Restart Egg?", pause, "Restart now"):
                self._host.restart_wanted = True


def _listed(keys: list[Key]) -> str:
    return ", ".join(".".join(key) for key in keys)
