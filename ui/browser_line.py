"""The browser as microphone and loudspeaker: 16-bit mono both ways, on one WebSocket. See static/line.js."""

import asyncio
import contextlib
import time
from typing import Annotated

import soxr
from fastapi import FastAPI, Query, WebSocket, WebSocketDisconnect
from starlette.types import Message

from config.faults import Fault
from controller.audio import Line
from controller.commands import Commands
from drivers.sound import MICROPHONE_RATE, from_pcm, to_pcm

BUFFER_FRAMES = 12  # what line.js holds before it sounds
SILENT_SECONDS = 2
MAX_AHEAD_SECONDS = 5  # a microphone cannot outrun the clock
SHORTEST_MESSAGE_SECONDS = 0.001  # nor can a flood of empty messages


def add_browser_line(app: FastAPI, commands: Commands) -> None:
    @app.websocket("/api/line")
    async def line(socket: WebSocket, rate: Annotated[int, Query(ge=8000, le=192_000)]) -> None:
        await socket.accept()
        try:
            connected = await commands.connect_line(BUFFER_FRAMES, echoes=True)
            try:
                await _carry(socket, connected, rate, commands)
            finally:
                await commands.disconnect_line()
        except Fault as fault:
            with contextlib.suppress(WebSocketDisconnect):  # the page may be gone already
                await socket.close(1008, str(fault))
        except WebSocketDisconnect:  # it was closed while a reply was being sent
            pass


async def _carry(socket: WebSocket, line: Line, rate: int, commands: Commands) -> None:
    resampler = soxr.ResampleStream(rate, MICROPHONE_RATE, 1, quality="LQ")
    heard_until, sounding = time.monotonic(), False
    while (message := await _receive(socket))["type"] != "websocket.disconnect":
        if commands.controller.snapshot.muted:
            raise Fault("The microphone was muted", "unmute it, then start again")
        pcm, now = message.get("bytes") or b"", time.monotonic()
        heard_until = max(heard_until, now) + max(len(pcm) / 2 / rate, SHORTEST_MESSAGE_SECONDS)
        if len(pcm) % 2 or heard_until > now + MAX_AHEAD_SECONDS:
            raise Fault("This is not live 16-bit sound", "send it as it is recorded")
        to_play = line.exchange(resampler.resample_chunk(from_pcm(pcm)))
        if to_play is None and sounding:
            sounding = False
            await socket.send_text("stop")
        elif to_play is not None and len(to_play):
            sounding = True
            await socket.send_bytes(to_pcm(to_play))


async def _receive(socket: WebSocket) -> Message:
    try:
        return await asyncio.wait_for(socket.receive(), SILENT_SECONDS)
    except asyncio.TimeoutError:
        raise Fault("The browser stopped sending sound", "switch it on again") from None
