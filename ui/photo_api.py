"""The API's routes for photos, and for the requests that wait for a retry."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body, File, Form, UploadFile

from config.faults import UsageFault
from controller import photos
from controller.capabilities import Capabilities
from controller.commands import Commands
from controller.limits import MAX_RECORDING_SECONDS
from drivers.sound import Samples, decode

from . import shapes


def photo_routes(commands: Commands) -> APIRouter:
    routes = APIRouter()

    @routes.post("/api/photos")
    async def ask_about_photos(
        image: Annotated[list[UploadFile], File(description="PNG, JPEG or WebP; once for each photo.")],
        text: Annotated[str, Form()] = "",
        audio: Annotated[UploadFile | None, File(description="A recording, in place of text.")] = None,
        with_audio: Annotated[bool, Form()] = False,
    ) -> shapes.Turn:
        """Run a turn about some photos. If it gets no reply, its request stays pending."""
        said: str | Samples = text
        if audio and text:
            raise UsageFault("A turn has either text or audio", "leave one out")
        if audio:
            said = await asyncio.to_thread(decode, audio.file, "The audio", MAX_RECORDING_SECONDS)
        contents = [await each.read() for each in image]
        return shapes.Turn.answering(await photos.ask(commands, said, contents, with_audio), with_audio)

    @routes.get("/api/photos/pending")
    async def pending() -> list[shapes.Pending]:
        return [shapes.Pending.of(request) for request in await photos.pending(commands)]

    @routes.post("/api/photos/pending/{request_id}/retry")
    async def retry(request_id: str, with_audio: bool = False) -> shapes.Turn:
        return shapes.Turn.answering(await photos.retry(commands, request_id, with_audio), with_audio)

    @routes.delete("/api/photos/pending/{request_id}", status_code=204)
    async def discard(request_id: str) -> None:
        await photos.discard(commands, request_id)

    @routes.post("/api/capabilities")
    async def capabilities(execute_tools: Annotated[bool, Body(embed=True)] = False) -> Capabilities:
        """Check that the chat model picks the right tool, or none."""
        return await commands.capabilities(execute_tools)

    return routes
