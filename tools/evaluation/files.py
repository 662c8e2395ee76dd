"""The JSON files that people write by hand or with other programs."""

from __future__ import annotations

import difflib
import functools
import json
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, model_validator

from config.faults import Fault, UsageFault
from config.json_file import read_json


class Open(BaseModel):
    """Other programs add keys of their own, so only one that looks misspelt is refused."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls_or_misspellings(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        missing = tuple(name for name in cls.model_fields if name not in given)
        for key in given.keys() - cls.model_fields.keys():
            if near := _near(key[:100].lower(), missing):
                raise ValueError(f"{key!r} is not a key; the nearest is {near[0]!r}")
        return {key: _composed(value) for key, value in given.items() if value is not None}


@functools.lru_cache
def _near(key: str, names: tuple[str, ...]) -> list[str]:
    return difflib.get_close_matches(key, names, 1, 0.88)


def _composed(value: Any) -> Any:
    """So that an id with an accent is the same id however it was typed."""
    if isinstance(value, list):
        return list(map(_composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


_Shape = TypeVar("_Shape", bound=BaseModel)


def read(path: Path, shape: type[_Shape]) -> _Shape:
    return read_json(path, TypeAdapter(shape), "correct it, as docs/reference.md describes")


def check_writable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise UsageFault(f"Cannot write {path}", "name a file in a folder that exists")


def write(path: Path, content: object) -> None:
    try:
        path.write_text(json.dumps(content, indent=1) + "\n")
    except OSError as error:
        raise Fault(f"Cannot write {path} ({error.strerror})", "choose another place") from None
