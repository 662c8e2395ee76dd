"""A camera on a page: its raw stream, which never waits for a model, under an overlay that does."""

from __future__ import annotations

import asyncio
import html
import time
from collections.abc import AsyncIterator, Callable

from fastapi import APIRouter, HTTPException
from fastapi.responses import StreamingResponse
from nicegui import ui

from behaviors.scene import View
from behaviors.sense.track import Track
from controller.loop import Controller
from controller.snapshot import Snapshot
from controller.wiring import camera_component
from drivers.camera import Frame, to_jpeg

from .live import Live

STREAM_WIDTH = 960
STREAM_FPS = 12
_IN_SHARES = '<svg viewBox="0 0 1 1" preserveAspectRatio="none">'


def newest_frame(controller: Controller, camera_id: str) -> Frame | None:
    component = controller.parts.components.get(camera_component(camera_id))
    camera = component and component.part
    return camera.latest() if camera else None


def stream_routes(controller: Controller) -> APIRouter:
    routes = APIRouter()

    async def parts(camera_id: str) -> AsyncIterator[bytes]:
        """A browser shows a picture only once the next boundary has come, so each is sent with it."""
        sent = None
        yield b"--frame\r\n"
        while frame := newest_frame(controller, camera_id):
            if frame is not sent:
                sent, jpeg = frame, await asyncio.to_thread(to_jpeg, frame.image, STREAM_WIDTH)
                yield b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n--frame\r\n" % (
                    len(jpeg),
                    jpeg,
                )
            await asyncio.sleep(1 / STREAM_FPS)

    @routes.get("/api/cameras/{camera_id}/stream.mjpg", response_class=StreamingResponse)
    async def stream(camera_id: str) -> StreamingResponse:
        """The camera as MJPEG. Frames are encoded only for as long as the client reads."""
        if not newest_frame(controller, camera_id):
            raise HTTPException(404, "That camera is not live.")
        media_type = "multipart/x-mixed-replace; boundary=frame"
        return StreamingResponse(
            parts(camera_id), headers={"Cache-Control": "no-store"}, media_type=media_type
        )

    return routes


def for_each_camera(live: Live, draw: Callable[[str], object]) -> None:
    """Now, and for each that is plugged in later."""
    drawn: set[str] = set()
    box = ui.element().classes("contents")
    with box:
        empty = ui.label("No camera was found. Plug one in, or list one in the settings.").classes("quiet")

    def add(cameras: tuple[str, ...]) -> None:
        empty.set_visibility(not cameras)
        with box:
            for camera in cameras:
                if camera not in drawn:
                    drawn.add(camera)
                    draw(camera)

    live.follow(lambda snapshot: snapshot.cameras, add)


def is_live(snapshot: Snapshot, camera: str) -> bool:
    return any(
        part.name == camera_component(camera) and part.state == "healthy" for part in snapshot.components
    )


def view_of(snapshot: Snapshot, camera: str) -> View | None:
    return next((view for view in snapshot.views if view.camera == camera), None)


def tracks_of(snapshot: Snapshot, camera: str) -> tuple[Track, ...]:
    return view.tracks if (view := view_of(snapshot, camera)) else ()


def streaming_picture(camera: str, live: Live) -> None:
    def show(on: bool) -> None:
        with frame.clear():
            if on:
                source = f"/api/cameras/{camera}/stream.mjpg?at={time.monotonic():.1f}"
                ui.element("img").props(f'src="{source}" alt="Camera {camera}"')

    with ui.element().classes("picture"):
        frame = ui.element()
        layer = ui.html(sanitize=False).classes("overlay")
    live.follow(lambda snapshot: is_live(snapshot, camera), show)
    live.follow(lambda snapshot: f"<svg>{overlay(snapshot, camera)}</svg>", layer.set_content)


def overlay(snapshot: Snapshot, camera: str) -> str:
    drawn = []
    for track in tracks_of(snapshot, camera):
        left, top, right, bottom = track.box
        attended = " attended" if snapshot.target and snapshot.target.entity == track.id else ""
        corner = f'class="box{attended}" x="{left:.1%}" y="{top:.1%}"'
        if track.outline:
            points = " ".join(f"{x:.3f},{y:.3f}" for x, y in track.outline)
            drawn.append(f'{_IN_SHARES}<polygon class="mask" points="{points}"/></svg>')
        drawn.append(
            f'<rect {corner} width="{right - left:.1%}" height="{bottom - top:.1%}"/>'
            f'<text {corner} dx="6" dy="20">{html.escape(track.called)}</text>'
        )
    return "".join(drawn)
