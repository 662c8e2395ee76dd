"""One control for each kind of setting, made from the schema."""

from __future__ import annotations

import contextlib
import re
import typing
from collections.abc import Callable
from typing import Any

from nicegui import ui

from config.schema import Entry
from config.secrets import hide_in_url

MOST_CHARACTERS = 2000
_LINK = re.compile(r"\[([^]]+)\]\([^)]+\)")
_BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}


def plain(help_text: str) -> str:
    """The schema's help is Markdown, for the docs."""
    return _LINK.sub(r"\1", help_text).replace("`", "")


def help_for(entry: Entry) -> str:
    bounds = [
        f"{words} {getattr(bound, name):g}"
        for bound in entry.field.metadata
        for name, words in _BOUNDS.items()
        if hasattr(bound, name)
    ]
    return plain(entry.meaning) + (f" {', '.join(bounds).capitalize()}." if bounds else "")


def shown(entry: Entry, value: Any) -> Any:
    """The value as its control holds it. No secret goes further than this."""
    if entry.kind is bool or entry.choices:
        return value
    if _options(entry):
        return list(value)
    parts = () if value is None else value if isinstance(value, tuple | list) else (value,)
    return ", ".join(
        str(part).removesuffix(".0") if isinstance(part, float) else hide_in_url(str(part)) for part in parts
    )


def meant(entry: Entry, held: Any) -> Any:
    """The value for the file. An emptied box means the default; a bad number is left to validation."""
    if entry.choices or not isinstance(held, str):
        return held
    if not (text := held.strip()):
        value = default(entry)
        return list(value) if isinstance(value, tuple) else value
    if typing.get_origin(entry.kind) is tuple:
        return [_number(part) for part in re.split(r"[\s,x×]+", text)]
    return _number(text) if entry.kind in (int, float) else text


def default(entry: Entry) -> Any:
    if entry.field.is_required():
        return None
    value = entry.field.get_default(call_default_factory=True)
    return str(value) if entry.field.default_factory else value


def control(entry: Entry, name: str, held: Any, changed: Callable[[Any], object]) -> ui.element:
    made: ui.switch | ui.select | ui.input
    if entry.kind is bool:
        made = ui.switch(value=held)
    elif entry.choices:
        made = ui.select(list(entry.choices), value=held, clearable=entry.field.default is None)
    elif options := _options(entry):
        made = ui.select(options, value=held, multiple=True)
    else:
        made = ui.input(value=held, placeholder=shown(entry, default(entry)))
        made.props(f"maxlength={MOST_CHARACTERS} autocomplete=off autocapitalize=off spellcheck=false")
    made.props("dense" if entry.kind is bool else "dense outlined").props["aria-label"] = name
    made.on_value_change(lambda change: changed(change.value))
    return made


def _options(entry: Entry) -> list[str]:
    """For a setting that takes several of them."""
    first = next(iter(typing.get_args(entry.kind)), None)
    return list(typing.get_args(first)) if typing.get_origin(first) is typing.Literal else []


def _number(text: str) -> int | float | str:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return text
