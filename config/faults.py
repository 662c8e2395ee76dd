"""The one kind of error that people are shown."""

from __future__ import annotations

import traceback
from pathlib import Path


class Fault(Exception):
    """What went wrong and what to do. Neither part ends in a full stop, or holds speech or secrets."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}."


class UsageFault(Fault):
    """A fault in what the person typed or configured: trying again cannot help."""


def as_fault(error: BaseException, part: str) -> Fault:
    """Anything but a `Fault` is a defect. Its message may quote speech, so only type and place are kept."""
    if isinstance(error, Fault):
        return error
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return Fault(f"{part} failed with {type(error).__name__}{place}", "report it if it happens again")
