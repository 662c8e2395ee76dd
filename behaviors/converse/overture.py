"""A draft that nobody asked for. It has its sound before it takes the floor, so it never holds anyone up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .draft import Draft


@dataclass(eq=False, kw_only=True)
class Overture(Draft):
    purpose: Literal["reminder", "remark", "announcement"]
    audience: str  # as the gate takes it
