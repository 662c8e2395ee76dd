"""The tables.

Lineage is a rule of this file: every row hangs from a piece of `Evidence` by a cascading key, so deleting
evidence deletes all that was derived from it. `lineage.escapes` names any table that breaks the rule.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from peewee import (
    SQL,
    BlobField,
    BooleanField,
    CompositeKey,
    FloatField,
    ForeignKeyField,
    IntegerField,
    Model,
    TextField,
)
from playhouse.sqlite_ext import AutoIncrementField

from .database import db


class Kind:
    """The kinds of evidence."""

    SAID = "said"  # by a person, to the device or in an import
    NOTE = "note"  # a claim put into a sentence
    REPLY = "reply"  # the device's own words
    ASIDE = "aside"  # not meant for the device
    AUDIO = "audio"
    SOUND = "sound"
    SIGHTING = "sighting"
    ACTION = "action"
    TAG = "tag"
    NAME = "name"  # an entity was given a name
    MERGE = "merge"
    FACE = "face"
    OPT_OUT = "opt-out"  # the face vector of someone who asked not to be remembered
    APPEARANCE = "appearance"  # a verified thing
    PROPOSAL = "proposal"  # one that was rejected
    AUDIT = "audit"
    READING = "reading"
    CROP = "crop"  # the picture that text was read from
    MAP = "map"


SEARCHABLE = (Kind.SAID, Kind.NOTE, Kind.REPLY)
GALLERY = (Kind.FACE, Kind.APPEARANCE)  # pictures that last as long as their entity
SEEN = (Kind.SIGHTING, Kind.APPEARANCE, Kind.READING)
_HEARD = (Kind.SAID, Kind.REPLY, Kind.NOTE, Kind.SOUND)
# What a day is told from. Side talk is left out, and so is a name that an import or the panel gave.
# Each + keeps SQLite from choosing the index of kinds over that of times.
HAPPENED = f"text != '' AND (+kind IN {(*SEEN, *_HEARD)} OR +kind = '{Kind.NAME}' AND turn IS NOT NULL)"


class Words(TextField):
    """Text from a person or a model. Forgetting searches every such column."""


def _belongs_to(parent: type[Model], **options: Any) -> Any:
    return ForeignKeyField(parent, on_delete="CASCADE", backref="+", **options)


class Table(Model):
    if TYPE_CHECKING:  # peewee adds `id`, and an `x_id` for each foreign key
        id: Any

        def __getattr__(self, name: str) -> Any: ...

    class Meta:
        database = db
        legacy_table_names = False


class State(Table):
    """One row: the store's own clock, and what other processes need to notice."""

    age = FloatField(default=0)
    wall = FloatField(default=0)
    boot = TextField(default="")
    uptime = FloatField(default=0)
    forgets = IntegerField(default=0)
    scrubbed = IntegerField(default=0)  # the last forget whose bytes are known to be gone


class Entity(Table):
    """A person or thing. It lasts only while some evidence involves it; its names are claims."""

    id = TextField(primary_key=True)
    kind = TextField()
    last_seen = FloatField()
    age = FloatField()  # the store's clock at `last_seen`


class Retired(Table):
    """The hash of a forgotten entity's id, so that the id is never used again."""

    digest = BlobField(primary_key=True)


class Episode(Table):
    """A stretch between two event boundaries. It is extended with each event, so it is never left open."""

    id = AutoIncrementField()
    began_by = TextField()
    started = FloatField()
    ended = FloatField()


class Evidence(Table):
    id = AutoIncrementField()
    kind = TextField()
    time = FloatField()
    age = FloatField()  # the store's clock when written
    text = Words()
    label = TextField(null=True)  # a camera, a content type, or the kind of a tag or action
    turn = TextField(null=True)
    episode = ForeignKeyField(Episode, null=True, backref="+")
    speaker = ForeignKeyField(Entity, null=True, on_delete="SET NULL", backref="+")
    media = TextField(null=True)  # the SHA-256 of a file in the media folder
    source_id = Words(null=True)
    fingerprint = IntegerField(null=True)  # of an imported line
    traits = IntegerField(null=True)  # a `language.Trait`, for what is searchable


Evidence.add_index(Evidence.index(Evidence.kind, Evidence.age))
Evidence.add_index(Evidence.index(Evidence.time, where=SQL(HAPPENED)))
Evidence.add_index(Evidence.index(Evidence.turn, where=SQL("turn IS NOT NULL")))
Evidence.add_index(Evidence.index(Evidence.media, where=SQL("media IS NOT NULL")))
Evidence.add_index(Evidence.index(Evidence.fingerprint, unique=True, where=SQL("fingerprint IS NOT NULL")))


class Derivation(Table):
    """`evidence` was made from `source`, and is forgotten with it."""

    source = _belongs_to(Evidence, index=False)
    evidence = _belongs_to(Evidence)

    class Meta:
        primary_key = CompositeKey("source", "evidence")
        without_rowid = True


class Mention(Table):
    """The evidence is `about` the entity, or the entity was `present` for it."""

    evidence = _belongs_to(Evidence, index=False)
    entity = _belongs_to(Entity)
    role = TextField()

    class Meta:
        primary_key = CompositeKey("evidence", "entity", "role")
        without_rowid = True


class Turn(Table):
    evidence = _belongs_to(Evidence, primary_key=True)  # what was heard
    id = TextField(unique=True)
    source = TextField()
    outcome = TextField()
    reason = Words()
    addressed = BooleanField()
    direction_degrees = FloatField(null=True)
    timings_ms = TextField()  # JSON


class Influence(Table):
    """What was recalled into the prompt of the turn that heard `evidence`."""

    evidence = _belongs_to(Evidence)
    recalled = _belongs_to(Evidence)
    score = FloatField()


class Action(Table):
    evidence = _belongs_to(Evidence, primary_key=True)
    outcome = TextField()
    reason = Words()


class Claim(Table):
    """What its evidence's speaker said of a subject. It has no confidence that repetition could raise."""

    evidence = _belongs_to(Evidence, primary_key=True)
    subject = ForeignKeyField(Entity, null=True, on_delete="SET NULL", backref="+")
    attribute = Words()
    value = Words()
    key = Words(null=True, index=True)  # a name's first word, to find it in a sentence


class Revision(Table):
    """`evidence` supersedes `old`, which is kept."""

    old = _belongs_to(Evidence, primary_key=True)
    evidence = _belongs_to(Evidence)


class Edge(Table):
    evidence = _belongs_to(Evidence)
    source = _belongs_to(Entity, index=False)
    target = _belongs_to(Entity, index=False)
    relation = Words()
    stated = BooleanField()  # a claim says so, as opposed to their merely talking or being seen together

    class Meta:
        indexes = ((("source", "stated", "target"), False), (("target", "stated", "source"), False))


class Alias(Table):
    """`entity` is shown as `target`. No other row changes, so it can be undone."""

    evidence = _belongs_to(Evidence, primary_key=True)
    entity = _belongs_to(Entity)
    target = _belongs_to(Entity)
    undone = BooleanField()


class Unembedded(Table):
    evidence = _belongs_to(Evidence, primary_key=True)


class Embedding(Table):
    id = AutoIncrementField()  # the order of arrival, for readers that catch up
    evidence = _belongs_to(Evidence, unique=True)
    vector = BlobField()  # a unit vector, as int8


class Sample(Table):
    """How a person or thing looks to one model."""

    evidence = _belongs_to(Evidence, primary_key=True)
    entity = _belongs_to(Entity, null=True)
    model = TextField()
    vector = BlobField()  # a unit vector, as float32
    has_twin = BooleanField()


class Verdict(Table):
    """What the vision model made of a proposal. The appearance is its evidence's text."""

    evidence = _belongs_to(Evidence, primary_key=True)
    proposal = Words()
    noun = Words()
    agrees = BooleanField()
    confidence = FloatField()
    text_regions = TextField()
    retracted = BooleanField()
    reviewed = FloatField()  # the store's clock


class Reading(Table):
    evidence = _belongs_to(Evidence, primary_key=True)
    holder = TextField(index=True)  # the id of the mask, which is its entity's once it has one


class Fragment(Table):
    """One line of a reading."""

    evidence = _belongs_to(Evidence)
    text = Words()
    confidence = FloatField()
    corners = TextField()  # JSON, as shares of the crop
    engine = TextField()


# The word index keeps no text and no positions: ranking needs only which items hold a word.
WORD_INDEX = (
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, detail=none,"
    " tokenize='porter unicode61 remove_diacritics 2')",
    f"CREATE TRIGGER words_follow_evidence AFTER DELETE ON evidence WHEN old.kind IN {SEARCHABLE} BEGIN"
    " INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text); END",
)
