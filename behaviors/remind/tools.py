"""Tools that set, list and cancel reminders."""

from __future__ import annotations

from pydantic import Field

from config.faults import UsageFault
from store.language import content_words
from store.mind_records import ReminderEnded
from store.mind_schema import REMINDER
from store.records import Hit
from store.reminders import Promise

from ..blackboard import Blackboard, TurnView
from ..converse.tools import Action
from ..think.keep_up import end_reminder
from . import wishes

MOST_LISTED = 10
_ONESELF = ("me", "myself", "i", "user")


def as_hit(promise: Promise) -> Hit:
    """A reply that cites it is forgotten with it."""
    return Hit(promise.id, None, promise.set_at, "someone", promise.wish.text, 1.0, REMINDER)


class SetReminder(Action):
    """Set a reminder, or keep a message for someone."""

    tool_name = "remind"

    text: str = Field(min_length=1, description="What to say then.")
    time: str = Field(default="", description="Such as 6:30 pm or 2027-03-14 18:00.")
    in_minutes: float = Field(default=0, ge=0, le=1e6)
    person: str = Field(default="", description="A name, if it is for someone else.")
    place: str = Field(default="", description="Where they must be seen.")

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        if not board.may_keep(turn):
            raise UsageFault("Nothing said now is kept", "ask them to set it in the panel")
        now = board.clock.wall()
        due = wishes.parse_due(self.time, now) if self.time and not self.in_minutes else None
        due = now + 60 * self.in_minutes if self.in_minutes else due
        person = "" if self.person.casefold() in _ONESELF else self.person
        wish = await wishes.checked(board, self.text, due, person, self.place)
        if wish not in turn.draft.facts:
            turn.draft.facts.append(wish)
        unsure = person and not board.lenses.faces.part
        caveat = " They will first have to say who they are, as faces are not recognised." if unsure else ""
        return f"The reminder is set, {wishes.conditions(wish)}.{caveat}"


class _WhileOwed(Action):
    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        return None if board.mind.owed else "no reminder is owed"


def _listed(turn: TurnView, promises: list[Promise]) -> str:
    shown, more = promises[:MOST_LISTED], len(promises[MOST_LISTED:])
    turn.draft.found += map(as_hit, shown)
    lines = [f'"{promise.wish.text}", {wishes.conditions(promise.wish)}.' for promise in shown]
    return "\n".join([*lines, f"And {more} more."] if more else lines)


class ListReminders(_WhileOwed):
    """List the reminders that are set."""

    tool_name = "list_reminders"
    has_side_effects = False

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        return _listed(turn, board.mind.owed)


class CancelReminder(_WhileOwed):
    """Cancel one reminder."""

    tool_name = "cancel_reminder"

    about: str = Field(min_length=1, description="Some of its words.")

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        wanted, owed = set(content_words(self.about)), board.mind.owed
        shared = [
            len(wanted.intersection(content_words(f"{each.wish.text} {wishes.conditions(each.wish)}")))
            for each in owed
        ]
        if not max(shared) or shared.count(max(shared)) > 1:
            return f"Nothing was cancelled, as it is unclear which is meant:\n{_listed(turn, owed)}"
        chosen = owed[shared.index(max(shared))]
        end_reminder(board, ReminderEnded(chosen.id, "cancelled"))
        return f"Cancelled: {_listed(turn, [chosen])}"


REMINDER_TOOLS = (SetReminder, ListReminders, CancelReminder)
