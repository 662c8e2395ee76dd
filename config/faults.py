"""The one kind of error that people are shown."""

from __future__ import annotations


class Fault(Exception):
    """What went wrong and what to do about it. Neither part ends in a full stop, or holds speech or secrets."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}."


class UsageFault(Fault):
    """A fault in what the person typed or configured: trying again cannot help."""
