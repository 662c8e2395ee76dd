"""The JSON files that people write by hand or with other programs."""

from __future__ import annotations

import difflib
import json
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from config.faults import Fault, UsageFault

MOST_BYTES = 20 << 20


class Open(BaseModel):
    """Other programs add keys of their own, so only one that looks misspelt is refused."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls_or_misspellings(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        missing = [name for name in cls.model_fields if name not in given]
        for key in given.keys() - cls.model_fields.keys():
            if near := difflib.get_close_matches(key.lower(), missing, 1, 0.88):
                raise ValueError(f"{key!r} is not a key; the nearest is {near[0]!r}")
        return {key: _composed(value) for key, value in given.items() if value is not None}


def _composed(value: Any) -> Any:
    """So that an id with an accent is the same id however it was typed."""
    if isinstance(value, list):
        return list(map(_composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


_Shape = TypeVar("_Shape", bound=BaseModel)


def read(path: Path, shape: type[_Shape]) -> _Shape:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise UsageFault(f"{path} is larger than {MOST_BYTES >> 20} MB", "use a shorter one")
        return shape.model_validate(json.loads(content))  # given bytes, it finds UTF-16 and a BOM by itself
    except OSError as error:
        raise UsageFault(f"Cannot read {path} ({error.strerror})", "check the path") from None
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top level"
        reason = "it should be an object" if problem["type"] == "model_type" else problem["msg"]
        cause = f"{path}, at {place}: {reason.removeprefix('Value error, ')}"
        raise UsageFault(cause, "docs/reference.md gives the format") from None
    except UnicodeDecodeError:
        raise UsageFault(f"{path} is not UTF-8 text", "save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UsageFault(f"{path} is not JSON ({error})", "correct it") from None


def check_writable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise UsageFault(f"Cannot write {path}", "name a file in a folder that exists")


def write(path: Path, content: object) -> None:
    try:
        path.write_text(json.dumps(content, indent=1) + "\n")
    except OSError as error:
        raise Fault(f"Cannot write {path} ({error.strerror})", "choose another place") from None
