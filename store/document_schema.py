"""The table of revisioned documents."""

from __future__ import annotations

from peewee import TextField

from .schema import Entity, Evidence, Table, Words, _belongs_to

DOCUMENT = "document"  # kinds of evidence
REFLECTION = "reflection"


class Document(Table):
    """One version, whose text is its evidence's. The newest that has not been forgotten is in force."""

    evidence = _belongs_to(Evidence, primary_key=True)
    name = TextField(index=True)
    subject = _belongs_to(Entity, null=True)  # whom it is about, where each person has one
    author = TextField()
    brief = Words()
