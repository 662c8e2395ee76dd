"""The table of trails."""

from __future__ import annotations

from peewee import TextField

from .schema import Evidence, Table, _belongs_to


class DecisionTrail(Table):
    """Its evidence is a turn's utterance, or a notice."""

    evidence = _belongs_to(Evidence, primary_key=True)
    trail = TextField()  # JSON
