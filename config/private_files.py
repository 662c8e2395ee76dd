"""Small files that only their owner may read, and that a power cut leaves old or new but never half."""

from __future__ import annotations

import os
from pathlib import Path

from .faults import Fault


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise Fault(
            f"Cannot write {path} ({error.strerror})", "check the disk's space and permissions"
        ) from None
