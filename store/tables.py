"""Every table, from each file that declares some."""

from __future__ import annotations

from . import document_schema, dream_schema, mind_schema, photo_schema, trail_schema  # noqa: F401
from .schema import Table
from .world import schema  # noqa: F401

TABLES = Table.__subclasses__()
