"""The API's routes for dreams."""

from fastapi import APIRouter

from behaviors.dream.journal import Dream
from controller.commands import Commands


def dream_routes(commands: Commands) -> APIRouter:
    routes = APIRouter()

    @routes.get("/api/dreams")
    async def dreams() -> list[Dream]:
        """The last few dreams since it started, newest first."""
        return list(reversed(commands.controller.snapshot.dreams))

    @routes.post("/api/dreams", status_code=202)
    async def dream() -> None:
        """Start a dream as soon as nobody is talking."""
        await commands.dream()

    return routes
