"""Every route and page of a running controller."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from typing import Any

import httpx
from playwright.sync_api import BrowserContext

from config.faults import Fault
from controller.instance import PanelAddress
from ui.frame import MENU

from .waits_commands import Wait

CAMERA = "door"
READINGS = 3  # of a route that changes nothing; the median counts
# In this order. What a `{name}` stands for is looked up when its turn comes.
ROUTES: dict[str, dict[str, Any]] = {
    "POST /api/turns": {"json": {"text": "Where is the bottle?"}},
    "GET /health": {},
    "GET /metrics": {},
    "GET /api/state": {},
    "GET /api/sample": {},
    "GET /api/audit": {},
    "GET /api/turns": {},
    "GET /api/why": {},
    "GET /api/memory/search": {"params": {"q": "When is the birthday party?"}},
    "GET /api/world": {},
    "GET /api/world?at=an hour ago": {},
    "GET /api/world/{entity}/history": {},
    "GET /api/map.ply": {},
    "GET /api/hwtest/junit.xml": {},
    "GET /api/cameras/{camera_id}/frame.jpg": {},
    "GET /api/cameras/{camera_id}/stream.mjpg": {},
    "PUT /api/mute": {"json": {"muted": False}},
    "PUT /api/loan": {"json": {"kinds": []}},
    "PUT /api/zones": {"json": {"camera": CAMERA, "name": "desk", "box": [0, 0, 0.5, 0.5]}},
    "GET /api/zones": {},
    "DELETE /api/zones/{camera}/{name}": {},
    "POST /api/reminders": {"json": {"text": "Water the plants", "time": "23:59"}},
    "GET /api/reminders": {},
    "DELETE /api/reminders/{reminder_id}": {},
    "POST /api/recordings": {},
    "GET /api/recordings": {},
    "GET /api/media/{evidence_id}": {},
    "DELETE /api/recordings/{recording_id}": {},
    "POST /api/photos": {},
    "GET /api/photos/pending": {},
    "POST /api/photos/pending/{request_id}/retry": {},
    "DELETE /api/photos/pending/{request_id}": {},
    "GET /api/dreams": {},
    "POST /api/capabilities": {"json": {}},
    "POST /api/dreams": {},
}
_LISTS = {
    "reminder_id": "/api/reminders",
    "recording_id": "/api/recordings",
    "evidence_id": "/api/recordings",
    "request_id": "/api/photos/pending",
}


def time_routes(panel: PanelAddress, photo: bytes) -> Iterator[tuple[str, Wait]]:
    """A stream counts until its first part. A 404 is an answer too: an empty store lacks most things."""
    headers = {"Authorization": f"Bearer {panel.token}"}
    with httpx.Client(base_url=panel.url, headers=headers, timeout=120, trust_env=False) as http:
        described = http.get("/openapi.json").json()["paths"]
        known = {f"{method.upper()} {path}" for path, methods in described.items() for method in methods}
        if untimed := known - ROUTES.keys():
            raise Fault(f"{', '.join(sorted(untimed))} is not timed", f"add it to {__name__}")
        for route, options in ROUTES.items():
            method, path = route.split(" ", 1)
            names = {name: _first_id(http, listing) for name, listing in _LISTS.items() if name in path}
            path = path.format(**names, entity="thing-0", camera=CAMERA, camera_id=CAMERA, name="desk")
            more = {"files": {"image": photo}} if path == "/api/photos" else {}
            took = [_request(http, method, path, options | more) for _ in range(_readings(method))]
            seconds = sorted(took)[len(took) // 2]
            yield route, Wait(seconds, seconds)


def time_pages(browser: BrowserContext, panel: PanelAddress) -> Iterator[tuple[str, Wait]]:
    """Each page's first visit since the controller started."""
    with browser.new_page() as page:
        page.goto(panel.sign_in_link)
        page.evaluate("timeReady()")
        for path in itertools.chain(*MENU.values()):
            page.goto(panel.url + path, wait_until="commit")
            ready, silent = page.evaluate("timeWait()")
            yield f"Page {path}", Wait(ready / 1000, silent / 1000)


def _readings(method: str) -> int:
    return READINGS if method == "GET" else 1


def _first_id(http: httpx.Client, listing: str) -> str:
    return next((each["id"] for each in http.get(listing).json()), "0")


def _request(http: httpx.Client, method: str, path: str, options: dict[str, Any]) -> float:
    began = time.monotonic()
    with http.stream(method, path, **options) as response:
        next(response.iter_bytes()) if response.is_success and path.endswith(".mjpg") else response.read()
        seconds = time.monotonic() - began
    if response.is_error and response.status_code != 404:
        raise Fault(f"{method} {path} answered {response.status_code}", response.text.rstrip("."))
    return seconds
