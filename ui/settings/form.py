"""Every setting as a form. It holds edits until they are saved, and says what is wrong with them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from nicegui import ui

from config.editing import Invalid, SettingsFile
from config.schema import EACH, Entry, Key, entries, value_at
from config.settings import Settings
from controller.reconfiguring import needs_restart

from . import fields

GENERAL = "general"
_NEW = "new "  # no camera's id has a space


class Form:
    """A section's controls are made when it is opened, which keeps the page quick."""

    def __init__(
        self,
        file: SettingsFile,
        chosen: Mapping[Key, Any],
        opened: Collection[str],
        changed: Callable[[], None],
    ) -> None:
        self.file = file
        self.edits: dict[Key, Any] = {}
        self.opened = set(opened)
        self._chosen, self._changed = chosen, changed
        self._held: dict[Key, Any] = {}
        self._errors: dict[Key, ui.label] = {}
        self._added = itertools.count(1)
        self._box = ui.element().classes("sections")
        self.show("")

    def show(self, query: str) -> None:
        words, self._errors = query.casefold().split(), {}
        sections: dict[str, list[Entry]] = {}
        for entry in entries():
            name = entry.key[0] if len(entry.key) > 1 else GENERAL
            text = f"{'.'.join(entry.key)} {entry.meaning} {_about(name)}".casefold()
            if all(word in text for word in words):
                sections.setdefault(name, []).append(entry)
        with self._box.clear():
            for name, found in sections.items():
                self._section(name, found, is_open=name in self.opened or 0 < len(sections) <= 3)
            if not sections:
                ui.label("No setting has those words.").classes("quiet")
        self.check()

    def check(self) -> str:
        """Marks each wrong field, and returns the first problem."""
        problems: Mapping[Key, str] = {}
        try:
            self.file.with_edits(self.edits)
        except Invalid as invalid:
            problems = invalid.problems
        for key, label in self._errors.items():
            label.set_text(problems.get(key, ""))
        return next((f"{'.'.join(key)}: {problem}" for key, problem in problems.items()), "")

    def _section(self, name: str, found: list[Entry], is_open: bool) -> None:
        def toggled() -> None:
            (self.opened.add if section.value else self.opened.discard)(name)
            fill()

        def fill() -> None:
            if section.value and not section.default_slot.children:
                with section:
                    if name == "cameras":
                        self._cameras()
                    else:
                        for entry in found:
                            self._row(entry, entry.key)

        ui.link_target(name)
        section = ui.expansion(name, caption=_about(name), value=is_open, on_value_change=toggled)
        section.props(f"data-section={name}")
        fill()

    def _row(self, entry: Entry, key: Key) -> None:
        name, in_file = ".".join(key), value_at(self.file.settings, key)
        is_new = len(key) > 1 and key[1].startswith(_NEW)
        at_first = fields.shown(entry, fields.default(entry) if is_new else self._chosen.get(key, in_file))

        def changed(held: Any) -> None:
            self._held[key], self.edits[key] = held, fields.meant(entry, held)
            if held == at_first:
                del self.edits[key]
            self._changed()

        with ui.element().classes("setting"):
            with ui.element():
                with ui.row().classes("items-baseline gap-2"):
                    ui.label(".".join(key[2 if EACH in entry.key else 1 :]) or name)
                    if needs_restart(key):
                        ui.label("needs a restart").classes("chip")
                ui.label(fields.help_for(entry)).classes("quiet")
            with ui.element():
                fields.control(entry, name, self._held.get(key, at_first), changed)
                if key in self._chosen:
                    under = fields.shown(entry, in_file) or "nothing"
                    note = f"Chosen on another page; the file says {under}. A change here replaces both."
                    ui.label(note).classes("quiet")
                self._errors[key] = ui.label().classes("fault").props("role=alert")

    def _cameras(self) -> None:
        def draw(camera: str) -> None:
            with listed, ui.element().classes("camera") as box:
                with ui.row().classes("items-center justify-between"):
                    ui.label(camera).classes("heading")
                    button = ui.button("Remove", on_click=partial(remove, camera, box))
                    button.props("flat no-caps color=negative").props["aria-label"] = f"Remove {camera}"
                for entry in entries():
                    if EACH in entry.key:
                        self._row(entry, ("cameras", camera, entry.key[-1]))

        def remove(camera: str, box: ui.element) -> None:
            for known in (self.edits, self._errors):
                for key in [key for key in known if key[:2] == ("cameras", camera)]:
                    del known[key]
            if not camera.startswith(_NEW):
                self.edits["cameras", camera] = None
            box.delete()
            self._changed()

        listed = ui.element()
        added = [key[1] for key in self.edits if key[0] == "cameras" and key[1].startswith(_NEW)]
        for camera in dict.fromkeys([*(camera.id for camera in self.file.settings.cameras), *added]):
            if ("cameras", camera) not in self.edits:
                draw(camera)
        add = ui.button("Add a camera", on_click=lambda: draw(f"{_NEW}{next(self._added)}"))
        add.props("outline no-caps").classes("self-start")


def link_to(section: str, text: str) -> ui.link:
    return ui.link(text, f"/settings?open={section}#{section}")


def _about(section: str) -> str:
    if section == GENERAL:
        return "Its profile, its name, and where its memory is."
    return fields.plain(Settings.model_fields[section].description or "")
