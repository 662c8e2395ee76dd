"""The HTTP API."""

import asyncio
import base64
import io
import time
from typing import Annotated

from fastapi import APIRouter, Body, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from config.faults import Fault, UsageFault
from controller.commands import Commands
from controller.conversation import Overloaded
from controller.limits import MAX_RECORDING_SECONDS, MAX_TEXT_CHARACTERS
from drivers.camera import to_jpeg
from drivers.sound import Samples, decode

from . import cameras, shapes
from .dream_api import dream_routes
from .map_api import map_routes
from .photo_api import photo_routes
from .recorder_api import recorder_routes
from .reminder_api import reminder_routes
from .system_api import system_routes
from .world_api import world_routes

STALLED_AFTER_SECONDS = 3
PREVIEW_WIDTH = 640
_PRIVATE = {"Cache-Control": "no-store"}


class Problem(BaseModel):
    detail: str


def add_api(app: FastAPI, commands: Commands) -> None:
    app.add_exception_handler(Fault, _explain_fault)
    app.add_exception_handler(RequestValidationError, _explain_invalid)
    app.router.responses = {
        "4XX": {"model": Problem, "description": "What is wrong with the request"},
        "503": {"model": Problem, "description": "The fault, and its remedy"},
    }
    for routes in (
        _state_routes,
        _turn_routes,
        reminder_routes,
        _media_routes,
        photo_routes,
        dream_routes,
        world_routes,
        recorder_routes,
        map_routes,
    ):
        app.include_router(routes(commands))
    app.include_router(system_routes(commands))
    app.include_router(cameras.stream_routes(commands.controller))


def _state_routes(commands: Commands) -> APIRouter:
    routes, controller = APIRouter(), commands.controller

    @routes.get("/health")
    async def health() -> Response:
        """200 while the control loop ticks."""
        ticking = controller.clock.now() - controller.ticked_at < STALLED_AFTER_SECONDS
        return JSONResponse({"ok": ticking}, 200 if ticking else 503)

    @routes.get("/api/state")
    async def state() -> shapes.State:
        return shapes.State.of(controller.snapshot)

    @routes.put("/api/mute", status_code=204)
    async def mute(muted: Annotated[bool, Body(embed=True)]) -> None:
        """Close or reopen the microphone. The choice survives a restart."""
        await commands.set_muted(muted)

    return routes


def _turn_routes(commands: Commands) -> APIRouter:
    routes, store = APIRouter(), commands.controller.board.store

    @routes.post("/api/turns")
    async def run_turn(asked: shapes.TurnRequest) -> shapes.Turn:
        """Run a typed or recorded turn to its end."""
        if asked.audio is None:
            answer = await commands.ask(asked.text or "", asked.with_audio)
        else:
            answer = await commands.ask_aloud(await asyncio.to_thread(_decode, asked.audio), asked.with_audio)
        return shapes.Turn.answering(answer, asked.with_audio)

    @routes.get("/api/turns")
    async def turns(
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
        before: Annotated[str | None, Query(description="The last id of the page before.")] = None,
    ) -> list[shapes.Turn]:
        """The history, newest first."""
        return [shapes.Turn.of(record) for record in await store.turns(limit, before)]

    @routes.get("/api/memory/search")
    async def search(
        q: Annotated[str, Query(max_length=MAX_TEXT_CHARACTERS)],
        limit: Annotated[int, Query(ge=1, le=100)] = 10,
    ) -> shapes.Found:
        began = time.perf_counter()
        hits = [shapes.Remembered.of(hit) for hit in await store.search(q, limit)]
        return shapes.Found(query=q, ms=round(1000 * (time.perf_counter() - began), 1), hits=hits)

    return routes


def _media_routes(commands: Commands) -> APIRouter:
    routes, controller = APIRouter(), commands.controller

    @routes.get("/api/media/{evidence_id}", response_class=Response)
    async def media(evidence_id: str) -> Response:
        if not (found := await controller.board.store.media(evidence_id)):
            raise HTTPException(404, "No such recording or picture is kept.")
        return Response(found[0], headers=_PRIVATE, media_type=found[1])

    @routes.get("/api/cameras/{camera_id}/frame.jpg", response_class=Response)
    def frame(camera_id: str) -> Response:
        """The camera's newest frame. Nothing is encoded until someone asks."""
        if not (newest := cameras.newest_frame(controller, camera_id)):
            raise HTTPException(404, "That camera is not live.")
        return Response(to_jpeg(newest.image, PREVIEW_WIDTH), headers=_PRIVATE, media_type="image/jpeg")

    return routes


def _decode(audio: str) -> Samples:
    try:
        content = base64.b64decode(audio)
    except ValueError:
        raise UsageFault("The audio is not base64", "encode the file's bytes") from None
    return decode(io.BytesIO(content), "The audio", MAX_RECORDING_SECONDS)


async def _explain_fault(_: Request, fault: Exception) -> Response:
    status = 422 if isinstance(fault, UsageFault) else 429 if isinstance(fault, Overloaded) else 503
    return JSONResponse({"detail": str(fault)}, status)


async def _explain_invalid(_: Request, invalid: Exception) -> Response:
    """One sentence, without the input: that may be megabytes of audio."""
    assert isinstance(invalid, RequestValidationError)
    error = invalid.errors()[0]
    place = ascii(".".join(map(str, error["loc"])))[1:-1][:100]
    return JSONResponse({"detail": f"{place}: {error['msg']}."}, 422)
