"""Reading a JSON file that a person typed or another program saved."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from .faults import UsageFault

MOST_BYTES = 20 << 20
MOST_VALUES = 1_000_000  # each costs far more memory than its bytes, and a wrong one more again

_Shape = TypeVar("_Shape")


def read_json(path: Path, shape: TypeAdapter[_Shape], remedy: str) -> _Shape:
    """`remedy` is for content that is wrong."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise UsageFault(f"{path} is larger than {MOST_BYTES >> 20} MB", "use a shorter one")
        if content.count(b",") + content.count(b"{") > MOST_VALUES:
            raise UsageFault(f"{path} has over {MOST_VALUES:,} values", "use a shorter one")
        if not content.strip():
            raise UsageFault(f"{path} is empty", remedy)
        return shape.validate_python(json.loads(content))  # given bytes, it finds UTF-16 and a BOM by itself
    except OSError as error:
        raise UsageFault(f"Cannot read {path} ({error.strerror})", "check the path") from None
    except ValidationError as invalid:
        problem = invalid.errors(include_url=False, include_context=False)[0]
        place = ".".join(map(str, problem["loc"]))[:100] or "the top level"
        reason = "it should be an object" if problem["type"] == "model_type" else problem["msg"]
        raise UsageFault(f"{path}, at {place}: {reason.removeprefix('Value error, ')}", remedy) from None
    except UnicodeDecodeError:
        raise UsageFault(f"{path} is not UTF-8 text", "save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UsageFault(f"{path} is not JSON ({error})", remedy) from None
