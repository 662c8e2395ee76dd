"""`bench waits`: every command, route and page, on an empty store, a usual one and one ten times larger."""

from __future__ import annotations

import asyncio
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from datetime import date, datetime
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserContext

from config.faults import Fault
from controller.instance import running_panel
from models import embeddings, weights
from store import photos
from store.database import FILE_NAME
from store.photo_records import Photo
from store.store import Store

from . import memory_recall, waits_commands, waits_panel
from .household import DAY, Household
from .panel import browser_context
from .report import from_rig, is_starting, print_table, rig_clips
from .waits_commands import Command, Wait

DAYS = {"empty": 0, "usual": 90, "large": 900}
MOST_SECONDS = 1
IMPORTED_LINES = 100
# From usual to large. A time may also rise by `NOISE_SECONDS`, whatever the ratio.
MOST_GROWTH = {False: 3, True: 12}  # by whether the job is the whole store
NOISE_SECONDS = 0.1

_WHOLE_STORE = {
    *(command.name for command in waits_commands.ON_THE_STORE if command.whole_store),
    "DELETE /api/photos/pending/{request_id}",  # forgetting rewrites the file
    "GET /api/world?at=an hour ago",  # it finds where everything stood
    *("audit, alone", "audit, served", "GET /api/audit"),  # it checks the file, for a limited time
    "Page /graph",
    "Page /dreams",
}
_BACKGROUND = ("camera_discovery", "identity", "ocr", "object_learning", "dreams", "social")
_FOR_PROGRAMS = ("GET ", "PUT ", "POST ", "DELETE ")


def run(shared: Path, days: Mapping[str, int] = DAYS) -> dict[str, Any]:
    weights.pull(embeddings.MODEL)
    waits: dict[str, dict[str, Wait]] = defaultdict(dict)
    megabytes = {}
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        stores = fill(shared, Path(scratch), days)
        services = from_rig(shared, "voice_bench").Services(rig_clips(shared)[0].samples)
        with browser_context() as browser:
            for size, data_dir in stores.items():
                print(f"Timing the {size} store", file=sys.stderr)
                megabytes[size] = round((data_dir / FILE_NAME).stat().st_size / 1e6)
                for name, wait in _Sitting(shared, data_dir, services.url).all(browser, not days[size]):
                    waits[name][size] = wait
    _report(waits, megabytes)
    figures = {name: {size: asdict(wait) for size, wait in each.items()} for name, each in waits.items()}
    missed = {name: fault for name, each in waits.items() if (fault := miss(name, each))}
    return {"database_megabytes": megabytes, "waits": figures, "missed": missed}


def fill(shared: Path, scratch: Path, days: Mapping[str, int]) -> dict[str, Path]:
    """Each store ends yesterday."""
    texts = [line.text for line in memory_recall.load(shared)[0].lines]
    pictures = [file.read_bytes() for file in sorted((shared / "data/faces").glob("*.jpg"))]
    embedder = memory_recall.Remembering(embeddings.MiniLM())
    midnight = datetime.fromisoformat(date.today().isoformat()).timestamp()
    stores = {size: scratch / size / "data" for size in days}
    for size, count in days.items():
        print(f"Storing {count} days", file=sys.stderr)
        asyncio.run(Household(texts, pictures, embedder).live(stores[size], midnight - count * DAY, count))
        asyncio.run(_leave_pending(stores[size], pictures[0]))
    return stores


class _Sitting:
    """The models are the rig's paced ones, so that the times are the controller's own."""

    def __init__(self, shared: Path, data_dir: Path, url: str) -> None:
        self._shared, self._data_dir, self._scratch = shared, data_dir, data_dir.parent
        self._config = self._scratch / "egg.yaml"
        paced = {"backend": "openai", "url": url, "model": "paced"}
        self._settings = {
            **dict.fromkeys(("asr", "chat", "tts", "vlm"), paced),
            **{name: {"enabled": False} for name in _BACKGROUND},
            "data_dir": str(data_dir),
            "panel": {"port": 0},
            "audio": {"input": "none", "output": "none"},
            "sounds": {"backend": "none"},
        }
        lines = (
            {"time": "2024-05-08 13:56", "speaker": "Eve", "text": f"Line {n}"} for n in range(IMPORTED_LINES)
        )
        (self._scratch / "lines.jsonl").write_text("\n".join(map(json.dumps, lines)))
        (self._scratch / "trace.json").write_text("{}")

    def all(self, browser: BrowserContext, with_the_rest: bool) -> Iterator[tuple[str, Wait]]:
        yield from self._served(browser)
        self._config.write_text(json.dumps(self._settings))
        yield from self._commands(waits_commands.EITHER_WAY, ", alone")
        yield from self._commands(waits_commands.ON_THE_STORE)
        yield from self._commands(waits_commands.WITHOUT_THE_STORE if with_the_rest else ())

    def _served(self, browser: BrowserContext) -> Iterator[tuple[str, Wait]]:
        """With a camera, and no detector to take the cores."""
        camera = {"id": waits_panel.CAMERA, "source": str(self._shared / "data/video/classroom.mp4")}
        seeing = {"cameras": [camera], "vision": {"detector_model": str(self._scratch / "none.pt")}}
        self._config.write_text(json.dumps(self._settings | seeing))
        with waits_commands.at_a_terminal(self._config, ["serve"], subprocess.DEVNULL) as serving:
            yield "serve, until its panel is up", serving.until("Egg is running")
            if not (panel := running_panel(self._data_dir)):
                raise Fault("The controller did not start", serving.shown[-300:].strip())
            threading.Thread(target=serving.until, daemon=True).start()  # or a full terminal would block it
            while is_starting(panel):
                time.sleep(0.1)
            yield from waits_panel.time_pages(browser, panel)
            yield from self._commands(waits_commands.WITH_A_CONTROLLER, ", served")
            photo = next((self._shared / "data/faces").glob("*.jpg")).read_bytes()
            yield from waits_panel.time_routes(panel, photo)

    def _commands(self, commands: Iterable[Command], suffix: str = "") -> Iterator[tuple[str, Wait]]:
        for command in commands:
            arguments = command.arguments(shared=self._shared, scratch=self._scratch)
            yield (
                command.name + suffix,
                waits_commands.time_command(self._config, arguments, command.statuses),
            )


async def _leave_pending(data_dir: Path, photo: bytes) -> None:
    """One photo request to try again, and one to discard."""
    async with Store(data_dir).connect() as store:
        for question in ("Who is this?", "And this?"):
            await store.commit(photos.queue, time.time(), question, [Photo(photo, "image/jpeg")])


def miss(name: str, waits: Mapping[str, Wait]) -> str:
    """A route answers a program, which shows its own progress, so only its growth is judged."""
    if not name.startswith(_FOR_PROGRAMS) and any(w.silent_seconds > MOST_SECONDS for w in waits.values()):
        return "no progress"
    if "large" in waits:
        allowed = MOST_GROWTH[name in _WHOLE_STORE] * waits["usual"].seconds + NOISE_SECONDS
        return "outgrows its job" if waits["large"].seconds > allowed else ""
    return ""


def _report(waits: Mapping[str, Mapping[str, Wait]], megabytes: Mapping[str, int]) -> None:
    rows = []
    for name, each in waits.items():
        seconds = [f"{each[size].seconds:.2f}" if size in each else "" for size in megabytes]
        growth = f"{each['large'].seconds / each['usual'].seconds:.1f}" if "large" in each else ""
        slow = ""
        if any(wait.seconds > MOST_SECONDS for wait in each.values()):
            shown = all(wait.silent_seconds <= MOST_SECONDS for wait in each.values())
            slow = "a route" if name.startswith(_FOR_PROGRAMS) else "progress" if shown else "SILENT"
        rows.append([name, *seconds, growth, slow, not miss(name, each)])
    sizes = [f"{size.title()}, {size_mb} MB" for size, size_mb in megabytes.items()]
    print_table("Waits, in seconds", ["What", *sizes, "Growth", "Over 1 s", "Met"], rows)
