"""The API's routes for reminders."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from controller.commands import Commands
from store import reminders


class NewReminder(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    time: str = Field("", description="Such as 18:00 or 2027-03-14 18:00; local unless it names a zone.")
    person: str = Field("", description="A name; anybody if left out.")
    place: str = Field("", description="A zone's name or a camera's id.")


class OwedReminder(NewReminder):
    id: str


def reminder_routes(commands: Commands) -> APIRouter:
    routes, store = APIRouter(), commands.controller.board.store

    @routes.get("/api/reminders")
    async def owed() -> list[OwedReminder]:
        """Those that are still owed, the earliest first."""
        return [_shape(promise) for promise in await store.query(reminders.owed)]

    @routes.post("/api/reminders", status_code=201)
    async def remind(new: NewReminder) -> dict[str, str]:
        return {"id": await commands.remind(new.text, new.time, new.person, new.place)}

    @routes.delete("/api/reminders/{reminder_id}", status_code=204)
    async def cancel(reminder_id: str) -> None:
        await commands.cancel_reminder(reminder_id)

    return routes


def _shape(promise: reminders.Promise) -> OwedReminder:
    wish = promise.wish
    time = datetime.fromtimestamp(wish.due).astimezone().isoformat(timespec="seconds") if wish.due else ""
    return OwedReminder(id=promise.id, text=wish.text, time=time, person=wish.person, place=wish.place)
