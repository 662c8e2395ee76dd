"""The work behind the memory commands, and what they print."""

from __future__ import annotations

import asyncio
import contextlib
import re
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import typer
import yaml
from rich.console import Console
from rich.progress import Progress

from config.faults import Fault, UsageFault
from config.settings import Settings
from controller.instance import claim, is_running
from models import embeddings, weights
from store import archive, migrations
from store.database import FILE_NAME
from store.embedding import Embedder
from store.forgetting import Matching, Person, Selection, Span
from store.periods import period_in
from store.records import ImportRecord
from store.store import Store

from . import memory_import, progress
from .invocation import print_json
from .memory_times import AmbiguousDate, day_comes_first, parse_time

_T = TypeVar("_T")

PATIENCE_SECONDS = 20
LINES_AT_ONCE = 1000  # a running controller's writes get their turn between these
EMBEDDED_AT_ONCE = 256
MOST_SHOWN = 20


class Desk:
    def __init__(self, settings: Settings, as_json: bool) -> None:
        self._settings = settings
        self._data_dir = settings.data_dir
        self._as_json = as_json

    def import_file(self, file: Path, day_first: bool | None, encoding: str | None) -> None:
        lines, bad = memory_import.read(file, day_first, encoding)
        _list(f"Line {row.line} was skipped: {row.reason}." for row in bad)
        if bad and not lines:
            raise UsageFault(f"No row of {file} could be imported", "correct the lines above")
        imported = self._changing(lambda store: _import(store, lines))
        repeated = len(lines) - imported
        self._report(
            {"imported": imported, "skipped": repeated + len(bad), "bad_rows": [asdict(row) for row in bad]},
            f"Imported {imported:,}; skipped {repeated:,} already here and {len(bad):,} bad.",
        )

    def search(self, query: str, limit: int) -> None:
        embedder = _embedder()
        store = self._readable(embedder)
        store.embedder = embedder
        if query == "-":
            sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(store.search(""))  # loads the index, as a controller does at its start
            progress.done()
            for text in filter(None, map(str.strip, sys.stdin)) if query == "-" else [query]:
                started = time.perf_counter()
                hits = loop.run_until_complete(store.search(text, limit))
                ms = round((time.perf_counter() - started) * 1000, 2)
                self._report(
                    {
                        "query": text,
                        "ms": ms,
                        "hits": [{**asdict(hit), "time": _iso(hit.time)} for hit in hits],
                    },
                    "\n".join(_line(hit.time, hit.speaker, hit.text) for hit in hits) or "Nothing was found.",
                )

    def forget(self, chosen: Selection, yes: bool) -> None:
        preview = asyncio.run(self._readable().preview(chosen))
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in preview.kinds.items())
        _say(f"{preview.total:,} items would be erased ({kinds}), such as:" if kinds else "Nothing matches.")
        _list(_line(item.time, item.speaker, item.text or item.kind) for item in preview.examples)
        if preview.warning:
            _say(preview.warning)
        if preview.total and not (yes or _agrees("Erase them for good?")):
            unchanged = {"removed": 0, "remaining_traces": None, "would_remove": preview.total}
            self._report(unchanged, "Nothing was erased; --yes erases without asking.")
            return
        done = self._changing(lambda store: store.forget(chosen))
        self._report(asdict(done), f"Erased {done.removed:,} items; {done.remaining_traces:,} traces remain.")
        if done.traces:
            raise Fault(
                f"Forgotten words remain in {', '.join(done.traces)}",
                "close whatever has the memory open and forget again, or delete the file if it is yours",
            )

    def export(self) -> None:
        if sys.stdout.isatty():
            progress.done()
        asyncio.run(self._readable().export(sys.stdout))

    def backup(self, file: Path) -> None:
        self._readable()
        media = archive.backup(self._data_dir, file)
        self._report({"file": file, "media_files": media}, f"Wrote {file}, with {media:,} media files.")

    def restore(self, file: Path, yes: bool) -> None:
        would_lose = (self._data_dir / FILE_NAME).exists()
        with self._alone():
            asks = would_lose and sys.stdin.isatty() and not yes
            if asks and not _agrees(f"Erase the present memory for good, and put {file} in its place?"):
                raise Fault("Nothing was restored", "keep the present memory with `memory backup` first")
            media = archive.restore(self._data_dir, file)
            self._changing(lambda _: asyncio.sleep(0))  # opening migrates it, and removes the old media
        self._report({"file": file, "media_files": media}, f"Restored {file}, with {media:,} media files.")

    def verify(self) -> None:
        problems = self._changing(Store.verify)
        self._report(
            {"ok": not problems, "problems": [asdict(problem) for problem in problems]},
            "\n".join(f"{problem.kind}: {problem.detail}" for problem in problems) or "The memory is sound.",
        )
        if problems:
            raise Fault(
                f"The memory failed {len(problems):,} of its checks",
                "put a backup back with `egg-controller memory restore`",
            )

    def migrate(self) -> None:
        with self._alone():
            self._changing(lambda _: asyncio.sleep(0))
        self._report({"version": migrations.latest()}, f"The memory is at version {migrations.latest()}.")

    def audit(self) -> None:
        report = asdict(asyncio.run(self._readable().audit(self._settings.memory)))
        self._report(report, yaml.safe_dump(report, sort_keys=False).rstrip())

    def _changing(
        self, work: Callable[[Store], Awaitable[_T]], patience_seconds: float = PATIENCE_SECONDS
    ) -> _T:
        async def connected() -> _T:
            async with Store(self._data_dir, patience_seconds=patience_seconds).connect() as store:
                return await work(store)

        return asyncio.run(connected())

    def _readable(self, embedder: Embedder | None = None) -> Store:
        """Brought up to date if it can be written to; a locked or full store can still be read."""

        async def catch_up(store: Store) -> None:
            if embedder:
                await store.embed_waiting(embedder, EMBEDDED_AT_ONCE)

        with contextlib.suppress(Fault):
            self._changing(catch_up, patience_seconds=1)
        return Store(self._data_dir)

    def _alone(self) -> contextlib.AbstractContextManager[None]:
        if is_running(self._data_dir):
            raise Fault(f"A controller is running on {self._data_dir}", "stop it first")
        return claim(self._data_dir)

    def _report(self, result: dict[str, Any], plain: str) -> None:
        progress.done()
        if self._as_json:
            print_json(result)
        else:
            sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
            print(plain, flush=True)


def selection(
    person: str | None, since: str | None, until: str | None, matching: str | None, day_first: bool | None
) -> Selection:
    if [person, since, matching].count(None) != 2 or (until is not None and since is None):
        raise UsageFault(
            "It is not clear what to forget", "give one of --person, --since [--until] and --matching"
        )
    if since is None:
        return Matching(matching or "") if person is None else Person(person)
    if day_first is None:
        day_first = day_comes_first([since, until or ""])
    span = Span(_moment(since, day_first), float("inf") if until is None else _moment(until, day_first))
    if span.until <= span.since:
        raise UsageFault("--until is not after --since", "give the earlier time to --since")
    return span


def _moment(text: str, day_first: bool | None) -> float:
    try:
        return parse_time(text.strip(), day_first)
    except AmbiguousDate:
        raise UsageFault(
            f"{text!r} could have its day or its month first", "add --day-first or --month-first"
        ) from None
    except ValueError:
        if (period := period_in(text, time.time())) and period.words == text.strip().lower():
            return period.start
        raise UsageFault(f"{text!r} is not a time", "write it as 2024-05-08 13:56, or as yesterday") from None


async def _import(store: Store, lines: list[ImportRecord]) -> int:
    imported, embedder = 0, _embedder()
    with progress.aside(), Progress(console=Console(stderr=True)) as bars:
        storing = bars.add_task("Storing", total=len(lines))
        for start in range(0, len(lines), LINES_AT_ONCE):
            imported += await store.import_lines(lines[start : start + LINES_AT_ONCE])
            bars.update(storing, completed=min(start + LINES_AT_ONCE, len(lines)))
        if embedder:
            embedding = bars.add_task("Embedding", total=imported)
            while count := await store.embed_waiting(embedder, EMBEDDED_AT_ONCE):
                bars.advance(embedding, count)
            bars.update(embedding, completed=imported)
    return imported


def _embedder() -> Embedder | None:
    try:
        with progress.aside():
            weights.pull(embeddings.MODEL)
        return embeddings.MiniLM()
    except Fault as fault:
        _say(f"{fault} Until then, the memory is searched by words alone.")
        return None


def _agrees(question: str) -> bool:
    try:
        with progress.aside():
            return typer.confirm(question, err=True)
    except typer.Abort:  # there is no input
        _say("")
        return False


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def _line(moment: float, speaker: str, text: str) -> str:
    """Control characters are left out, since a terminal would obey them."""
    return re.sub(
        r"[\0-\x1f\x7f-\x9f]+", " ", f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}  {speaker}: {text}"
    )


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _list(lines: Iterable[str]) -> None:
    lines = list(lines)
    for line in lines[:MOST_SHOWN]:
        _say(line)
    if len(lines) > MOST_SHOWN:
        _say(f"There are {len(lines) - MOST_SHOWN:,} more; --json lists them all.")
