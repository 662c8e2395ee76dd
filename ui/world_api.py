"""The API's routes for the world model and its zones."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from config.zones import Zone
from controller.commands import Commands
from store.world import wording
from store.world.moments import moment_in
from store.world.ontology import PREDICATES, Value
from store.world.state import Sighting

from .remembered import local_time

_Time = Annotated[str | None, Query(max_length=40, description="Such as 14:05, 10 minutes ago, or ISO 8601.")]
_Limit = Annotated[int, Query(ge=1, le=500)]


class Disagreement(BaseModel):
    predicate: str
    values: dict[str, Value] = Field(description="By source.")


class Entity(BaseModel):
    id: str
    kind: str
    name: str
    presence: str = Field(description="in view, gone or unwatched.")
    time: str = Field(description="Since when it is in view, or else when it was last seen.")
    camera: str
    values: dict[str, Value] = Field(description="By predicate.")
    conflicts: list[Disagreement]
    doubt: str
    photo: str | None = Field(description="An id for /api/media.")

    @classmethod
    def of(cls, sighting: Sighting) -> "Entity":
        presence = sighting.presence
        said = {name: sighting.value(name) for name in PREDICATES if name != "presence"}
        return cls(
            id=sighting.entity,
            kind=presence.kind,
            name=sighting.name,
            presence=str(presence.value),
            time=local_time(presence.held),
            camera=presence.source,
            values={name: value for name, value in said.items() if value is not None},
            conflicts=[
                Disagreement(
                    predicate=clash.one.predicate,
                    values={fact.source: fact.value for fact in (clash.one, clash.other)},
                )
                for clash in sighting.conflicts
            ],
            doubt=wording.doubt(sighting),
            photo=sighting.photo,
        )


class WorldState(BaseModel):
    summary: str
    entities: list[Entity] = Field(description="What is in view, then what has a name, then the most recent.")
    conflicts: list[Entity]


class Assertions(BaseModel):
    evidence: str
    source: str
    held: str
    learned: str
    confidence: float
    values: dict[str, Value]


def world_routes(commands: Commands) -> APIRouter:
    routes, board = APIRouter(), commands.controller.board

    @routes.get("/api/world")
    async def state(
        at: _Time = None,
        known_at: _Time = None,
        scope: Annotated[str, Query(max_length=64, description="A zone's name or a camera's id.")] = "",
        limit: _Limit = 50,
    ) -> WorldState:
        """How things stand, or stood `at` a time. `known_at` leaves out what was learned after it."""
        now = board.clock.wall()
        then, known = (moment_in(text, now) if text else None for text in (at, known_at))
        outlook = await board.store.world.outlook(now, then, known, scope, limit)
        return WorldState(
            summary=outlook.summary.text,
            entities=list(map(Entity.of, outlook.ranked)),
            conflicts=list(map(Entity.of, outlook.conflicted)),
        )

    @routes.get("/api/world/{entity}/history")
    async def history(entity: str, limit: _Limit = 50) -> list[Assertions]:
        """Newest first."""
        if not (changes := await board.store.world.history(entity, limit)):
            raise HTTPException(404, "Nothing is known of that entity.")
        return [
            Assertions(
                evidence=str(change.evidence),
                source=change.source,
                held=local_time(change.held),
                learned=local_time(change.learned),
                confidence=change.confidence,
                values=change.values,
            )
            for change in changes
        ]

    @routes.get("/api/zones")
    async def zones() -> tuple[Zone, ...]:
        return board.zones.all

    @routes.put("/api/zones", status_code=204)
    async def draw_zone(zone: Zone) -> None:
        """It replaces the camera's zone of that name, if there is one."""
        await commands.draw_zone(zone)

    @routes.delete("/api/zones/{camera}/{name:path}", status_code=204)
    async def remove_zone(camera: str, name: str) -> None:
        await commands.remove_zone(camera, name)

    return routes
