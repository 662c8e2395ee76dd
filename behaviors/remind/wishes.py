"""Checking what someone asks to be reminded of, whether they say it or type it."""

from __future__ import annotations

import asyncio
import re
from datetime import datetime, timedelta

from dateutil import parser

from config.faults import UsageFault
from store import reminders
from store.claims import Origin
from store.mind_records import ReminderEnded, Wish
from store.records import MOST_NAME_CHARACTERS

from ..blackboard import Blackboard
from ..converse.plain_speech import plain
from ..think.keep_up import end_reminder

MOST_CHARACTERS = 300
MOST_OWED = 100
MOST_YEARS_AHEAD = 100
_CLOCK_FACE = re.compile(r"(\d{1,2})(?:[.:h](\d\d))?")
_FROM_NOW = re.compile(r"(?:in )?(\d{1,6}(?:\.\d+)?) ?(m|min|minute|hr|hour)s?")


def parse_due(text: str, now: float) -> float:
    """Local time. With no date, the next time that the clock shows it: `8:00` may be morning or evening."""
    today = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    text = re.sub(r"\b(at|o.clock)\b", "", text[:100].lower())
    if span := _FROM_NOW.fullmatch(text.strip()):
        return now + float(span[1]) * (3600 if span[2].startswith("h") else 60)
    text = re.sub(r"\bmidnight\b", "12 am", re.sub(r"\b(noon|midday)\b", "12 pm", text))
    text, todays = re.subn(r"\btoday\b", "", text)
    text, tomorrows = re.subn(r"\btomorrow\b", "", text)
    spellings = [text]
    if clock := _CLOCK_FACE.fullmatch(text.strip()):
        hour, minute = clock[1], clock[2] or "00"
        either_half = int(hour) <= 12 and not hour.startswith("0")
        spellings = [f"{hour}:{minute}{half}" for half in ((" am", " pm") if either_half else ("",))]
    days = [today + timedelta(days=ahead) for ahead in ((1,) if tomorrows else (0,) if todays else (0, 1))]
    try:
        moments = [_moment(spelling, day).timestamp() for spelling in spellings for day in days]
    except (ValueError, ArithmeticError):
        raise UsageFault(
            "That is not a time of day", "give it as 18:00, 6 pm, in 10 minutes or 2027-03-14 18:00"
        ) from None
    if max(moments) <= now:
        raise UsageFault("That time has passed", "give a later one")
    return min(moment for moment in moments if moment > now)


def _moment(text: str, day: datetime) -> datetime:
    moment = parser.parse(text, default=day)
    if moment != parser.parse(text, default=day.replace(hour=1)):  # it names no hour
        raise ValueError(text)
    return moment


def places(board: Blackboard) -> list[str]:
    return list(dict.fromkeys([*board.zones.names, *board.cameras]))


async def checked(board: Blackboard, text: str, due: float | None, person: str, place: str) -> Wish:
    text, person, place = (
        " ".join(w.encode(errors="replace").decode().split()) for w in (text, person, place)
    )
    if len(text) > MOST_CHARACTERS or not plain(text):
        raise UsageFault("The reminder is empty or too long", f"give up to {MOST_CHARACTERS} characters")
    if len(person) > MOST_NAME_CHARACTERS:
        raise UsageFault("That name is too long", f"give up to {MOST_NAME_CHARACTERS} characters")
    if due and due > board.clock.wall() + MOST_YEARS_AHEAD * 366 * 86_400:
        raise UsageFault(f"That time is over {MOST_YEARS_AHEAD} years away", "check its year")
    if len(board.mind.owed) >= MOST_OWED:
        raise UsageFault(f"{MOST_OWED} reminders are owed already", "cancel some")
    if not (due or person or place or board.cameras):
        raise UsageFault("Nothing would set that reminder off", "give a time")
    known = {name.casefold(): name for name in places(board)}
    if place and place.casefold() not in known:
        remedy = f"choose one of: {', '.join(known.values())}" if known else "leave it out"
        raise UsageFault("No zone or camera has the name of that place", remedy)
    if person:
        await board.store.query(reminders.check_person, person)
    return Wish(text, due, person, known.get(place.casefold(), ""))


def conditions(wish: Wish) -> str:
    due = wish.due and f"on {datetime.fromtimestamp(wish.due):%A, %B %-d at %-I:%M %p}"
    parts = (wish.person and f"for {wish.person}", due, wish.place and f"when seen at {wish.place}")
    return ", ".join(part for part in parts if part) or "when next seen"


async def set_by_hand(board: Blackboard, text: str, time: str, person: str, place: str) -> str:
    now = board.clock.wall()
    wish = await checked(board, text, parse_due(time, now) if time.strip() else None, person, place)
    reminder = await board.store.commit(reminders.add, Origin(now), wish)
    board.mind.stale = True
    return reminder


async def cancel_by_hand(board: Blackboard, reminder: str) -> None:
    if reminder not in {promise.id for promise in await board.store.query(reminders.owed)}:
        raise UsageFault("No such reminder is owed", "it may have been given, so list them again")
    await asyncio.wrap_future(end_reminder(board, ReminderEnded(reminder, "cancelled")))
