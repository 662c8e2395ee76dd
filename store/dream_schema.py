"""The tables that dreams fill."""

from __future__ import annotations

from peewee import BlobField, BooleanField, CompositeKey, FloatField, IntegerField, TextField

from .schema import Evidence, Table, Words, _belongs_to

CHAPTER = "chapter"  # kinds of evidence
RETRACTION = "retraction"


class Chapter(Table):
    """The narrative of one part of a day. Its summary is its evidence's text."""

    evidence = _belongs_to(Evidence, primary_key=True)
    day = TextField(index=True)
    part = IntegerField()
    parts = IntegerField()
    digest = TextField()  # of the lines that the model read
    mark = TextField()  # of the whole day, when those lines were last found unchanged
    author = TextField()
    shown = BooleanField()  # one that was replaced stays only while a document rests on it


class Passage(Table):
    evidence = _belongs_to(Evidence)
    section = TextField()
    text = Words()


class Citation(Table):
    passage = _belongs_to(Passage)
    cited = _belongs_to(Evidence)


class Portrait(Table):
    """How a stored face looks to one of the models that vote on merges."""

    evidence = _belongs_to(Evidence, index=False)
    model = TextField()
    vector = BlobField()  # a unit vector, as float32; empty if no face was found in the picture
    quality = FloatField()

    class Meta:
        primary_key = CompositeKey("evidence", "model")


class Lapse(Table):
    """When the sources of a narrative or document happened, of those that have expired."""

    evidence = _belongs_to(Evidence, primary_key=True)
    earliest = FloatField()
    latest = FloatField()
