"""The settings as a flat list of keys, for whatever shows them: the docs and the panel's form."""

from __future__ import annotations

import typing
from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from .section import Switch
from .settings import Settings

# Such as ("audio", "input"). In a list, a step is an item's id: ("cameras", "door", "source").
Key = tuple[str, ...]
EACH = "[]"
_ANY_SWITCH = Switch.model_fields["enabled"].description


@dataclass(frozen=True)
class Entry:
    key: Key
    field: FieldInfo
    meaning: str

    @property
    def kind(self) -> Any:
        """Its type, less the `None` that may stand for it."""
        kind = self.field.annotation
        if typing.get_origin(kind) in (UnionType, typing.Union):
            return next(part for part in typing.get_args(kind) if part is not NoneType)
        return kind

    @property
    def choices(self) -> tuple[Any, ...]:
        return typing.get_args(self.kind) if typing.get_origin(self.kind) is typing.Literal else ()


def entries(section: type[BaseModel] = Settings, prefix: Key = (), note: str = "") -> Iterator[Entry]:
    for name, field in section.model_fields.items():
        kind: Any = field.annotation
        inner = (typing.get_args(kind) or (kind,))[0]
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            path = (*prefix, name) if inner is kind else (*prefix, name, EACH)
            yield from entries(inner, path, field.description or "")
        else:
            meaning = (field.description == _ANY_SWITCH and note) or field.description or note
            yield Entry((*prefix, name), field, " ".join(meaning.split()))


def value_at(settings: Settings, key: Key) -> Any:
    """`None` inside an item that is not there."""
    value: Any = settings
    for step in key:
        if isinstance(value, tuple):
            value = next((item for item in value if item.id == step), None)
        elif value is not None:
            value = getattr(value, step)
    return value


def differences(one: Settings, other: Settings) -> list[Key]:
    """A list counts as one key."""
    keys = (entry.key[: entry.key.index(EACH)] if EACH in entry.key else entry.key for entry in entries())
    return [key for key in dict.fromkeys(keys) if value_at(one, key) != value_at(other, key)]
