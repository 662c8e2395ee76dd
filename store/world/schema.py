"""The world model's tables. Their free text is also their evidence's, which is what forgetting searches."""

from __future__ import annotations

from peewee import SQL, BareField, CompositeKey, FloatField, TextField

from ..schema import Evidence, Table, _belongs_to
from .ontology import IN_VIEW

# Kinds of evidence
OBSERVATION = "observation"
SNAPSHOT = "snapshot"  # a thing where it stood

PRESENCE = "predicate = 'presence'"
PRESENT = f"{PRESENCE} AND value = '{IN_VIEW}'"


class Observation(Table):
    """What the assertions of one source about one subject at one moment share. Append-only."""

    evidence = _belongs_to(Evidence, primary_key=True)
    subject = TextField()
    kind = TextField()
    source = TextField()
    held = FloatField()
    learned = FloatField()
    confidence = FloatField()

    class Meta:
        indexes = ((("subject", "held"), False),)


class Assertion(Table):
    """A property or relation. Append-only."""

    evidence = _belongs_to(Evidence, index=False)
    predicate = TextField()
    value = BareField()

    class Meta:
        primary_key = CompositeKey("evidence", "predicate")
        without_rowid = True


class Standing(Table):
    """The current state: each source's last word. It can be rebuilt from the assertions."""

    subject = TextField()
    predicate = TextField()
    source = TextField()
    kind = TextField()
    value = BareField()
    held = FloatField()
    evidence = _belongs_to(Evidence)

    class Meta:
        primary_key = CompositeKey("subject", "predicate", "source")
        without_rowid = True


# These keep the prompt's window as quick in a large world as in a small one.
Standing.add_index(Standing.index(Standing.kind, Standing.evidence, where=SQL(PRESENCE)))
Standing.add_index(Standing.index(Standing.kind, where=SQL(PRESENT)))
