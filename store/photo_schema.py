"""The tables of photos that people sent."""

from __future__ import annotations

from peewee import TextField

from .schema import Evidence, Table, _belongs_to

# Kinds of evidence.
REQUEST = "photo request"  # its text is the question; it is pending until it has a turn
PHOTO = "photo"
RECEIPT = "description"
LOOK = "look"  # the vision model's answer to a question about the room
FRAME = "frame"  # a picture that a look was shown

OBSERVED = "photo observation"  # the label of a note made from a photo, and the kind of its hit
OBSERVER = "the vision model"


class PhotoRequest(Table):
    evidence = _belongs_to(Evidence, primary_key=True)
    digests = TextField()  # in order, with spaces between; they outlast the pixels


class PhotoObservation(Table):
    """Its evidence, a receipt or a note, is what a model saw in a photo and not what anybody said."""

    evidence = _belongs_to(Evidence, primary_key=True)
    digest = TextField()
    model = TextField()
