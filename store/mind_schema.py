"""The tables of reminders, of the noticing ledger, and of reviewed exchanges."""

from __future__ import annotations

from peewee import FloatField, TextField

from .schema import Entity, Evidence, Table, Words, _belongs_to

REMINDER = "reminder"  # kinds of evidence
NOTICE = "notice"
REVIEW = "review"
UNASKED = "unasked"  # stands where an utterance would, in a turn that the device began


class Reminder(Table):
    """What is to be said is its evidence's text."""

    evidence = _belongs_to(Evidence, primary_key=True)
    due = FloatField(null=True)
    person = Words()
    recipient = _belongs_to(Entity, null=True)
    place = Words()
    state = TextField(index=True)  # owed, given or cancelled


class Notice(Table):
    """What came of the event that is its evidence's text."""

    evidence = _belongs_to(Evidence, primary_key=True)
    salience = FloatField()
    faded_to = FloatField()
    grounding = Words()
    decision = TextField()
    reason = Words()
    held_back = Words()  # why a decision to speak was not carried out


class Review(Table):
    """One exchange, as the model read it. There is no column for what a person is like."""

    evidence = _belongs_to(Evidence, primary_key=True)
    heard = _belongs_to(Evidence)
    sentiment = TextField()
    affect = Words()
    behaviour = Words()
    relationship = Words()
    feedback = Words()
