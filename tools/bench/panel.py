"""The panel in Chromium: how soon it shows things, and what it costs the control loop and the voice."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import itertools
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import BrowserContext, sync_playwright

from config.faults import Fault
from controller.instance import PanelAddress
from models import embeddings, weights
from models.hosting import child_command
from ui.frame import MENU

from . import memory_recall, memory_speed
from .report import controller_in, from_rig, print_table, rig_clips

MEMORIES = 100_000
NODES = 200
WATCH_SECONDS = 12
QUESTIONS_A_BLOCK = 6
BLOCKS = (0, 5, 5, 0)  # tabs open; in this order, a drift favours neither
TABS = ("/tree", "/", "/voice", "/system", "/vision")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

_PROBES = Path(__file__).with_name("panel_probes.js")

Figures = dict[str, list[float]]


def run(shared: Path) -> dict[str, Any]:
    weights.pull(embeddings.MODEL)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        print(f"Storing {MEMORIES:,} memories", file=sys.stderr)
        data_dir = Path(scratch, "data")
        lines = itertools.islice(memory_speed.copies(memory_recall.load(shared)), MEMORIES)
        asyncio.run(memory_speed.grow(data_dir, lines, memory_recall.Remembering(embeddings.MiniLM())))
        return _measure(shared, data_dir, Path(scratch, "ticks.json"))


def _measure(shared: Path, data_dir: Path, ticks_file: Path) -> dict[str, Any]:
    rig = from_rig(shared, "voice_bench")
    voice, *questions = rig_clips(shared)
    questions.sort(key=lambda question: len(question.samples))  # they are spoken in real time
    services = rig.Services(voice.samples)
    paced = {"backend": "openai", "url": services.url, "model": "paced"}
    settings = dict.fromkeys(("asr", "chat", "tts"), paced)
    program = functools.partial(child_command, "tools.bench.panel_server:serve", str(ticks_file))
    with browser_context() as browser, rig.Room() as room:
        with controller_in(room, settings, program=program(str(NODES))) as (panel, _):
            delays = _status_delays(browser, panel)
        with controller_in(room, settings, data_dir, program("0")) as (panel, _):
            ready = _pages_ready(browser, panel)
            voices, spans = _voices(browser, panel, rig.Bench(room, services, questions), questions, rig)
    ticks = json.loads(ticks_file.read_text())
    for tabs, figures in voices.items():
        during = [costs for at, *costs in ticks if any(began <= at < end for began, end in spans[tabs])]
        figures["tick_ms"], figures["tick_cpu_ms"] = map(list, zip(*during, strict=True))
    return _report(delays, ready, voices[0], voices[len(TABS)])


@contextlib.contextmanager
def browser_context() -> Iterator[BrowserContext]:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise Fault("Chromium is not installed", "install it and run again")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as it,
    ):
        context = it.new_context(viewport={"width": 1360, "height": 860})
        context.add_init_script(path=_PROBES)
        yield context


def _status_delays(browser: BrowserContext, panel: PanelAddress) -> list[float]:
    with browser.new_page() as page:
        page.goto(panel.sign_in_link)
        page.goto(f"{panel.url}/tree")
        page.locator("[data-node]").nth(NODES - 1).wait_for(state="attached")
        page.locator("[data-role]").first.wait_for()
        return page.evaluate("timeStatusChanges", WATCH_SECONDS)


def _pages_ready(browser: BrowserContext, panel: PanelAddress) -> dict[str, float]:
    """Each page's first visit since the controller started."""
    ready = {}
    with browser.new_page() as page:
        page.goto(panel.sign_in_link)
        page.evaluate("timeReady()")
        for path in itertools.chain(*MENU.values()):
            page.goto(panel.url + path, wait_until="commit")
            ready[path] = round(page.evaluate("timeReady()"))
    return ready


def _voices(
    browser: BrowserContext, panel: PanelAddress, bench: Any, questions: list[Any], rig: Any
) -> tuple[dict[int, Figures], dict[int, list[tuple[float, float]]]]:
    """By the number of tabs: the figures, and when they were taken. Each question interrupts a reply."""
    voices: dict[int, Figures] = {tabs: {"reply_ms": [], "barge_in_ms": []} for tabs in BLOCKS}
    spans: dict[int, list[tuple[float, float]]] = {tabs: [] for tabs in BLOCKS}
    bench.first_sound(bench.ask(questions[-1])[1])
    for tabs, blocks in itertools.groupby(BLOCKS):
        print(f"Talking with {tabs} tabs open", file=sys.stderr)
        for path in TABS[:tabs]:
            page = browser.new_page()
            page.goto(panel.url + path)
            page.evaluate("timeReady()")
        began, asked = time.monotonic(), questions[:QUESTIONS_A_BLOCK] * len(list(blocks))
        for question in asked:
            bench.room.wait(0.4)
            start, end = bench.ask(question)
            if (sounding := bench.room.speaker_spans(start)) and rig.ms(sounding[0][0] - start) < 20:
                voices[tabs]["barge_in_ms"].append(rig.ms(sounding[0][1] - start))
            if (first := bench.first_sound(end)) is None:
                raise Fault("A question was not answered", "run again on a quiet machine")
            voices[tabs]["reply_ms"].append(rig.ms(first - end))
        spans[tabs].append((began, time.monotonic()))
        for page in browser.pages:
            page.close()
    return voices, spans


def _report(delays: list[float], ready: dict[str, float], alone: Figures, watched: Figures) -> dict[str, Any]:
    status = _percentile(delays, 95)
    slowest = max(ready, key=ready.__getitem__)
    tick, tick_watched = ([_percentile(each["tick_ms"], at) for at in (50, 99)] for each in (alone, watched))
    cpu = [_percentile(alone["tick_cpu_ms"], at) for at in (50, 99)]
    rows: list[list[object]] = [
        [f"A status change to the page, {NODES} nodes", f"p95 {status:.0f} ms", "< 100 ms", status < 100],
        ["A tick, recording included", "median {} ms, p99 {} ms".format(*tick), "p99 < 2 ms", tick[1] < 2],
        ["The same, without waits for a core or a lock", "median {} ms, p99 {} ms".format(*cpu), "", ""],
        ["The same, with five tabs open", "median {} ms, p99 {} ms".format(*tick_watched), "", ""],
        [
            f"Slowest page, {MEMORIES:,} memories",
            f"{slowest} {ready[slowest]} ms",
            "< 1 s",
            ready[slowest] < 1000,
        ],
    ]
    voice = {}
    for name, title in (("reply_ms", "End of speech to first sound"), ("barge_in_ms", "Onset to silence")):
        none, five = voice[name] = [round(_percentile(each[name], 50)) for each in (alone, watched)]
        rows.append(
            [f"{title}, five tabs", f"{five} ms, against {none} ms", "within 5%", five <= 1.05 * none]
        )
    print_table("The panel", ["Figure", "Measured", "Target", "Met"], rows)
    return {
        "status_change_ms": {"median": _percentile(delays, 50), "p95": status, "n": len(delays)},
        "tick_ms_median_p99": {"no_tabs": tick, "no_tabs_cpu": cpu, "five_tabs": tick_watched},
        "page_ready_ms": ready,
        "voice_no_tabs_five_tabs": voice,
    }


def _percentile(values: list[float], percent: int) -> float:
    if not values:
        raise Fault("A figure had no samples", "run again on a quiet machine")
    return round(float(np.percentile(values, percent)), 2)
