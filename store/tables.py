"""Every table, from each file that declares some."""

from __future__ import annotations

from . import document_schema  # noqa: F401
from .schema import Table

TABLES = Table.__subclasses__()
